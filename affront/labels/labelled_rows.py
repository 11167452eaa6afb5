"""Rows whose labels are still words, and the tasks that their columns answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from affront._base.errors import AffrontError, option
from affront.data.dataset import Task, joined_columns
from affront.data.tasks import fits, label_key, one_spelling
from affront.labels.ambiguity import require_plain_classes
from affront.labels.known import KNOWN_TASKS
from affront.tables.frames import Source, place
from affront.tables.names import name_key

# Labels by task name.
LabelsByTask = dict[str, list[str]]
# By task name and then by text, the probability of each class.
SoftLabels = dict[str, dict[str, list[float]]]


@dataclass(frozen=True)
class LabelledRows:
    """`origins` holds each row's file and line, for messages. `corpus` names a known layout.

    `readings` says in words what was read from each file. `beside` has each row's `split`,
    `context` and `group`, where the table has those. `headers` names the column of each of these,
    of the `text` and of the `id`, and `label_headers` that of each task. `votes` has, by task, the
    weight that each row's raters gave to each class. `further` has the columns to carry along.
    """

    ids: list[str]
    texts: list[str]
    origins: Sequence[tuple[Source, int]]
    columns: LabelsByTask
    corpus: str | None = None
    soft: SoftLabels = field(default_factory=dict)
    readings: dict[Source, str] = field(default_factory=dict)
    beside: dict[str, list[str]] = field(default_factory=dict)
    headers: dict[str, Any] = field(default_factory=dict)
    label_headers: dict[str, str] = field(default_factory=dict)
    votes: dict[str, list[dict[str, float]]] = field(default_factory=dict)
    further: dict[str, list[str]] = field(default_factory=dict)

    def take(self, rows: Sequence[int]) -> "LabelledRows":
        def of(cells: Any) -> Any:
            if isinstance(cells, dict):
                return {name: of(column) for name, column in cells.items()}
            return [cells[row] for row in rows]

        by_row = ("ids", "texts", "origins", "columns", "beside", "votes", "further")
        return replace(self, **{name: of(getattr(self, name)) for name in by_row})

    def apart(self, split: str) -> tuple["LabelledRows", "LabelledRows"]:
        """The rows that are not marked as that split, and those that are."""
        marked = np.array(self.beside.get("split", [""] * len(self.ids))) == split
        rest, theirs = (np.flatnonzero(rows).tolist() for rows in (~marked, marked))
        return self.take(rest) if theirs else self, self.take(theirs)

    def marked(self, split: str) -> "LabelledRows":
        return replace(self, beside=self.beside | {"split": [split] * len(self.ids)})

    def place(self, row: int) -> str:
        return place(*self.origins[row])


def numbered(count: int, before: int = 0) -> list[str]:
    return [str(number) for number in range(before + 1, before + count + 1)]


def join(parts: Sequence[LabelledRows]) -> LabelledRows:
    """The parts' rows one after another. Ids become row numbers if two parts share one."""
    if len(parts) == 1:
        return parts[0]
    ids = [id_ for part in parts for id_ in part.ids]
    distinct = len(set(ids)) == sum(len(set(part.ids)) for part in parts)

    def cells(role: str) -> LabelsByTask:
        return joined_columns([(len(part.ids), getattr(part, role)) for part in parts])

    def common(names: list[dict[str, Any]]) -> dict[str, Any]:
        return {
            key: name for key, name in names[0].items() if all(n.get(key) == name for n in names)
        }

    return LabelledRows(
        ids if distinct else numbered(len(ids)),
        [text for part in parts for text in part.texts],
        [origin for part in parts for origin in part.origins],
        cells("columns"),
        parts[0].corpus,
        {name: soft for part in parts for name, soft in part.soft.items()},
        {path: reading for part in parts for path, reading in part.readings.items()},
        cells("beside"),
        common([part.headers for part in parts]),
        common([part.label_headers for part in parts]),
        further=cells("further"),
    )


def with_implied_parents(columns: LabelsByTask) -> LabelsByTask:
    """Add the columns that others imply: a row with a label for a task meets its condition."""
    columns = dict(columns)
    for task in reversed(KNOWN_TASKS.values()):
        if task.parent and task.parent[0] not in columns and fits(columns.get(task.name, ()), task):
            parent, implied = task.parent
            nothing = ("", label_key(task.filler or ""))
            columns[parent] = [
                "" if label_key(label) in nothing else implied for label in columns[task.name]
            ]
    return columns


def inferred_tasks(rows: LabelledRows) -> tuple[Task, ...]:
    """The tasks that the columns define, parents first."""
    tasks: dict[str, Task] = {}
    for name, task in KNOWN_TASKS.items():
        if any(fits([label], task) for label in set(rows.columns.get(name, ()))):
            orphan = task.parent and task.parent[0] not in tasks
            tasks[name] = replace(task, parent=None, filler=None) if orphan else task
    for name, labels in rows.columns.items():
        # A table in a known layout may leave the lower levels empty.
        unused = bool(tasks) and name in KNOWN_TASKS and not any(map(label_key, set(labels)))
        if name not in tasks and not unused:
            require_plain_classes(labels, rows.label_headers.get(name, name), rows.origins[0][0])
            tasks[name] = Task(name, tuple(sorted(set(one_spelling(labels)) - {""})))
            if len(tasks[name].classes) < 2:
                raise AffrontError(
                    f"{rows.origins[0][0]}: the column {name!r} has fewer than two classes. Add "
                    "rows of another class, or name another column with "
                    f"{option('--label-column')}."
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
