"""Decisions by a rule that the user states: class shares, or a precision or recall."""

from dataclasses import dataclass

import numpy as np

from affront.metrics.calibration import safe_log

_SWEEPS = 30
# A precision that rests on fewer flagged rows than this is luck.
MIN_FLAGGED = 10


@dataclass(frozen=True)
class Threshold:
    """The class `label` is chosen from `probability` up. The rest is what held-out rows gave."""

    label: int
    probability: float
    precision: float
    recall: float

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        rivals = probabilities.copy()
        rivals[:, self.label] = -1
        flagged = probabilities[:, self.label] >= self.probability
        return np.where(flagged, self.label, rivals.argmax(1))


def thresholds(probabilities: np.ndarray, gold: np.ndarray, label: int) -> list[Threshold]:
    """Every threshold that these rows can tell apart, from the strictest."""
    order = np.argsort(-probabilities[:, label], kind="stable")
    values, hits = probabilities[order, label], np.cumsum(gold[order] == label)
    last_of_ties = np.flatnonzero(np.r_[values[1:] < values[:-1], True])
    return [
        Threshold(label, float(values[at]), hits[at] / (at + 1), hits[at] / max(hits[-1], 1))
        for at in last_of_ties[last_of_ties + 1 >= min(MIN_FLAGGED, len(gold))]
    ]


def share_offsets(probabilities: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Offsets to the log probabilities under which each class gets its share of these rows."""
    scores = safe_log(probabilities)
    offsets = np.zeros(len(shares))
    for _ in range(_SWEEPS):
        before = offsets.copy()
        # With two classes, one offset is all the freedom there is.
        for label in range(len(shares) if len(shares) > 2 else 1):
            rivals = np.delete(scores + offsets, label, axis=1).max(1)
            offsets[label] = _passing(rivals - scores[:, label], round(shares[label] * len(scores)))
        if np.allclose(before, offsets):
            break
    return offsets


def _passing(turns: np.ndarray, wanted: int) -> float:
    """A value above as nearly `wanted` of the turns as can be. Equal turns go together."""
    turns = np.sort(turns)
    turns = np.r_[turns[0] - 1, turns, turns[-1] + 1]
    gaps = np.flatnonzero(np.diff(turns) > 1e-9)
    gap = gaps[np.abs(gaps - wanted).argmin()]
    return float(turns[gap : gap + 2].mean())
