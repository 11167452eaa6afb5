"""Scores of probabilities: AUC, and cross-entropy against the raters' shares.

Their intervals are normal ones, from how far each row moves the figure. For AUC, that is the method
of DeLong et al. (1988), and with groups that of Obuchowski (1997).
"""

import math

import numpy as np

from affront.metrics.calibration import safe_log
from affront.metrics.scores import Estimate, normal_estimate, standard_error


def mean_auc(marks: np.ndarray, scores: np.ndarray, groups: np.ndarray | None) -> Estimate | None:
    """The mean AUC over the columns of two rows × labels arrays, but for those marked all alike."""
    found = [
        _auc(own, ranked)
        for own, ranked in zip(marks.T, scores.T, strict=True)
        if own.any() and not own.all()
    ]
    if not found:
        return None
    values, influences = zip(*found, strict=True)
    error = standard_error(np.mean(influences, axis=0), groups)
    estimate = normal_estimate(float(np.mean(values)), error)
    return Estimate(estimate.value, max(estimate.low, 0.0), min(estimate.high, 1.0))


def auc(gold: np.ndarray, probabilities: np.ndarray, groups: np.ndarray | None) -> Estimate | None:
    """The AUC, or with more than two classes the mean of each class's against the rest."""
    labels = [1] if probabilities.shape[1] == 2 else [*range(probabilities.shape[1])]
    return mean_auc(gold[:, None] == labels, probabilities[:, labels], groups)


def _auc(marked: np.ndarray, scores: np.ndarray) -> tuple[float, np.ndarray]:
    def share_below(own: np.ndarray, others: np.ndarray) -> np.ndarray:
        others = np.sort(others)
        return (
            (others.searchsorted(own, "left") + others.searchsorted(own, "right")) / 2 / len(others)
        )

    wins = share_below(scores[marked], scores[~marked])
    losses = 1 - share_below(scores[~marked], scores[marked])
    influence = np.empty(len(marked))
    influence[marked], influence[~marked] = (
        (own - wins.mean()) / len(own) for own in (wins, losses)
    )
    return float(wins.mean()), influence


def cross_entropies(shares: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Each row's cross-entropy in nats, or NaN where the row has no shares."""
    return -(shares * safe_log(probabilities)).sum(1)


def mean_of(values: np.ndarray, groups: np.ndarray | None) -> tuple[Estimate, float] | None:
    """The mean of the values that are not NaN, and its two-sided p-value against zero."""
    if not (known := ~np.isnan(values)).any():
        return None
    mean = float(values[known].mean())
    error = standard_error(np.where(known, values - mean, 0) / known.sum(), groups)
    return normal_estimate(mean, error), math.erfc(abs(mean) / error / 2**0.5) if error else 1.0
