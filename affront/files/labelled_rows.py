"""Rows whose labels are still words, and the step from them to a `Dataset`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from affront._base.errors import AffrontError, unknown
from affront.corpora.known import KNOWN_TASKS
from affront.data.dataset import ABSENT, Dataset, Task
from affront.data.declaration import example_of
from affront.data.hierarchy import allowed_classes, applies, coarse_classes, coarser
from affront.data.tasks import class_numbers, fits, label_key, one_spelling, whole_number
from affront.files.column_names import name_key
from affront.files.frames import Source, place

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
    weight that each row's raters gave to each class.
    """

    ids: list[str]
    texts: list[str]
    origins: Sequence[tuple[Source, int]]
    columns: LabelsByTask
    corpus: str | None = None
    soft: SoftLabels = field(default_factory=dict)
    readings: dict[Source, str] = field(default_factory=dict)
    beside: dict[str, list[str]] = field(default_factory=dict)
    headers: dict[str, str] = field(default_factory=dict)
    label_headers: dict[str, str] = field(default_factory=dict)
    votes: dict[str, list[dict[str, float]]] = field(default_factory=dict)

    def take(self, rows: Sequence[int]) -> "LabelledRows":
        return replace(
            self,
            ids=[self.ids[row] for row in rows],
            texts=[self.texts[row] for row in rows],
            origins=[self.origins[row] for row in rows],
            columns={name: [own[row] for row in rows] for name, own in self.columns.items()},
            beside={name: [own[row] for row in rows] for name, own in self.beside.items()},
            votes={name: [own[row] for row in rows] for name, own in self.votes.items()},
        )

    def apart(self, split: str) -> tuple["LabelledRows", "LabelledRows"]:
        """The rows that are not marked as that split, and those that are."""
        marked = np.array(self.beside.get("split", [""] * len(self.ids))) == split
        rest, own = (np.flatnonzero(rows).tolist() for rows in (~marked, marked))
        return self.take(rest) if own else self, self.take(own)

    def marked(self, split: str) -> "LabelledRows":
        return replace(self, beside=self.beside | {"split": [split] * len(self.ids)})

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

    def cells(tables: list[LabelsByTask]) -> LabelsByTask:
        return {
            name: [
                cell
                for part, own in zip(parts, tables, strict=True)
                for cell in own.get(name, [""] * len(part.ids))
            ]
            for name in dict.fromkeys(name for own in tables for name in own)
        }

    def common(names: list[dict[str, str]]) -> dict[str, str]:
        return {
            key: name for key, name in names[0].items() if all(n.get(key) == name for n in names)
        }

    return LabelledRows(
        ids if distinct else numbered(len(ids)),
        [text for part in parts for text in part.texts],
        [origin for part in parts for origin in part.origins],
        cells([part.columns for part in parts]),
        parts[0].corpus,
        {name: soft for part in parts for name, soft in part.soft.items()},
        {path: reading for part in parts for path, reading in part.readings.items()},
        cells([part.beside for part in parts]),
        common([part.headers for part in parts]),
        common([part.label_headers for part in parts]),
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


def own_tasks(rows: LabelledRows) -> tuple[Task, ...]:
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
        raise AffrontError(
            f"{rows.place(row)}: {fault}. Correct one of the two labels. If that cell means "
            f'"no label", list it in `missing` or give it to --missing.{example_of("data")}'
        )
    return dataset


def hierarchy_breaks(rows: LabelledRows, dataset: Dataset) -> Iterator[tuple[int, str]]:
    """Each row with a label that its other labels rule out, with the fault in words."""
    for task in dataset.tasks:
        if task.parent and task.parent[0] in rows.columns:
            own = dataset.labels[task.name]
            for row in np.flatnonzero(ruled_out(task, dataset) & (own != ABSENT)).tolist():
                condition = " is ".join(task.parent)
                label = task.classes[own[row]]
                yield row, f"{task.name} is {label}, but it applies only where {condition}"
        allowed = allowed_classes(task, dataset.tasks, dataset.labels)
        if task.refines and allowed is not None:
            own, (coarse, within) = dataset.labels[task.name], task.refines
            for row in np.flatnonzero(
                ~allowed[np.arange(len(own)), own] & (own != ABSENT)
            ).tolist():
                label = task.classes[own[row]]
                yield row, f"{task.name} is {label}, which needs {coarse} to be {within[own[row]]}"


def ruled_out(task: Task, dataset: Dataset) -> np.ndarray:
    """A mask of the rows whose label for the task's parent leaves the task out."""
    for parent in dataset.tasks:
        if task.parent and task.parent[0] == parent.name:
            return dataset.labels[parent.name] != parent.classes.index(task.parent[1])
    return np.zeros(len(dataset), dtype=bool)


def encode_as_written(rows: LabelledRows, tasks: Sequence[Task], name: str) -> Dataset:
    """Like `encode`, whether or not the labels keep to the hierarchy."""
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
            "" if label_key(own) == nothing and label_key(above) != condition else own
            for own, above in cells
        ]
    }


def group_numbers(cells: Sequence[str]) -> np.ndarray:
    """A row with an empty cell is a group of its own."""
    numbers: dict[str | int, int] = {}
    names = (whole_number(cell.strip()) if label_key(cell) else n for n, cell in enumerate(cells))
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
            raise AffrontError(f"{rows.place(labels.index(label))}: {error}")
        numbers[label] = by_key[label_key(label)]
    return np.array([numbers[label] for label in labels], dtype=np.intp)
