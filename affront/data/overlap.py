"""The texts and the groups that two sets of rows share."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from affront.data.dataset import ABSENT, Dataset


def repeats(rows: Dataset, others: Dataset) -> np.ndarray:
    """A mask of the rows whose text is among those of `others`."""
    keys = set(others.duplicate_keys)
    return np.array([key in keys for key in rows.duplicate_keys], bool)


def in_groups(rows: Dataset, groups: Iterable[str]) -> np.ndarray:
    """A mask of the rows that belong to one of the groups with these names."""
    names = set(groups)
    return np.array([name in names for name in rows.group_names or [""] * len(rows)], bool)


def shared_rows(train: Dataset, test: Dataset) -> tuple[list[int], list[int]]:
    """The test rows that occur in training, and those of them that have another label there."""
    classes = {task.name: task.classes for task in train.tasks}
    names = [task.name for task in test.tasks if classes.get(task.name) == task.classes]
    seen: dict[str, set[tuple[str, int]]] = defaultdict(set)
    for row, key in enumerate(train.duplicate_keys):
        seen[key].update((name, train.labels[name][row]) for name in names)
    shared = {row: seen[key] for row, key in enumerate(test.duplicate_keys) if key in seen}
    relabelled = [
        row
        for row, labels in shared.items()
        if any(ABSENT != label != test.labels[name][row] != ABSENT for name, label in labels)
    ]
    return list(shared), relabelled
