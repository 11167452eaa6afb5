"""Scores and differences over several fits of each system, such as those of several seeds.

Their error has two parts. That from the choice of rows comes from the bootstrap. That from the luck
of the fits follows Student's t, since a few fits say little about how much they differ. Resampling
so few would tell equal systems apart up to one time in three. A single fit has only the first part.

Predictions are fits × rows, and -1 where a fit did not score the row. All fits answer the same
rows, so a row is drawn for all at once.
"""

from dataclasses import dataclass

import numpy as np

from affront.metrics.paired import Difference, paired_difference, permutation_p
from affront.metrics.resampling import Units, units_of
from affront.metrics.scores import Estimate, class_f1, f1_of, tallies

# Two fits that agree could, by Student's t, hide any spread at all, and no gap would then be sure.
# So the spread is taken to be at most this much F1, or so many times what the fits show.
_WIDEST_SPREAD, _TIMES_THE_SHOWN = 0.1, 3
_QUANTILES = (np.arange(2000) + 0.5) / 2000


@dataclass(frozen=True, eq=False)
class _Mean:
    """The mean of the fits' figures. `errors` are equally likely values of its standard error."""

    value: float
    errors: np.ndarray

    @classmethod
    def of(cls, by_fit: np.ndarray, resampled: list[np.ndarray]) -> "_Mean":
        """`resampled` has the mean on each resample of the rows."""
        from scipy.special import chdtri

        fits, shown = len(by_fit), by_fit.std(ddof=1)
        spreads = shown * np.sqrt((fits - 1) / chdtri(fits - 1, _QUANTILES))
        spreads = np.minimum(spreads, max(_WIDEST_SPREAD, _TIMES_THE_SHOWN * shown))
        variances = np.concatenate(resampled).var() + spreads**2 / fits
        return cls(float(by_fit.mean()), np.sqrt(variances))

    def chance_of_erring_by(self, amount: float) -> float:
        from scipy.special import ndtr

        return float(2 * ndtr(-abs(amount) / np.maximum(self.errors, 1e-12)).mean())

    def interval(self) -> tuple[float, float]:
        from scipy.optimize import brentq

        margin = 0.0
        if self.errors.max() > 1e-9:
            margin = brentq(lambda x: self.chance_of_erring_by(x) - 0.05, 0, 3 * self.errors.max())
        return self.value - margin, self.value + margin


def pooled_score(
    gold: np.ndarray,
    predicted: np.ndarray,
    n_classes: int,
    groups: np.ndarray | None = None,
    label: int | None = None,
) -> Estimate:
    """The mean of the fits' macro-F1, or of their F1 of the class `label`."""
    if len(predicted) == 1:
        rows = predicted[0] >= 0
        return class_f1(gold[rows], predicted[0, rows], n_classes, label, _among(groups, rows))
    units = _units(gold, predicted, n_classes, groups)
    drawn = units.resampled(np.random.default_rng(0))
    resampled = [f1_of(units.sums(counts), label).mean(1) for counts in drawn]
    mean = _Mean.of(f1_of(units.sums(), label), resampled)
    low, high = mean.interval()
    return Estimate(mean.value, max(low, 0.0), min(high, 1.0))


def pooled_difference(
    gold: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    n_classes: int,
    groups: np.ndarray | None = None,
    label: int | None = None,
) -> Difference:
    """The p-value is the larger of two. The permutation test's ignores the luck of the fits, and
    the interval's is too small where the systems differ on only a few rows."""
    if len(first) == 1:
        rows = (first[0] >= 0) & (second[0] >= 0)
        sides = first[0, rows], second[0, rows]
        return paired_difference(gold[rows], *sides, n_classes, 0, _among(groups, rows), label)
    units = _units(gold, np.stack([first, second]), n_classes, groups)

    def leads(totals: np.ndarray) -> np.ndarray:
        """The first system's F1 less the second's, as the mean over the fits, in each resample."""
        return (f1_of(totals[:, 0], label) - f1_of(totals[:, 1], label)).mean(1)

    random, whole = np.random.default_rng(0), units.sums()
    ours, theirs = f1_of(whole, label)
    mean = _Mean.of(ours - theirs, [leads(units.sums(own)) for own in units.resampled(random)])
    picked = map(units.sums, units.halved(random))
    by_chance = np.concatenate([leads(whole - own + own[:, ::-1]) for own in picked])
    p = max(mean.chance_of_erring_by(mean.value), permutation_p(by_chance, mean.value))
    return Difference(float(ours.mean()), float(theirs.mean()), *mean.interval(), p)


def _units(
    gold: np.ndarray, answers: np.ndarray, n_classes: int, groups: np.ndarray | None
) -> Units:
    """Group the rows that have the same gold label and answers. Rows are `answers`' last axis."""
    flat = answers.reshape(-1, len(gold))
    scored = flat.max(0) >= 0
    patterns, kinds = np.unique(np.vstack([gold, flat]).T[scored], axis=0, return_inverse=True)
    own = tallies(np.where(patterns[:, 1:] < 0, -1, patterns[:, :1]), patterns[:, 1:], n_classes)
    own = own.reshape(len(patterns), *answers.shape[:-1], *own.shape[-2:])
    return units_of(kinds.ravel(), own, _among(groups, scored))


def _among(groups: np.ndarray | None, rows: np.ndarray) -> np.ndarray | None:
    return None if groups is None else groups[rows]
