"""Scores and differences over several seeds, by resampling both the rows and the seeds.

This is the Multi-Bootstrap of Sellam et al. (2022). Predictions are seeds × rows, and -1 where a
seed did not score the row. All seeds answer the same rows, so a row is drawn for all at once.
"""

from collections.abc import Iterator

import numpy as np

from affront.metrics.paired import Difference, p_value
from affront.metrics.resampling import AT_ONCE, Units, interval, units_of
from affront.metrics.scores import f1_of, tallies


def pooled_score(
    gold: np.ndarray, predicted: np.ndarray, n_classes: int, groups: np.ndarray | None = None
) -> tuple[float, ...]:
    """The mean of the seeds' macro-F1, and its 95% interval."""
    units = _units(gold, predicted, n_classes, groups)
    draws = _draws(units, len(predicted))
    drawn = [(f1_of(units.sums(rows)) * seeds).sum(1) for rows, seeds in draws]
    return float(f1_of(units.sums()).mean()), *interval(drawn)


def pooled_difference(
    gold: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    n_classes: int,
    groups: np.ndarray | None = None,
) -> Difference:
    """The p-value is the larger of two. The permutation test's ignores the luck of the seeds, and
    the bootstrap's is too small where the systems differ on only a few rows."""
    units = _units(gold, np.stack([first, second]), n_classes, groups)

    def leads(totals: np.ndarray) -> np.ndarray:
        """The first system's F1 less the second's, for each resample and seed."""
        return f1_of(totals[:, 0]) - f1_of(totals[:, 1])

    whole = units.sums()
    ours, theirs = f1_of(whole).mean(1).tolist()
    drawn = [(leads(units.sums(rows)) * seeds).sum(1) for rows, seeds in _draws(units, len(first))]
    picked = map(units.sums, units.halved(np.random.default_rng(1)))
    by_chance = np.array([leads(whole - own + own[:, ::-1]).mean(1) for own in picked])
    across_zero = min(np.count_nonzero(sign * np.array(drawn) <= 1e-12) for sign in (1, -1))
    bootstrap_p = min(1, 2 * (across_zero + 1) / (by_chance.size + 1))
    p = max(bootstrap_p, p_value(by_chance, ours - theirs))
    return Difference(ours, theirs, *interval(drawn), p)


def _units(
    gold: np.ndarray, answers: np.ndarray, n_classes: int, groups: np.ndarray | None
) -> Units:
    """Group the rows that have the same gold label and answers. Rows are `answers`' last axis."""
    flat = answers.reshape(-1, len(gold))
    scored = (flat >= 0).any(0)
    patterns, kinds = np.unique(np.vstack([gold, flat]).T[scored], axis=0, return_inverse=True)
    own = tallies(np.where(patterns[:, 1:] < 0, -1, patterns[:, :1]), patterns[:, 1:], n_classes)
    own = own.reshape(len(patterns), *answers.shape[:-1], *own.shape[-2:])
    return units_of(kinds.ravel(), own, None if groups is None else groups[scored])


def _draws(units: Units, n_seeds: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Counts of units and shares of seeds, a part of the resamples at a time."""
    random = np.random.default_rng(0)
    for rows in units.resampled(random):
        yield rows, random.multinomial(n_seeds, np.full(n_seeds, 1 / n_seeds), AT_ONCE) / n_seeds
