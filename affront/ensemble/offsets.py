"""From probabilities to labels, by per-class offsets that maximise an F1."""

from typing import Literal

import numpy as np

from affront.ensemble.thresholds import share_offsets
from affront.metrics.calibration import safe_log
from affront.metrics.scores import f1_of

_STEP = 0.02
_GRID = _STEP * np.arange(-300, 301)
# Macro-F1 is a jagged function of an offset, and its highest tooth is mostly luck.
_SMOOTHING = 0.15
_SWEEPS = 3
# A class with fewer rows cannot be trusted to search for its own offset.
# `benchmarks/small_tasks.py --development` has the rows on which the first was chosen.
_ENOUGH_ROWS = {"shares": 300, "rarity": 40, "none": 0}
_RULED_OUT = -1000.0

# What few rows fall back on. The last two are the rules of runs in earlier formats.
Fallback = Literal["shares", "rarity", "none"]


def decide(
    probabilities: np.ndarray, offsets: np.ndarray, allowed: np.ndarray | None = None
) -> np.ndarray:
    return (allowed_log(probabilities, allowed) + offsets).argmax(1)


def allowed_log(probabilities: np.ndarray, allowed: np.ndarray | None) -> np.ndarray:
    """Log probabilities that no offset can lift in the cells that the mask `allowed` rules out."""
    return np.where(True if allowed is None else allowed, safe_log(probabilities), _RULED_OUT)


def fit_offsets(
    probabilities: np.ndarray,
    labels: np.ndarray,
    fallback: Fallback = "shares",
    serves: int | None = None,
    allowed: np.ndarray | None = None,
) -> np.ndarray:
    """Offsets to the log probabilities, for macro-F1 or for the F1 of the class `serves`.

    The fewer rows a class has, the more of its offset comes from the plainest rule that undoes a
    regime: that each class is answered as often as it occurs.
    """
    scores = allowed_log(probabilities, allowed)
    rows = np.bincount(labels, minlength=scores.shape[1])
    if not len(labels):
        return np.zeros(len(rows))
    if rows.min() >= _ENOUGH_ROWS[fallback]:
        return _search(scores, labels, serves)
    trust, commonest = np.minimum(rows / _ENOUGH_ROWS[fallback], 1), rows.argmax()
    if fallback == "rarity":
        searched = _search(scores, labels, serves)
        by_rarity = np.log(rows.max() / np.maximum(rows, 1)) / 2
        return trust * (searched - searched[commonest]) + (1 - trust) * by_rarity
    plain = share_offsets(probabilities, rows / len(labels))
    # On few rows, calibration may squeeze all scores into less than one step of the search.
    unit = np.clip(safe_log(probabilities).std(0).mean(), 1e-6, 1)
    further = unit * _search((scores + plain) / unit, labels, serves)
    return plain - plain[commonest] + trust * (further - further[commonest])


def _search(scores: np.ndarray, labels: np.ndarray, serves: int | None) -> np.ndarray:
    """The best offsets, found one class at a time."""
    from scipy.ndimage import gaussian_filter1d

    n_classes = scores.shape[1]
    offsets = np.zeros(n_classes)
    # With two classes, one offset is all the freedom there is.
    free = [1] if n_classes == 2 else [*range(n_classes)] if serves is None else [serves]
    for _ in range(_SWEEPS if len(free) > 1 else 1):
        before = offsets.copy()
        for label in free:
            curve = gaussian_filter1d(
                _curve(scores, labels, offsets, label, serves), _SMOOTHING / _STEP
            )
            best = np.flatnonzero(curve >= curve.max() - 1e-9)
            offsets[label] = _GRID[best[np.abs(_GRID[best]).argmin()]]
        if np.array_equal(before, offsets):
            break
    return offsets


def _curve(
    scores: np.ndarray, labels: np.ndarray, offsets: np.ndarray, label: int, serves: int | None
) -> np.ndarray:
    """The F1 at each point of the grid as the offset of `label`, the others held still."""
    n_classes = len(offsets)
    rivals = scores + offsets
    rivals[:, label] = -np.inf
    rival = rivals.argmax(1)
    # A row goes to its best rival until the offset passes this point, and to `label` after it.
    turns = np.searchsorted(_GRID, rivals.max(1) - scores[:, label], side="right")
    # The totals change only at such points, of which a small corpus has few.
    points, turns = np.unique(np.r_[0, turns], return_inverse=True)

    def by_turn(answers: np.ndarray, counted: np.ndarray) -> np.ndarray:
        cells = np.bincount(
            (turns[1:] * n_classes + answers)[counted], None, len(points) * n_classes
        )
        return cells.reshape(len(points), n_classes).cumsum(0)

    every, own = np.ones(len(labels), bool), np.full(len(labels), label)
    totals = np.empty((len(points), 3, n_classes))
    totals[:, 1] = np.bincount(labels, minlength=n_classes)
    for place, kept, gained in [(0, rival == labels, own == labels), (2, every, every)]:
        lost = by_turn(rival, kept)
        totals[:, place] = lost[-1] - lost + by_turn(own, gained)
    return f1_of(totals, serves)[np.searchsorted(points, np.arange(len(_GRID)), side="right") - 1]
