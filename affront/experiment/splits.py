"""Which rows train, stop training and are predicted in each fold. The same for all members."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from affront._base.files import digest
from affront.data.dataset import Dataset, Task
from affront.data.folds import leaf_labels, set_aside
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
        self._splits: dict[tuple[int, bool], Split] = {}

    def split(self, fold: int, with_dev: bool) -> Split:
        if (fold, with_dev) not in self._splits:
            rest = np.flatnonzero(self.folds != fold)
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
