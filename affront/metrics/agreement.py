"""Agreement beyond chance, between raters or between members."""

import numpy as np

_RESAMPLES = 1000


def fleiss_kappa(votes: np.ndarray, weights: np.ndarray | None = None) -> float:
    """Kappa from items × classes vote counts, where each item has two votes or more.

    Items may differ in their number of raters, and each counts once. The result is NaN if all votes
    are for one class.
    """
    raters = votes.sum(1)
    observed = np.average((votes * (votes - 1)).sum(1) / (raters * (raters - 1)), weights=weights)
    shares = np.average(votes / raters[:, None], axis=0, weights=weights)
    return _kappa(observed, float(shares @ shares))


def fleiss_interval(votes: np.ndarray) -> tuple[float, float]:
    """The 95% percentile bootstrap interval, over items."""
    patterns, counts = np.unique(votes, axis=0, return_counts=True)
    draws = np.random.default_rng(0).multinomial(len(votes), counts / len(votes), _RESAMPLES)
    defined = [kappa for draw in draws if not np.isnan(kappa := fleiss_kappa(patterns, draw))]
    low, high = np.percentile(defined or [np.nan], [2.5, 97.5])
    return float(low), float(high)


def cohen_kappa(confusion: np.ndarray) -> float:
    shares = confusion / confusion.sum()
    return _kappa(np.trace(shares), shares.sum(0) @ shares.sum(1))


def _kappa(observed: float, by_chance: float) -> float:
    return float((observed - by_chance) / (1 - by_chance)) if by_chance < 1 - 1e-12 else np.nan
