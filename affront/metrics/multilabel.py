"""Micro and macro F1 of several labels at once."""

import numpy as np

from affront.metrics.resampling import interval, units_of
from affront.metrics.scores import Estimate, f1_of


def micro_and_macro_f1(
    gold: np.ndarray, predicted: np.ndarray, groups: np.ndarray | None
) -> tuple[Estimate, Estimate]:
    """Both scores from two rows × labels masks. As in scikit-learn, a label in neither scores 0."""
    patterns, kinds = np.unique(np.stack([gold, predicted], axis=1), axis=0, return_inverse=True)
    own = np.concatenate([patterns.all(1, keepdims=True), patterns], axis=1).astype(np.float64)
    units = units_of(kinds.ravel(), own, groups)

    def micro(totals: np.ndarray) -> np.ndarray:
        return f1_of(totals.sum(-1, keepdims=True), 0)

    def macro(totals: np.ndarray) -> np.ndarray:
        return np.mean([f1_of(totals, label) for label in range(gold.shape[1])], axis=0)

    drawn = [units.sums(counts) for counts in units.resampled(np.random.default_rng(0))]
    first, second = (
        Estimate(float(f1(units.sums())), *interval([*map(f1, drawn)])) for f1 in (micro, macro)
    )
    return first, second
