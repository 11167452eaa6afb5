"""Rows whose labels are still words, and the step from them to a `Dataset`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from affront._base.errors import AffrontError, unknown
from affront.data.dataset import ABSENT, Dataset, Task
from affront.data.tasks import (
    HATEVAL_TASKS,
    KNOWN_TASKS,
    class_numbers,
    fits,
    label_key,
    one_spelling,
)
from affront.files.column_names import name_key
from affront.files.frames import Source, place

# Labels by task name.
LabelsByTask = dict[str, list[str]]
# By task name and then by text, the probability of each class.
SoftLabels = dict[str, dict[str, list[float]]]


@dataclass(frozen=True)
class LabelledRows:
    """`origins` holds each row's file and line, for messages. `corpus` names a known layout.

    `readings` says in words what was read from each file. `split` is the name of a column that
    marks some rows as a test set, and those rows.
    """

    ids: list[str]
    texts: list[str]
    origins: Sequence[tuple[Source, int]]
    columns: LabelsByTask
    corpus: str | None = None
    soft: SoftLabels = field(default_factory=dict)
    readings: dict[Source, str] = field(default_factory=dict)
    split: tuple[str, frozenset[int]] | None = None

    def take(self, rows: Sequence[int]) -> "LabelledRows":
        return replace(
            self,
            ids=[self.ids[row] for row in rows],
            texts=[self.texts[row] for row in rows],
            origins=[self.origins[row] for row in rows],
            columns={name: [own[row] for row in rows] for name, own in self.columns.items()},
            split=None,
        )

    def apart(self) -> tuple["LabelledRows", "LabelledRows"]:
        """The rows that `split` leaves for training, and its test rows."""
        if not self.split:
            return self, self.take([])
        _, tested = self.split
        rest = [row for row in range(len(self.ids)) if row not in tested]
        return self.take(rest), self.take(sorted(tested))

    def place(self, row: int) -> str:
        return place(*self.origins[row])


def numbered(count: int, before: int = 0) -> list[str]:
    return [str(number) for number in range(before + 1, before + count + 1)]


def join(parts: Sequence[LabelledRows]) -> LabelledRows:
    """One part after another. Ids become row numbers if two parts share one."""
    if len(parts) == 1:
        return parts[0]
    ids = [id_ for part in parts for id_ in part.ids]
    distinct = len(set(ids)) == sum(len(set(part.ids)) for part in parts)
    names = dict.fromkeys(name for part in parts for name in part.columns)
    return LabelledRows(
        ids if distinct else numbered(len(ids)),
        [text for part in parts for text in part.texts],
        [origin for part in parts for origin in part.origins],
        {
            name: [
                label for part in parts for label in part.columns.get(name, [""] * len(part.ids))
            ]
            for name in names
        },
        parts[0].corpus,
        {name: soft for part in parts for name, soft in part.soft.items()},
        {path: reading for part in parts for path, reading in part.readings.items()},
    )


def with_implied_parents(columns: LabelsByTask) -> LabelsByTask:
    """Add the columns that others imply: a row with a label for `b` is OFF."""
    columns = dict(columns)
    for task in reversed(KNOWN_TASKS.values()):
        if task.parent and task.parent[0] not in columns and fits(columns.get(task.name, ()), task):
            parent, implied = task.parent
            # HatEval writes 0 where a subtask does not apply, so its 0 implies nothing.
            columns[parent] = [
                "" if label_key(label) in ("", "0") else implied for label in columns[task.name]
            ]
    return columns


def own_tasks(rows: LabelledRows) -> tuple[Task, ...]:
    """The tasks that the columns define, parents first."""
    tasks: dict[str, Task] = {}
    for name, task in KNOWN_TASKS.items():
        if any(fits([label], task) for label in set(rows.columns.get(name, ()))):
            orphan = task.parent and task.parent[0] not in tasks
            tasks[name] = replace(task, parent=None) if orphan else task
    for name, labels in rows.columns.items():
        # A table in OLID's layout may leave the lower levels empty.
        unused = bool(tasks) and name in KNOWN_TASKS and not any(map(label_key, set(labels)))
        if name not in tasks and not unused:
            tasks[name] = Task(name, tuple(sorted(set(one_spelling(labels)) - {""})))
            if len(tasks[name].classes) < 2:
                raise AffrontError(
                    f"{rows.origins[0][0]}: the column {name!r} has fewer than two classes. "
                    "Add rows of another class, or name another column with --label-column."
                )
    return tuple(tasks.values())


def columns_for(columns: LabelsByTask, tasks: Sequence[Task]) -> LabelsByTask:
    """The columns that answer these tasks, under the tasks' names."""
    by_key = {name_key(name): labels for name, labels in columns.items()}
    named = {task.name: by_key[key] for task in tasks if (key := name_key(task.name)) in by_key}
    if named:
        return named
    # A column called "label" answers the task whose classes it holds.
    pairs = [
        (task, labels)
        for task in tasks
        for name, labels in columns.items()
        if name not in KNOWN_TASKS or task.name not in KNOWN_TASKS
    ]
    for task, labels in pairs:
        # 0 and 1 could mean anything, so they cannot single out one column among several.
        if fits(labels, task) and (len(columns) == 1 or not task.classes[0].isdecimal()):
            return {task.name: labels}
    return {}


