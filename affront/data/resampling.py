"""Data regimes: which training rows a member sees for a task, how often, and at what weight."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from affront.data.dataset import ABSENT
from affront.data.keywords import neutral_weights

Regime = Literal["balanced", "full", "unb", "weighted", "sqrt", "neutral"]

# NLPR gives no figure for how far `balanced` cuts the largest class.
_LARGEST_TO_NEXT = 2


@dataclass(frozen=True, eq=False)
class Sample:
    """Positions of training rows, repeated where oversampled, with their labels and weights."""

    rows: np.ndarray
    labels: np.ndarray
    weights: np.ndarray

    def merged(self) -> "Sample":
        """Each row once, with the summed weight of its copies."""
        rows, first, inverse = np.unique(self.rows, return_index=True, return_inverse=True)
        return Sample(rows, self.labels[first], np.bincount(inverse, self.weights))

    def class_weights(self, n_classes: int) -> np.ndarray:
        """How much each class counts in training."""
        return np.bincount(self.labels, self.weights, minlength=n_classes)


def resample(labels: np.ndarray, regime: Regime, seed: int, texts: Sequence[str] = ()) -> Sample:
    """Apply a regime to the rows that have a label. Only `neutral` reads the texts."""
    # imbalanced-learn takes a second to import, which predicting should not pay.
    from imblearn.over_sampling import RandomOverSampler
    from imblearn.under_sampling import RandomUnderSampler

    rows = np.flatnonzero(labels != ABSENT)
    counts = np.bincount(labels[rows])
    samplers = []
    if regime == "balanced":
        samplers.append(RandomUnderSampler(sampling_strategy=cut_largest, random_state=seed))
    if regime in ("balanced", "full"):
        samplers.append(RandomOverSampler(random_state=seed))
    for sampler in samplers:
        sampler.fit_resample(rows[:, None], labels[rows])
        rows = rows[sampler.sample_indices_]
    weights = np.ones(len(rows))
    if regime == "weighted":
        weights = len(rows) / (np.count_nonzero(counts) * counts[labels[rows]])
    elif regime == "sqrt":
        weights = len(rows) / (np.sqrt(counts).sum() * np.sqrt(counts[labels[rows]]))
    elif regime == "neutral":
        weights = neutral_weights([texts[row] for row in rows.tolist()], labels[rows])
    return Sample(rows, labels[rows], weights)


def cut_largest(labels: np.ndarray) -> dict[int, int]:
    """The downsampling step of `balanced`, as an imbalanced-learn sampling strategy."""
    counts = np.bincount(labels)
    second, largest = np.argsort(counts, kind="stable")[-2:]
    return {int(largest): int(min(counts[largest], _LARGEST_TO_NEXT * counts[second]))}
