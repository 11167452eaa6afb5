"""Data regimes: which training rows a member sees for a task, how often, and at what weight."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from affront._base.errors import look_up
from affront.data.dataset import ABSENT
from affront.data.keywords import neutral_weights

Regime = Literal["balanced", "full", "unb", "weighted", "sqrt", "neutral"]

# NLPR gives no figure for how far `balanced` cuts the largest class.
_LARGEST_TO_NEXT = 2
_MOST_COPIES_PER_ROW = 10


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

    def as_copies(self, seed: int) -> "Sample":
        """Repeat each row as often as its weight asks, for a learner that takes no weights."""
        # The lightest row counts once, unless that would swell the sample beyond reason.
        unit = max(self.weights.min(), self.weights.mean() / _MOST_COPIES_PER_ROW)
        # Fractions of a copy carry over to the next row of a class, so each class gets its due.
        order = np.random.default_rng(seed).permutation(len(self.rows))
        order = order[np.argsort(self.labels[order], kind="stable")]
        copies = np.empty(len(order), np.intp)
        copies[order] = np.diff(np.floor(np.cumsum(self.weights[order] / unit) + 0.5), prepend=0)
        kept = np.repeat(np.arange(len(copies)), copies)
        return Sample(self.rows[kept], self.labels[kept], np.ones(len(kept)))

    def class_weights(self, n_classes: int) -> np.ndarray:
        """How much each class counts in training."""
        return np.bincount(self.labels, self.weights, minlength=n_classes)


def resample(labels: np.ndarray, regime: Regime, seed: int, texts: Sequence[str] = ()) -> Sample:
    """Apply a regime to the rows that have a label. Only `neutral` reads the texts."""
    rows, weigh = drawn_rows(labels, regime, seed), _REGIMES[regime][1]
    return Sample(rows, labels[rows], weigh(labels[rows], (texts[row] for row in rows.tolist())))


def drawn_rows(labels: np.ndarray, regime: Regime, seed: int) -> np.ndarray:
    draw, _ = look_up("regime", regime, _REGIMES)
    rows = np.flatnonzero(labels != ABSENT)
    # Rows that were drawn for one task may show only one class of another.
    if len(np.unique(labels[rows])) > 1:
        rows = rows[draw(labels[rows], seed)]
    return rows


def cut_largest(labels: np.ndarray) -> dict[int, int]:
    """The downsampling step of `balanced`, as an imbalanced-learn sampling strategy."""
    counts = np.bincount(labels)
    second, largest = np.argsort(counts, kind="stable")[-2:]
    return {int(largest): int(min(counts[largest], _LARGEST_TO_NEXT * counts[second]))}


def _each_once(labels: np.ndarray, seed: int) -> np.ndarray:
    return np.arange(len(labels))


def _oversampled(labels: np.ndarray, seed: int) -> np.ndarray:
    # imbalanced-learn takes a second to import, which predicting should not pay.
    from imblearn.over_sampling import RandomOverSampler

    return _drawn_by(RandomOverSampler(random_state=seed), labels)


def _cut_and_oversampled(labels: np.ndarray, seed: int) -> np.ndarray:
    from imblearn.under_sampling import RandomUnderSampler

    kept = _drawn_by(RandomUnderSampler(sampling_strategy=cut_largest, random_state=seed), labels)
    return kept[_oversampled(labels[kept], seed)]


def _drawn_by(sampler: Any, labels: np.ndarray) -> np.ndarray:
    sampler.fit_resample(np.arange(len(labels))[:, None], labels)
    return sampler.sample_indices_


def _alike(labels: np.ndarray, texts: Iterable[str]) -> np.ndarray:
    return np.ones(len(labels))


def _by_rarity(labels: np.ndarray, texts: Iterable[str]) -> np.ndarray:
    counts = np.bincount(labels)
    return len(labels) / (np.count_nonzero(counts) * counts[labels])


def _by_root_of_rarity(labels: np.ndarray, texts: Iterable[str]) -> np.ndarray:
    roots = np.sqrt(np.bincount(labels))
    return len(labels) / (roots.sum() * roots[labels])


# How each regime draws positions among the labelled rows, and how it weighs the drawn ones.
_REGIMES: dict[str, tuple[Callable[..., np.ndarray], Callable[..., np.ndarray]]] = {
    "balanced": (_cut_and_oversampled, _alike),
    "full": (_oversampled, _alike),
    "unb": (_each_once, _alike),
    "weighted": (_each_once, _by_rarity),
    "sqrt": (_each_once, _by_root_of_rarity),
    "neutral": (_each_once, lambda labels, texts: neutral_weights(list(texts), labels)),
}
