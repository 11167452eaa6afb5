"""What a member that learns all tasks at once is taught, and which rows each epoch takes."""

import math
from collections.abc import Sequence

import numpy as np

from affront.data.dataset import ABSENT, Task
from affront.models.base import Training


def taught_targets(
    training: Training, tasks: Sequence[Task]
) -> tuple[np.ndarray, list[np.ndarray]]:
    """The rows that teach any task, and each task's targets for them.

    Every task counts alike, however few of the rows it applies to.
    """
    weighted = [training.weighted_targets(task) for task in tasks]
    taught = np.flatnonzero(sum(targets.sum(1) for targets in weighted))
    return taught, [each[taught] * len(taught) / (each.sum() or 1) for each in weighted]


def common_rows(targets: Sequence[np.ndarray], share: float) -> tuple[np.ndarray, int]:
    """The largest group of rows that agree on every task, and how many of them an epoch takes."""
    labels = np.column_stack(
        [np.where(target.any(1), target.argmax(1), ABSENT) for target in targets]
    )
    _, groups, sizes = np.unique(labels, axis=0, return_inverse=True, return_counts=True)
    common = np.flatnonzero(groups.ravel() == sizes.argmax())
    return common, per_epoch(len(labels), len(common), share) - (len(labels) - len(common))


def per_epoch(rows: int, common: int, share: float) -> int:
    """The rows of an epoch. The common ones are never cut to fewer than the others."""
    return rows - common + min(common, max(math.ceil(share * common), rows - common))


def rows_by_epoch(
    n_rows: int, common: np.ndarray, drawn: int, epochs: int, seed: int
) -> np.ndarray:
    """The common rows take turns, so none comes twice before all have come once."""
    turns = np.resize(np.random.default_rng([seed, 2]).permutation(common), (epochs, drawn))
    others = np.setdiff1d(np.arange(n_rows), common)
    return np.sort(np.hstack([turns, np.tile(others, (epochs, 1))]), axis=1)
