"""Whether two systems differ on the same rows, computed on counts of (gold, first, second)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from affront.metrics.resampling import interval, units_of
from affront.metrics.scores import f1_of, tallies


@dataclass(frozen=True)
class Difference:
    """Two F1 scores, the 95% paired bootstrap interval of the first less the second, and the
    two-sided p-value of a paired permutation test."""

    first: float
    second: float
    low: float
    high: float
    p: float


def paired_difference(
    gold: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    n_classes: int,
    seed: int = 0,
    groups: np.ndarray | None = None,
    label: int | None = None,
) -> Difference:
    """A prediction of -1 is no answer. With `label`, the scores are that class's F1."""
    width = n_classes + 1
    shape = (n_classes, width, width)
    cells = np.ravel_multi_index((gold, first % width, second % width), shape)
    occupied, kinds = np.unique(cells, return_inverse=True)
    golds, *answers = np.unravel_index(occupied, shape)
    units = units_of(kinds, tallies(golds[:, None], np.column_stack(answers), n_classes), groups)

    def lead(totals: np.ndarray) -> np.ndarray:
        return f1_of(totals, label) @ [1, -1]

    random, whole = np.random.default_rng(seed), units.sums()
    bounds = interval([lead(units.sums(counts)) for counts in units.resampled(random)])
    # The units that a coin picks have their two answers swapped.
    picked = map(units.sums, units.halved(random))
    by_chance = np.concatenate([lead(whole - own + own[:, ::-1]) for own in picked])
    ours, theirs = f1_of(whole, label).tolist()
    return Difference(ours, theirs, *bounds, permutation_p(by_chance, ours - theirs))


def permutation_p(by_chance: np.ndarray, difference: float) -> float:
    """The share of the permutations that are as extreme.

    Beyond the most extreme one, a normal tail takes over. Otherwise p would have a floor, and
    Holm's correction over many tests could put nothing ahead.
    """
    as_extreme = np.count_nonzero(np.abs(by_chance) >= abs(difference) - 1e-12)
    counted = float((as_extreme + 1) / (by_chance.size + 1))
    if as_extreme or not (spread := np.sqrt(np.mean(by_chance**2))):
        return counted
    return min(counted, math.erfc(abs(difference) / spread / 2**0.5))


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values adjusted so that the chance of any false finding among them keeps to the level."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()
