"""Which rows train, stop training and are predicted in each fold. The same for all members."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise, product
from typing import Any

import numpy as np

from affront._base.errors import AffrontError
from affront._base.files import digest
from affront.data.dataset import ABSENT, Dataset, Task, concatenate, joined_contexts
from affront.data.folds import (
    assign_folds,
    check_class_sizes,
    check_development_set,
    development_rows,
    draw_stratified,
    leaf_labels,
    rarest_classes,
    set_aside,
)
from affront.data.keywords import keyword_folds, keyword_table
from affront.features.texts import Texts, without_contexts
from affront.recipes.recipe import Recipe
from affront.training.jobs import JobRows


@dataclass(frozen=True, eq=False)
class Part:
    """Some rows, with their labels on every task."""

    texts: Texts
    labels: Mapping[str, np.ndarray]
    soft: Mapping[str, np.ndarray] = field(default_factory=dict)

    @cached_property
    def digest(self) -> str:
        texts, contexts = list(self.texts), self.texts.contexts
        return digest(texts if contexts is None else [texts, list(contexts)])

    @cached_property
    def _without_contexts(self) -> "Part":
        return replace(self, texts=without_contexts(self.texts))

    def as_read(self, with_context: bool, with_soft: bool = True) -> "Part":
        """Drop what a member does not read, so that it stays out of the member's key."""
        part = self if with_context or self.texts.contexts is None else self._without_contexts
        return part if with_soft else replace(part, soft={})

    def for_tasks(self, tasks: Sequence[Task]) -> JobRows:
        labels = {task.name: self.labels[task.name] for task in tasks}
        return JobRows(
            self.texts, labels, {n: soft for n, soft in self.soft.items() if n in labels}
        )


@dataclass(frozen=True, eq=False)
class Split:
    train: Part
    dev: Part
    held_out: Part


@dataclass(frozen=True, eq=False)
class Folds:
    """The fold of each row, or -1 for one that is never held out.

    `barred`, rows × folds, marks those that hold a fold's `keywords`.
    """

    of_rows: np.ndarray
    barred: np.ndarray | None = None
    keywords: Sequence[Sequence[str]] = ()

    def training_rows(self, fold: int) -> np.ndarray:
        others = self.of_rows != fold
        return np.flatnonzero(others if self.barred is None else others & ~self.barred[:, fold])

    def table(self, ids: Sequence[str]) -> list[dict[str, Any]]:
        """A row for each id, with the folds counted from 1."""
        rows: list[dict[str, Any]] = [
            {"id": id_, "fold": fold + 1 or None}
            for id_, fold in zip(ids, self.of_rows.tolist(), strict=True)
        ]
        if self.barred is not None:
            for row, barred in zip(rows, self.barred, strict=True):
                row["barred_from"] = " ".join(map(str, np.flatnonzero(barred) + 1))
        return rows

    def allowed(self, texts: Sequence[str], fold: int) -> np.ndarray:
        """The positions of those texts from elsewhere that may teach this fold."""
        if not self.keywords:
            return np.arange(len(texts))
        return np.flatnonzero(~keyword_table(texts, self.keywords[fold]).any(1))


def shared_folds(train: Dataset, recipe: Recipe) -> Folds:
    """The run's folds. All tasks shape them, so that runs on different tasks share their fits."""
    if recipe.hold_out == "rows":
        return Folds(assign_folds(leaf_labels(train), train.groups, recipe.folds, recipe.seed))
    if recipe.hold_out == "dev":
        return Folds(np.where(development_rows(train), 0, -1))
    of_rows, keywords = keyword_folds(train, recipe.folds, recipe.seed)
    barred = np.column_stack([keyword_table(train.texts, own).any(1) for own in keywords])
    folds = Folds(of_rows, barred, keywords)
    for fold, task in product(range(recipe.folds), train.tasks):
        labels = train.labels[task.name]
        if lost := set(labels) - set(labels[folds.training_rows(fold)]) - {ABSENT}:
            raise AffrontError(
                f"With its keywords held out, a fold has no row of {task.classes[min(lost)]!r} "
                "left to train on. Hold out rows instead."
            )
    return folds


def check_sizes(train: Dataset, tasks: Sequence[Task], recipe: Recipe) -> None:
    """Refuse data in which some fold would have to do without a class."""
    train = replace(train, tasks=tuple(tasks))
    if recipe.hold_out == "dev":
        check_development_set(train)
    else:
        check_class_sizes(train, recipe.folds)


class Splits:
    """The folds of one dataset over one pool of texts. Extra rows only ever train."""

    def __init__(
        self, train: Dataset, folds: Folds, tests: Sequence[Dataset], extra: Dataset, seed: int
    ) -> None:
        self.train, self.test_sets, self.folds, self.seed = train, tests, folds, seed
        parts = (train, extra, *tests)
        contexts = None if train.contexts is None else joined_contexts(parts)
        self._texts = Texts((text for rows in parts for text in rows.texts), contexts)
        self._rows = concatenate([train, extra], train.tasks)
        ends = np.cumsum([len(rows) for rows in parts])
        self._extra_texts = extra.texts
        self.tests = [Part(self._texts.take(slice(*span)), {}) for span in pairwise(ends[1:])]
        self._limit: tuple[Task, int] | None = None
        self._splits: dict[tuple[int, bool], Split] = {}

    def varied(self, folds: Folds, seed: int, limit: tuple[Task, int] | None) -> "Splits":
        """Other folds over the same pool. With `limit`, only so many rows of that task train."""
        other = copy(self)
        other.folds, other.seed, other._limit, other._splits = folds, seed, limit, {}
        return other

    def split(self, fold: int, with_dev: bool) -> Split:
        if (fold, with_dev) not in self._splits:
            rest = self.folds.training_rows(fold)
            if self._limit:
                labels = self.train.labels[self._limit[0].name]
                rest = rest[labels[rest] != ABSENT]
                rest = rest[draw_stratified(labels[rest], self._limit[1], self.seed)]
            dev = np.zeros(len(rest), dtype=bool)
            if with_dev:
                strata = rarest_classes(self.train.take(rest))
                dev = set_aside(strata, self.train.groups[rest], self.seed)
            extra = len(self.train) + self.folds.allowed(self._extra_texts, fold)
            self._splits[fold, with_dev] = Split(
                self._part(np.r_[rest[~dev], extra]),
                self._part(rest[dev]),
                # Every row, whatever its labels: which tasks apply to it is a held-out label too.
                Part(self._texts.take(np.flatnonzero(self.folds.of_rows == fold)), {}),
            )
        return self._splits[fold, with_dev]

    def _part(self, rows: np.ndarray) -> Part:
        taken = self._rows.take(rows)
        return Part(self._texts.take(rows), taken.labels, taken.soft)
