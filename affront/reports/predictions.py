"""Predictions as CSV: the id, then each task's label and probabilities."""

import csv
import io
from collections.abc import Mapping, Sequence

from affront.data.dataset import ABSENT, Task
from affront.ensemble.decider import Decisions
from affront.experiment.model import applicable_labels


def predictions_csv(
    ids: Sequence[str], tasks: Sequence[Task], decisions: Mapping[str, Decisions]
) -> bytes:
    """A label is empty where the parent task rules it out. Its probabilities are still given."""
    labels = applicable_labels(tasks, decisions)
    columns = [["id", *ids]]
    for task in tasks:
        named = ("" if label == ABSENT else task.classes[label] for label in labels[task.name])
        columns.append([task.name, *named])
        for name, column in zip(task.classes, decisions[task.name].probabilities.T, strict=True):
            columns.append([f"{task.name}_{name}", *(f"{value:.6f}" for value in column)])
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(zip(*columns, strict=True))
    return text.getvalue().encode()
