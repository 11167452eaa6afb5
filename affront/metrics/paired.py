"""Whether two systems differ on the same rows, computed on counts of (gold, first, second)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from affront.metrics.scores import RESAMPLES, macro_f1_of


@dataclass(frozen=True)
class Difference:
    """Two macro-F1 scores, the 95% paired bootstrap interval of the first less the second, and the
    two-sided p-value of a paired permutation test."""

    first: float
    second: float
    low: float
    high: float
    p: float


def paired_difference(
    gold: np.ndarray, first: np.ndarray, second: np.ndarray, n_classes: int, seed: int = 0
) -> Difference:
    """A prediction of -1 is no answer, as in `confusion_matrix`."""
    width = n_classes + 1
    shape = (n_classes, width, width)
    joint = np.bincount(np.ravel_multi_index((gold, first % width, second % width), shape))
    occupied = np.flatnonzero(joint)
    counts = joint[occupied]
    golds, *predictions = np.unravel_index(occupied, shape)
    # For each system, the place in its confusion matrix of each occupied cell.
    one, other = (np.eye(n_classes * width)[golds * width + each] for each in predictions)

    def f1(flat: np.ndarray) -> np.ndarray:
        return macro_f1_of(flat.reshape(*flat.shape[:-1], n_classes, width))

    random = np.random.default_rng(seed)
    drawn = random.multinomial(len(gold), counts / len(gold), RESAMPLES)
    low, high = np.percentile(f1(drawn @ one) - f1(drawn @ other), [2.5, 97.5])

    # Swapping the two answers of each row at random swaps a binomial share of each cell.
    moved = random.binomial(counts, 0.5, (RESAMPLES, len(counts))) @ (other - one)
    by_chance = f1(counts @ one + moved) - f1(counts @ other - moved)
    scores = float(f1(counts @ one)), float(f1(counts @ other))
    return Difference(*scores, float(low), float(high), p_value(by_chance, scores[0] - scores[1]))


def p_value(by_chance: np.ndarray, difference: float) -> float:
    as_extreme = np.count_nonzero(np.abs(by_chance) >= abs(difference) - 1e-12)
    return float((as_extreme + 1) / (by_chance.size + 1))


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values adjusted so that the chance of any false finding among them keeps to the level."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()
