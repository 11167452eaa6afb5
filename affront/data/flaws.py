"""Flaws in labelled rows that no reader can mend."""

from collections import defaultdict

import numpy as np

from affront.data.dataset import ABSENT, Dataset, Task
from affront.data.keywords import Keyword, find_keywords

# A word that marks most of a class, and little else, is probably the label or its source.
_LEAK_COVERAGE, _LEAK_SHARE = 0.5, 0.98


def empty_rows(rows: Dataset) -> list[int]:
    return [row for row, text in enumerate(rows.texts) if not text.strip()]


def conflicts(rows: Dataset, task: Task) -> list[list[int]]:
    """The groups of duplicates whose labels differ."""
    labels, by_text = rows.labels[task.name], defaultdict(list)
    for row in np.flatnonzero(labels != ABSENT).tolist():
        by_text[rows.duplicate_keys[row]].append(row)
    return [same for same in by_text.values() if len(same) > 1 and len(set(labels[same])) > 1]


def leaks(keywords: list[Keyword], labels: np.ndarray) -> list[Keyword]:
    return [
        each
        for each in keywords
        if each.share >= _LEAK_SHARE and each.rows >= _LEAK_COVERAGE * (labels == each.label).sum()
    ]


def describe_leak(keyword: Keyword, task: Task) -> str:
    return (
        f"{keyword.word!r} all but states the label: {keyword.share:.0%} of its {keyword.rows:,} "
        f"rows are {task.classes[keyword.label]}."
    )


def serious_flaws(train: Dataset) -> list[str]:
    """A sentence on those of the first task, if there are any."""
    task = train.tasks[0]
    counts = {
        "empty texts": len(empty_rows(train)),
        "texts that recur with another label": len(conflicts(train, task)),
    }
    found = [f"{name}: {count:,}." for name, count in counts.items() if count]
    labels = train.labels[task.name]
    leaking = leaks(find_keywords(train.texts, labels), labels)
    sentences = [text.capitalize() for text in found] + [
        describe_leak(k, task) for k in leaking[:1]
    ]
    return [f"In the training data: {' '.join(sentences)} See `affront check`."] * bool(sentences)
