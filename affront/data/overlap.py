"""Test rows that are also training rows, which flatter a score or, if relabelled, hurt it."""

from collections import defaultdict

from affront.data.dataset import ABSENT, Dataset
from affront.data.duplicates import duplicate_key


def describe_overlap(train: Dataset, test: Dataset) -> str | None:
    """A sentence on the texts that the two share, if they share any."""
    rows_by_key = defaultdict(list)
    for row, text in enumerate(train.texts):
        rows_by_key[duplicate_key(text)].append(row)
    shared = relabelled = 0
    for row, text in enumerate(test.texts):
        if twins := rows_by_key.get(duplicate_key(text)):
            shared += 1
            relabelled += any(
                labels[row] != ABSENT and set(train.labels[name][twins]) - {ABSENT, labels[row]}
                for name, labels in test.labels.items()
            )
    if not shared:
        return None
    return (
        f"{shared} of the {len(test)} rows of the test set {test.name} also occur in the "
        f"training data, {relabelled} of them with another label."
    )
