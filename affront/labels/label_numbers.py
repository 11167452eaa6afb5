"""From labels as words to a `Dataset`, checked against the tasks' hierarchy."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from affront._base.errors import AffrontError, option, unknown
from affront.data.dataset import ABSENT, Dataset, Task
from affront.data.declaration import example_of
from affront.data.hierarchy import allowed_classes, applies, coarse_classes, coarser
from affront.data.tasks import class_numbers, label_key, whole_number
from affront.labels.known import KNOWN_TASKS
from affront.labels.labelled_rows import LabelledRows, LabelsByTask


def encode(rows: LabelledRows, tasks: Sequence[Task], name: str) -> Dataset:
    """A dataset for these tasks. One that has no column gets only `ABSENT` labels."""
    dataset = encode_as_written(rows, tasks, name)
    for row, fault in hierarchy_breaks(rows, dataset):
        raise AffrontError(
            f"{rows.place(row)}: {fault}. Correct one of the two labels. If that cell means "
            f'"no label", give it to {option("--missing")}, or declare it.{example_of("data")}'
        )
    return dataset


def hierarchy_breaks(rows: LabelledRows, dataset: Dataset) -> Iterator[tuple[int, str]]:
    """Each row with a label that its other labels rule out, with the fault in words."""
    for task in dataset.tasks:
        if task.parent and task.parent[0] in rows.columns:
            labels = dataset.labels[task.name]
            for row in np.flatnonzero(ruled_out(task, dataset) & (labels != ABSENT)).tolist():
                condition = " is ".join(task.parent)
                label = task.classes[labels[row]]
                yield row, f"{task.name} is {label}, but it applies only where {condition}"
        allowed = allowed_classes(task, dataset.tasks, dataset.labels)
        if task.refines and allowed is not None:
            labels, (coarse, within) = dataset.labels[task.name], task.refines
            is_barred = ~allowed[np.arange(len(labels)), labels] & (labels != ABSENT)
            for row in np.flatnonzero(is_barred).tolist():
                label, needed = task.classes[labels[row]], within[labels[row]]
                yield row, f"{task.name} is {label}, which needs {coarse} to be {needed}"


def ruled_out(task: Task, dataset: Dataset) -> np.ndarray:
    """A mask of the rows whose label for the task's parent leaves the task out."""
    for parent in dataset.tasks:
        if task.parent and task.parent[0] == parent.name:
            return dataset.labels[parent.name] != parent.classes.index(task.parent[1])
    return np.zeros(len(dataset), dtype=bool)


def encode_as_written(rows: LabelledRows, tasks: Sequence[Task], name: str) -> Dataset:
    """Encode as `encode` does, but accept labels that break the hierarchy."""
    columns = dict(rows.columns)
    for task in tasks:
        columns |= without_fillers(columns, task.name, task.parent, task.filler)
    labels = {task.name: _encode_column(replace(rows, columns=columns), task) for task in tasks}
    for task in reversed(tasks):
        if coarse := coarser(task, tasks):
            implied = (labels[coarse.name] == ABSENT) & (labels[task.name] != ABSENT)
            labels[coarse.name][implied] = coarse_classes(task, coarse)[labels[task.name][implied]]
    soft = {
        task.name: np.array([known.get(text, [np.nan] * len(task.classes)) for text in rows.texts])
        for task in tasks
        if (known := rows.soft.get(task.name)) and task.classes == KNOWN_TASKS[task.name].classes
    }
    soft |= {task.name: _shares(rows, task) for task in tasks if task.name in rows.votes}
    for task in tasks:
        if task.rated and task.name in soft:
            soft[task.name][~applies(task, tasks, labels)] = np.nan
    is_dev = np.array(rows.beside.get("split", [])) == "dev"
    return Dataset(
        name,
        rows.ids,
        rows.texts,
        tuple(tasks),
        labels,
        soft,
        " and ".join(f"{path} ({read})" for path, read in rows.readings.items()),
        group_numbers(rows.beside["group"]) if "group" in rows.beside else None,
        rows.beside.get("context"),
        is_dev if is_dev.any() else None,
        tuple(rows.readings),
        [*map(group_name, rows.beside["group"])] if "group" in rows.beside else None,
        rows.further,
    )


def without_fillers(
    columns: LabelsByTask, name: str, parent: tuple[str, str] | None, filler: str | None
) -> LabelsByTask:
    """The task's column with no label where it has its filler and does not apply."""
    if not (filler and parent and name in columns and parent[0] in columns):
        return {}
    nothing, condition = label_key(filler), label_key(parent[1])
    cells = zip(columns[name], columns[parent[0]], strict=True)
    return {
        name: [
            "" if label_key(cell) == nothing and label_key(above) != condition else cell
            for cell, above in cells
        ]
    }


def group_name(cell: str) -> str:
    return whole_number(cell.strip()) if label_key(cell) else ""


def group_numbers(cells: Sequence[str]) -> np.ndarray:
    """A row with an empty cell is a group of its own."""
    numbers: dict[str | int, int] = {}
    names = (group_name(cell) or row for row, cell in enumerate(cells))
    return np.array([numbers.setdefault(name, len(numbers)) for name in names], np.intp)


def _shares(rows: LabelledRows, task: Task) -> np.ndarray:
    numbers, weights = class_numbers(task), np.zeros((len(rows.ids), len(task.classes)))
    for row, votes in enumerate(rows.votes[task.name]):
        for name, weight in votes.items():
            if label_key(name) not in numbers:
                error = unknown(f"raters' label for task {task.name}:", name[:40], task.classes)
                raise AffrontError(f"{rows.place(row)}: {error}")
            weights[row, numbers[label_key(name)]] += weight
    totals = weights.sum(1, keepdims=True)
    return weights / np.where(totals > 0, totals, np.nan)


def _encode_column(rows: LabelledRows, task: Task) -> np.ndarray:
    if task.name not in rows.columns:
        return np.full(len(rows.ids), ABSENT, dtype=np.intp)
    labels = rows.columns[task.name]
    by_key = {"": ABSENT, "none": ABSENT} | class_numbers(task)
    numbers = {}
    for label in dict.fromkeys(labels):
        if label_key(label) not in by_key:
            error = unknown(f"label for task {task.name}:", label[:40], task.classes)
            hint = f" If it means no label, add {option('--missing', '-1')}." * (label == "-1")
            raise AffrontError(f"{rows.place(labels.index(label))}: {error}{hint}")
        numbers[label] = by_key[label_key(label)]
    return np.array([numbers[label] for label in labels], dtype=np.intp)
