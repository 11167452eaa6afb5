"""Tasks, labelled rows and corpora: the types that every later layer works on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from affront.data.duplicates import duplicate_groups

# The label of a row to which a task does not apply, or whose gold label is not known.
ABSENT = -1


@dataclass(frozen=True)
class Task:
    """A name and its classes. With `parent=("a", "OFF")` it applies where `a` is `OFF`."""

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
    """

    name: str
    ids: list[str]
    texts: list[str]
    tasks: tuple[Task, ...] = ()
    labels: Mapping[str, np.ndarray] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def groups(self) -> np.ndarray:
        """A number per row, which duplicates share."""
        return duplicate_groups(self.texts)

    def take(self, rows: np.ndarray) -> "Dataset":
        """The rows at these positions."""
        return Dataset(
            self.name,
            [self.ids[row] for row in rows],
            [self.texts[row] for row in rows],
            self.tasks,
            {name: labels[rows] for name, labels in self.labels.items()},
        )


@dataclass(frozen=True, eq=False)
class Corpus:
    """Training rows, and the test sets that came with them.

    A test set lists the tasks that it tests. A blind one has only `ABSENT` labels.
    """

    train: Dataset
    tests: tuple[Dataset, ...] = ()
