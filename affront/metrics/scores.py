"""Macro-F1 and its bootstrap interval, computed on confusion counts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from affront.metrics.resampling import Units, interval, units_of

_Z = 1.959964


@dataclass(frozen=True, eq=False)
class Score:
    """Macro-F1 with its 95% percentile bootstrap interval."""

    macro_f1: float
    low: float
    high: float
    confusion: np.ndarray

    @property
    def predicts_one_class(self) -> bool:
        return bool(np.count_nonzero(self.confusion.sum(0)) == 1)


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval."""

    value: float
    low: float
    high: float


def share_of(marked: np.ndarray, groups: np.ndarray | None = None) -> Estimate:
    """The marked share of the rows, with Wilson's interval, which stays honest at 0 and at 1.

    Rows in `groups` count as the fewer independent ones that would give the same variance.
    """
    rows, value, z = float(len(marked)), float(np.mean(marked)), _Z
    if groups is not None:
        variance = standard_error((marked - value) / rows, groups) ** 2
        rows = min(rows, value * (1 - value) / variance) if variance else len(np.unique(groups))
    centre = (value + z**2 / (2 * rows)) / (1 + z**2 / rows)
    margin = z * (value * (1 - value) / rows + z**2 / (4 * rows**2)) ** 0.5 / (1 + z**2 / rows)
    return Estimate(value, max(0.0, centre - margin), min(1.0, centre + margin))


def standard_error(influence: np.ndarray, groups: np.ndarray | None) -> float:
    """The standard error of a figure that each row moves by its `influence`, a group's together."""
    return float(np.linalg.norm(influence if groups is None else np.bincount(groups, influence)))


def normal_estimate(value: float, error: float) -> Estimate:
    return Estimate(value, value - _Z * error, value + _Z * error)


def confusion_matrix(gold: np.ndarray, predicted: np.ndarray, n_classes: int) -> np.ndarray:
    """Counts by gold class (rows) and predicted class (columns).

    A prediction of -1 is no answer: it misses its gold class and lands in an added last column.
    """
    gold, predicted = np.asarray(gold, dtype=np.intp), np.asarray(predicted, dtype=np.intp)
    width = n_classes + int((predicted < 0).any())
    cells = np.bincount(gold * width + predicted % width, minlength=n_classes * width)
    return cells.reshape(n_classes, width)


def class_scores(confusion: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Precision, recall and F1 per class; 0 where one is undefined."""
    hits, gold, predicted = _totals(confusion)
    return (
        hits / np.maximum(predicted, 1),
        hits / np.maximum(gold, 1),
        2 * hits / np.maximum(gold + predicted, 1),
    )


def confusion_f1(confusion: np.ndarray, label: int | None = None) -> np.ndarray:
    """Macro-F1, or the F1 of one class, of each matrix in a stack.

    As in scikit-learn, which the competitions' scorers call, a class that is neither in the gold
    labels nor predicted stays out of the mean.
    """
    return f1_of(np.stack(_totals(confusion), axis=-2), label)


def f1_of(totals: np.ndarray, label: int | None = None) -> np.ndarray:
    """Macro-F1, or the F1 of one class, from a stack of summed `tallies`."""
    hits, mentions = totals[..., 0, :], totals[..., 1, :] + totals[..., 2, :]
    by_class = 2 * hits / np.maximum(mentions, 1)
    if label is not None:
        return by_class[..., label]
    return by_class.sum(-1) / np.maximum((mentions > 0).sum(-1), 1)


def tallies(gold: np.ndarray, predicted: np.ndarray, n_classes: int) -> np.ndarray:
    """What each row adds to the hits, the gold rows and the predictions of each class."""
    golds, answers = (labels[..., None] == np.arange(n_classes) for labels in (gold, predicted))
    return np.stack(np.broadcast_arrays(golds & answers, golds, answers), -2).astype(np.float64)


def absent_classes(classes: Sequence[str], gold_counts: np.ndarray) -> list[str]:
    """The classes without a gold row. The score says nothing of how well a system finds them."""
    return [name for name, rows in zip(classes, gold_counts, strict=True) if not rows]


def macro_f1(gold: np.ndarray, predicted: np.ndarray, n_classes: int) -> float:
    return float(confusion_f1(confusion_matrix(gold, predicted, n_classes)))


def score(
    gold: np.ndarray,
    predicted: np.ndarray,
    n_classes: int,
    seed: int = 0,
    groups: np.ndarray | None = None,
) -> Score:
    found = _estimate(_units(gold, predicted, n_classes, groups), None, seed)
    return Score(found.value, found.low, found.high, confusion_matrix(gold, predicted, n_classes))


def class_f1(
    gold: np.ndarray,
    predicted: np.ndarray,
    n_classes: int,
    label: int | None,
    groups: np.ndarray | None,
) -> Estimate:
    """Without a `label`, it is the mean of all classes' F1."""
    return _estimate(_units(gold, predicted, n_classes, groups), label, seed=0)


def _units(
    gold: np.ndarray, predicted: np.ndarray, n_classes: int, groups: np.ndarray | None
) -> Units:
    width = n_classes + 1
    cells = np.asarray(gold, np.intp) * width + np.asarray(predicted, np.intp) % width
    occupied, kinds = np.unique(cells, return_inverse=True)
    return units_of(kinds, tallies(occupied // width, occupied % width, n_classes), groups)


def _estimate(units: Units, label: int | None, seed: int) -> Estimate:
    drawn = units.resampled(np.random.default_rng(seed))
    bounds = interval([f1_of(units.sums(counts), label) for counts in drawn])
    return Estimate(float(f1_of(units.sums(), label)), *bounds)


def _totals(confusion: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    hits = np.diagonal(confusion, axis1=-2, axis2=-1)
    return hits, confusion.sum(-1), confusion.sum(-2)[..., : confusion.shape[-2]]
