"""Tasks, labelled rows and corpora: the types that every later layer works on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from affront._base.progress import log
from affront.data.duplicates import duplicate_groups, joined_groups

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

    Examples
    --------
    >>> import affront
    >>> affront.load().tasks[1]
    Task(name='b', classes=('TIN', 'UNT'), parent=('a', 'OFF'))
    """

    name: str
    classes: tuple[str, ...]
    parent: tuple[str, str] | None = None

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Task":
        """The reverse of `dataclasses.asdict`."""
        return cls(data["name"], tuple(data["classes"]), data["parent"] and tuple(data["parent"]))


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows with ids and texts. `labels[task.name]` indexes `task.classes`, or is `ABSENT`.

    Parents come before their children in `tasks`, and every task has an array in `labels`.
    `soft` has a model's probabilities for some tasks: rows × classes, NaN in a row without them.
    `reading` says in words from which files and columns the rows were read. `together` has a number
    per row, if the user has said which rows must share a fold.
    """

    name: str
    ids: list[str]
    texts: list[str]
    tasks: tuple[Task, ...] = ()
    labels: Mapping[str, np.ndarray] = field(default_factory=dict)
    soft: Mapping[str, np.ndarray] = field(default_factory=dict)
    reading: str = ""
    together: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.texts)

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
            together=None if self.together is None else self.together[rows],
        )


def concatenate(parts: Sequence[Dataset], tasks: tuple[Task, ...]) -> Dataset:
    """The rows of datasets that all have these tasks, one after another."""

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
    )


@dataclass(frozen=True, eq=False)
class Corpus:
    """Training rows, and the test sets that came with them.

    A test set lists the tasks that it tests. A blind one has only `ABSENT` labels.
    """

    train: Dataset
    tests: tuple[Dataset, ...] = ()

    def say_what_was_read(self) -> None:
        for role, rows in [("training", self.train), *(("test", test) for test in self.tests)]:
            if rows.reading:
                log.info("Read %s %s rows from %s.", f"{len(rows):,}", role, rows.reading)
