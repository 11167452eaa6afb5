"""Which rows train, stop training and are predicted in each fold. The same for all members."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from affront._base.files import digest
from affront.data.dataset import ABSENT, Dataset, Task
from affront.data.folds import assign_folds, draw_stratified, leaf_labels, set_aside
from affront.experiment.jobs import Rows
from affront.features.texts import Texts


@dataclass(frozen=True, eq=False)
class Part:
    """Some rows, with their labels on every task."""

    texts: Texts
    labels: dict[str, np.ndarray]

    @cached_property
    def digest(self) -> str:
        return digest(list(self.texts))

    def for_tasks(self, tasks: Sequence[Task]) -> Rows:
        return Rows(self.texts, {task.name: self.labels[task.name] for task in tasks})


@dataclass(frozen=True, eq=False)
class Split:
    train: Part
    dev: Part
    held_out: Part


def shared_folds(train: Dataset, n_folds: int, seed: int) -> np.ndarray:
    """From all tasks, chosen or not, so that runs on different tasks share their fits."""
    return assign_folds(leaf_labels(train), train.groups, n_folds, seed)


class Splits:
    """The folds of one dataset over one pool of texts. Extra rows only ever train."""

    def __init__(
        self, train: Dataset, folds: np.ndarray, tests: Sequence[Dataset], extra: Dataset, seed: int
    ) -> None:
        self.train, self.folds, self.seed = train, folds, seed
        self._texts = Texts(text for rows in (train, extra, *tests) for text in rows.texts)
        self._labels = {name: np.r_[own, extra.labels[name]] for name, own in train.labels.items()}
        ends = np.cumsum([len(rows) for rows in (train, extra, *tests)])
        self._extra_rows = np.arange(ends[0], ends[1])
        self.tests = [Part(self._texts.take(slice(*span)), {}) for span in pairwise(ends[1:])]
        self._limit: tuple[Task, int] | None = None
        self._splits: dict[tuple[int, bool], Split] = {}

    def varied(self, folds: np.ndarray, seed: int, limit: tuple[Task, int] | None) -> "Splits":
        """Other folds over the same pool. With `limit`, only so many rows of that task train."""
        other = copy(self)
        other.folds, other.seed, other._limit, other._splits = folds, seed, limit, {}
        return other

    def split(self, fold: int, with_dev: bool) -> Split:
        if (fold, with_dev) not in self._splits:
            rest = np.flatnonzero(self.folds != fold)
            if self._limit:
                labels = self.train.labels[self._limit[0].name]
                rest = rest[labels[rest] != ABSENT]
                rest = rest[draw_stratified(labels[rest], self._limit[1], self.seed)]
            dev = np.zeros(len(rest), dtype=bool)
            if with_dev:
                dev = set_aside(
                    leaf_labels(self.train.take(rest)), self.train.groups[rest], self.seed
                )
            self._splits[fold, with_dev] = Split(
                self._part(np.r_[rest[~dev], self._extra_rows]),
                self._part(rest[dev]),
                # Every row, whatever its labels: which tasks apply to it is a held-out label too.
                Part(self._texts.take(np.flatnonzero(self.folds == fold)), {}),
            )
        return self._splits[fold, with_dev]

    def _part(self, rows: np.ndarray) -> Part:
        return Part(self._texts.take(rows), {name: y[rows] for name, y in self._labels.items()})
