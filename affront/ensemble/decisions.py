"""From probabilities to labels, by per-class offsets that maximise macro-F1."""

import numpy as np

from affront.metrics.calibration import safe_log
from affront.metrics.scores import macro_f1_of

_STEP = 0.02
_GRID = _STEP * np.arange(-300, 301)
# Macro-F1 is a jagged function of an offset, and its highest tooth is mostly luck.
_SMOOTHING = 0.15
_SWEEPS = 3
# A class with fewer rows cannot be trusted to set its own offset.
_ENOUGH_ROWS = 40


def decide(probabilities: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    return (safe_log(probabilities) + offsets).argmax(1)


def fit_offsets(probabilities: np.ndarray, labels: np.ndarray, shrink: bool = True) -> np.ndarray:
    """Offsets to the log probabilities. With `shrink`, small classes have less say in theirs.

    They are drawn towards half the log of how much rarer the class is than the commonest, and not
    towards zero, under which a rare class would hardly ever be chosen.
    """
    searched = _search(probabilities, labels)
    rows = np.bincount(labels, minlength=len(searched))
    if not shrink or rows.min() >= _ENOUGH_ROWS:
        return searched
    trust = np.minimum(rows / _ENOUGH_ROWS, 1)
    by_rarity = np.log(rows.max() / np.maximum(rows, 1)) / 2
    return trust * (searched - searched[rows.argmax()]) + (1 - trust) * by_rarity


def _search(probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The offsets that maximise macro-F1, found one class at a time."""
    from scipy.ndimage import gaussian_filter1d

    scores = safe_log(probabilities)
    n_classes = scores.shape[1]
    offsets = np.zeros(n_classes)
    # With two classes, one offset is all the freedom there is.
    for label in [1] if n_classes == 2 else [*range(n_classes)] * _SWEEPS:
        curve = gaussian_filter1d(_curve(scores, labels, offsets, label), _SMOOTHING / _STEP)
        best = np.flatnonzero(curve >= curve.max() - 1e-9)
        offsets[label] = _GRID[best[np.abs(_GRID[best]).argmin()]]
    return offsets


def _curve(scores: np.ndarray, labels: np.ndarray, offsets: np.ndarray, label: int) -> np.ndarray:
    """Macro-F1 at each point of the grid as the offset of `label`, the others held still."""
    n_classes = len(offsets)
    rivals = scores + offsets
    rivals[:, label] = -np.inf
    # A row goes to its best rival until the offset passes this point, and to `label` after it.
    turns = np.searchsorted(_GRID, rivals.max(1) - scores[:, label], side="right")
    counts = np.zeros((len(_GRID) + 1, n_classes, n_classes))
    np.add.at(counts, (turns, labels, rivals.argmax(1)), 1)
    turned = counts.cumsum(0)
    confusions = turned[-1] - turned[:-1]
    confusions[:, :, label] = turned[:-1].sum(2)
    return macro_f1_of(confusions)
