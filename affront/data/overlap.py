"""Test rows that are also training rows, which flatter a score or, if relabelled, hurt it."""

from collections import defaultdict

from affront.data.dataset import ABSENT, Dataset
from affront.data.duplicates import duplicate_key


def shared_rows(train: Dataset, test: Dataset) -> tuple[list[int], list[int]]:
    """The test rows that occur in training, and those of them that have another label there."""
    classes = {task.name: task.classes for task in train.tasks}
    names = [task.name for task in test.tasks if classes.get(task.name) == task.classes]
    seen: dict[str, set[tuple[str, int]]] = defaultdict(set)
    for row, text in enumerate(train.texts):
        seen[duplicate_key(text)].update((name, train.labels[name][row]) for name in names)
    shared = {
        row: seen[key] for row, key in enumerate(map(duplicate_key, test.texts)) if key in seen
    }
    relabelled = [
        row
        for row, labels in shared.items()
        if any(ABSENT != label != test.labels[name][row] != ABSENT for name, label in labels)
    ]
    return list(shared), relabelled


def describe_overlap(train: Dataset, test: Dataset) -> str | None:
    """A sentence on the texts that the two share, if they share any."""
    shared, relabelled = shared_rows(train, test)
    if not shared:
        return None
    return (
        f"{len(shared)} of the {len(test)} rows of the test set {test.name} also occur in the "
        f"training data, {len(relabelled)} of them with another label."
    )