def encode(rows: LabelledRows, tasks: Sequence[Task], name: str) -> Dataset:
    """A dataset for these tasks. One that has no column gets only `ABSENT` labels."""
    dataset = encode_as_written(rows, tasks, name)
    for row, fault in hierarchy_breaks(rows, dataset):
        raise AffrontError(f"{rows.place(row)}: {fault}. Correct one of the two labels.")
    return dataset


def hierarchy_breaks(rows: LabelledRows, dataset: Dataset) -> Iterator[tuple[int, str]]:
    """Each row that has a label where its task does not apply, with the fault in words."""
    for task in dataset.tasks:
        if task.parent and task.parent[0] in rows.columns:
            own = dataset.labels[task.name]
            for row in np.flatnonzero(ruled_out(task, dataset) & (own != ABSENT)).tolist():
                condition = " is ".join(task.parent)
                label = task.classes[own[row]]
                yield row, f"{task.name} is {label}, but it applies only where {condition}"


def ruled_out(task: Task, dataset: Dataset) -> np.ndarray:
    """A mask of the rows whose label for the task's parent leaves the task out."""
    for parent in dataset.tasks:
        if task.parent and task.parent[0] == parent.name:
            return dataset.labels[parent.name] != parent.classes.index(task.parent[1])
    return np.zeros(len(dataset), dtype=bool)


def encode_as_written(rows: LabelledRows, tasks: Sequence[Task], name: str) -> Dataset:
    """Like `encode`, whether or not the labels keep to the hierarchy."""
    labels = {task.name: _encode_column(rows, task) for task in tasks}
    soft = {
        task.name: np.array([known.get(text, [np.nan] * len(task.classes)) for text in rows.texts])
        for task in tasks
        if (known := rows.soft.get(task.name)) and task.classes == KNOWN_TASKS[task.name].classes
    }
    reading = " and ".join(f"{path} ({columns})" for path, columns in rows.readings.items())
    dataset = Dataset(name, rows.ids, rows.texts, tuple(tasks), labels, soft, reading)
    for task in tasks:
        # HatEval's files have 0 where a subtask does not apply.
        if task in HATEVAL_TASKS and task.parent and task.parent[0] in rows.columns:
            labels[task.name][ruled_out(task, dataset) & (labels[task.name] == 0)] = ABSENT
    return dataset


def _encode_column(rows: LabelledRows, task: Task) -> np.ndarray:
    if task.name not in rows.columns:
        return np.full(len(rows.ids), ABSENT, dtype=np.intp)
    labels = rows.columns[task.name]
    by_key = {"": ABSENT, "none": ABSENT} | class_numbers(task)
    numbers = {}
    for label in dict.fromkeys(labels):
        if label_key(label) not in by_key:
            error = unknown(f"label for task {task.name}:", label[:40], task.classes)
            raise AffrontError(f"{rows.place(labels.index(label))}: {error}")
        numbers[label] = by_key[label_key(label)]
    return np.array([numbers[label] for label in labels], dtype=np.intp)
