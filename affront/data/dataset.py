"""Tasks, labelled rows and corpora: the types that every later layer works on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from affront._base.progress import log
from affront.data.declaration import Declaration
from affront.data.duplicates import duplicate_groups, duplicate_key, joined_groups

# The label of a row to which a task does not apply, or whose gold label is not known.
ABSENT = -1


@dataclass(frozen=True)
class Task:
    """One question about a text, and its possible answers.

    Parameters
    ----------
    name : str
        The name of its column of labels.
    classes : tuple of str
        Their order is that of the columns of probabilities, and a label is a position in it.
    parent : pair of str, optional
        With `("a", "OFF")`, the task applies only where the task `a` has the class `OFF`.
    refines : pair, optional
        The name of a coarser task, and for each class the class of that task within which it lies.
    harmless, f1_of, filler : str, optional
        The class that means "nothing to see here"; the class whose F1 the decisions serve in place
        of macro-F1; and the class that files write where the task does not apply.
    label_of : str, optional
        A task of several labels becomes one task for each, with the classes 0 and 1. This names it.
    rated : bool
        Whether its soft labels are the shares of raters.

    Examples
    --------
    >>> import affront
    >>> affront.load().tasks[1]
    Task(name='b', classes=('TIN', 'UNT'), parent=('a', 'OFF'))
    """

    name: str
    classes: tuple[str, ...]
    parent: tuple[str, str] | None = None
    refines: tuple[str, tuple[str, ...]] | None = field(default=None, repr=False)
    harmless: str | None = field(default=None, repr=False)
    f1_of: str | None = field(default=None, repr=False)
    filler: str | None = field(default=None, repr=False)
    label_of: str | None = field(default=None, repr=False)
    rated: bool = field(default=False, repr=False)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Task":
        """The reverse of `dataclasses.asdict`."""
        return cls(**{key: _with_tuples(value) for key, value in data.items()})


def _with_tuples(value: Any) -> Any:
    return tuple(map(_with_tuples, value)) if isinstance(value, list | tuple) else value


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows with ids and texts. `labels[task.name]` indexes `task.classes`, or is `ABSENT`.

    Parents come before their children in `tasks`, and every task has an array in `labels`.
    `soft` has the shares of raters, or a model's probabilities, for some tasks: rows × classes, NaN
    in a row without them. `reading` says in words how the `files` were read.

    The rest is there if the data has it: `together` numbers each row's author or thread, `contexts`
    has each row's second text, and `dev` marks the rows of the official development set.
    `group_names` has the authors or threads as written, by which other files' rows are matched.
    `further` has any other columns that were asked for, by name.
    """

    name: str
    ids: list[str]
    texts: list[str]
    tasks: tuple[Task, ...] = ()
    labels: Mapping[str, np.ndarray] = field(default_factory=dict)
    soft: Mapping[str, np.ndarray] = field(default_factory=dict)
    reading: str = ""
    together: np.ndarray | None = None
    contexts: list[str] | None = None
    dev: np.ndarray | None = None
    files: tuple[Any, ...] = ()
    group_names: list[str] | None = None
    further: Mapping[str, list[str]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def has_labels(self) -> bool:
        """False of a blind test."""
        return any((labels != ABSENT).any() for labels in self.labels.values())

    @property
    def named_groups(self) -> set[str]:
        """A row without a name is a group of its own, which no other row can share."""
        return set(self.group_names or ()) - {""}

    @cached_property
    def duplicate_keys(self) -> list[str]:
        return [*map(duplicate_key, self.texts)]

    @cached_property
    def groups(self) -> np.ndarray:
        """A number per row, which duplicates share, and so do rows that belong `together`."""
        duplicates = duplicate_groups(self.texts)
        return duplicates if self.together is None else joined_groups(duplicates, self.together)

    def take(self, rows: np.ndarray) -> "Dataset":
        """The rows at these positions."""
        return Dataset(
            self.name,
            [self.ids[row] for row in rows],
            [self.texts[row] for row in rows],
            self.tasks,
            {name: labels[rows] for name, labels in self.labels.items()},
            {name: soft[rows] for name, soft in self.soft.items()},
            self.reading,
            self.together_in(rows),
            None if self.contexts is None else [self.contexts[row] for row in rows],
            None if self.dev is None else self.dev[rows],
            self.files,
            None if self.group_names is None else [self.group_names[row] for row in rows],
            {name: [cells[row] for row in rows] for name, cells in self.further.items()},
        )

    def together_in(self, rows: np.ndarray) -> np.ndarray | None:
        """The groups that an interval over these rows must resample, if there are any."""
        return None if self.together is None else self.together[rows]


def concatenate(parts: Sequence[Dataset], tasks: tuple[Task, ...]) -> Dataset:
    """The rows of datasets that all have these tasks, one after another."""

    def cells_of(name: str) -> list[str] | None:
        having = ({} if (cells := getattr(part, name)) is None else {name: cells} for part in parts)
        return joined_columns([*zip(map(len, parts), having, strict=True)]).get(name)

    def soft_labels(part: Dataset, task: Task) -> np.ndarray:
        return part.soft.get(task.name, np.full((len(part), len(task.classes)), np.nan))

    return Dataset(
        ", ".join(part.name for part in parts),
        [id_ for part in parts for id_ in part.ids],
        [text for part in parts for text in part.texts],
        tasks,
        {
            task.name: np.concatenate([np.empty(0, np.intp), *(p.labels[task.name] for p in parts)])
            for task in tasks
        },
        {
            task.name: np.vstack([soft_labels(part, task) for part in parts])
            for task in tasks
            if any(task.name in part.soft for part in parts)
        },
        contexts=cells_of("contexts"),
        files=tuple(file for part in parts for file in part.files),
        group_names=cells_of("group_names"),
        further=joined_columns([(len(part), part.further) for part in parts]),
    )


def joined_columns(parts: Sequence[tuple[int, Mapping[str, list[str]]]]) -> dict[str, list[str]]:
    """Join columns by name. Each part has its number of rows, and is empty where it lacks one."""
    return {
        name: [cell for rows, columns in parts for cell in columns.get(name, [""] * rows)]
        for name in dict.fromkeys(name for _, columns in parts for name in columns)
    }


@dataclass(frozen=True, eq=False)
class Corpus:
    """Training rows, and the test sets that came with them.

    A test set lists the tasks that it tests. A blind one has only `ABSENT` labels.
    `declaration` reads the same rows again, and `columns` names the training file's columns of
    the `text`, the `id` and the `context`. The `withheld` tests are not predicted, but keep their
    rows out of training as the others do.
    """

    train: Dataset
    tests: tuple[Dataset, ...] = ()
    declaration: Declaration = field(default_factory=Declaration)
    columns: Mapping[str, Any] = field(default_factory=dict)
    withheld: tuple[Dataset, ...] = ()

    @property
    def every_test(self) -> tuple[Dataset, ...]:
        return (*self.tests, *self.withheld)

    def with_tests_withheld(self) -> "Corpus":
        return replace(self, tests=(), withheld=self.every_test)

    def say_what_was_read(self) -> None:
        for role, rows in [("training", self.train), *(("test", test) for test in self.tests)]:
            if rows.reading:
                log.info("Read %s %s rows from %s.", f"{len(rows):,}", role, rows.reading)
