"""Macro-F1 and its bootstrap interval, computed on confusion counts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

RESAMPLES = 10_000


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
class Share:
    """A share of rows, with its 95% Wilson interval, which stays honest at 0 and at 1."""

    value: float
    low: float
    high: float


def share_of(marked: np.ndarray) -> Share:
    rows, value, z = len(marked), float(np.mean(marked)), 1.959964
    centre = (value + z**2 / (2 * rows)) / (1 + z**2 / rows)
    margin = z * (value * (1 - value) / rows + z**2 / (4 * rows**2)) ** 0.5 / (1 + z**2 / rows)
    return Share(value, max(0.0, centre - margin), min(1.0, centre + margin))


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


def macro_f1_of(confusion: np.ndarray) -> np.ndarray:
    """Macro-F1 of each matrix in a stack.

    As in scikit-learn, which the competitions' scorers call, a class that is neither in the gold
    labels nor predicted stays out of the mean.
    """
    hits, gold, predicted = _totals(confusion)
    mentions = gold + predicted
    return (2 * hits / np.maximum(mentions, 1)).sum(-1) / np.maximum((mentions > 0).sum(-1), 1)


def absent_classes(classes: Sequence[str], gold_counts: np.ndarray) -> list[str]:
    """Those without a gold row. The score says nothing of how well a system finds them."""
    return [name for name, rows in zip(classes, gold_counts, strict=True) if not rows]


def macro_f1(gold: np.ndarray, predicted: np.ndarray, n_classes: int) -> float:
    return float(macro_f1_of(confusion_matrix(gold, predicted, n_classes)))


def score(gold: np.ndarray, predicted: np.ndarray, n_classes: int, seed: int = 0) -> Score:
    return score_of(confusion_matrix(gold, predicted, n_classes), seed)


def score_of(confusion: np.ndarray, seed: int = 0) -> Score:
    # Resampling rows with replacement is one multinomial draw over the occupied cells.
    cell_gold, cell_predicted = np.nonzero(confusion)
    counts = confusion[cell_gold, cell_predicted]
    draws = np.random.default_rng(seed).multinomial(counts.sum(), counts / counts.sum(), RESAMPLES)
    resampled = np.zeros((RESAMPLES, *confusion.shape), dtype=np.int32)
    resampled[:, cell_gold, cell_predicted] = draws
    low, high = np.percentile(macro_f1_of(resampled), [2.5, 97.5])
    return Score(float(macro_f1_of(confusion)), float(low), float(high), confusion)


def _totals(confusion: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    hits = np.diagonal(confusion, axis1=-2, axis2=-1)
    return hits, confusion.sum(-1), confusion.sum(-2)[..., : confusion.shape[-2]]
