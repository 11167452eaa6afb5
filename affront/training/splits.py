"""Which rows train, stop training and are predicted in each fold. The same for all members."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise, product
from typing import Any

import numpy as np

from affront._base.errors import AffrontError
from affront._base.files import digest
from affront.data.dataset import ABSENT, Corpus, Dataset, Task, concatenate
from affront.data.folds import (
    assign_folds,
    check_class_sizes,
    check_development_set,
    development_rows,
    leaf_labels,
    rarest_classes,
    set_aside,
)
from affront.data.keywords import keyword_folds, keyword_table
from affront.data.overlap import in_groups
from affront.features.texts import Texts, without_contexts
from affront.recipes.recipe import Recipe


@dataclass(frozen=True, eq=False)
class Part:
    """Some rows, with their labels."""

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

    def for_tasks(self, tasks: Sequence[Task]) -> "Part":
        labels = {task.name: self.labels[task.name] for task in tasks}
        return Part(self.texts, labels, {n: soft for n, soft in self.soft.items() if n in labels})


@dataclass(frozen=True, eq=False)
class Split:
    train: Part
    dev: Part
    held_out: Part


@dataclass(frozen=True, eq=False)
class Folds:
    """The fold of each row, or -1 for one that is never held out.

    `barred`, rows × folds, marks those on which a fold does not train although it does not hold
    them out, such as the rows with its `keywords`. `groups` names, for each fold, the groups on
    which it is scored.
    """

    of_rows: np.ndarray
    barred: np.ndarray | None = None
    keywords: Sequence[Sequence[str]] = ()
    groups: Sequence[Sequence[str]] = ()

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

    def allowed(self, rows: Dataset, fold: int) -> np.ndarray:
        """The positions of those rows from elsewhere that may teach this fold."""
        barred = in_groups(rows, self.groups[fold] if self.groups else ())
        if self.keywords:
            barred |= keyword_table(rows.texts, self.keywords[fold]).any(1)
        return np.flatnonzero(~barred)


def shared_folds(train: Dataset, recipe: Recipe, tests: Sequence[Dataset] = ()) -> Folds:
    """The run's folds. All tasks shape them, so that runs on different tasks share their fits."""
    folds = _assigned(train, recipe)
    tested = {name for test in tests if test.has_labels for name in test.named_groups}
    return with_groups(folds, train, folds.of_rows.max() + 1, tested)


def with_groups(folds: Folds, train: Dataset, n_folds: int, others: Iterable[str]) -> Folds:
    """Note for each fold the groups that it holds out, and `others`."""
    held_out = (train.take(np.flatnonzero(folds.of_rows == fold)) for fold in range(n_folds))
    return replace(folds, groups=[sorted({*rows.named_groups, *others}) for rows in held_out])


def _assigned(train: Dataset, recipe: Recipe) -> Folds:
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
    """The folds of one corpus over one pool of texts. Extra rows only ever train.

    The `withheld` tests lie outside the pool, so that nothing is computed for them.
    """

    def __init__(self, corpus: Corpus, folds: Folds, extra: Dataset, seed: int) -> None:
        train = corpus.train
        self.train, self.test_sets, self.folds, self.seed = train, corpus.tests, folds, seed
        parts = (train, extra, *corpus.tests)
        self._texts = _pool(parts, train)
        self.extra, self._rows = extra, concatenate([train, extra], train.tasks)
        ends = np.cumsum([len(rows) for rows in parts])
        self.tests = [Part(self._texts.take(slice(*span)), {}) for span in pairwise(ends[1:])]
        self.withheld = [Part(_pool([test], train), {}) for test in corpus.withheld]
        self._splits: dict[tuple[int, bool], Split] = {}

    def varied(self, folds: Folds, seed: int) -> "Splits":
        """Other folds over the same pool."""
        other = copy(self)
        other.folds, other.seed, other._splits = folds, seed, {}
        return other

    def also_tested_on(self, rows: np.ndarray) -> "Splits":
        """The same, with these of the training rows as a first test. No fold may train on them."""
        other = copy(self)
        other.test_sets = (replace(self.train.take(rows), name="held-out rows"), *self.test_sets)
        other.tests = [Part(self._texts.take(rows), {}), *self.tests]
        return other

    def split(self, fold: int, with_dev: bool) -> Split:
        if (fold, with_dev) not in self._splits:
            rest = self.folds.training_rows(fold)
            dev = np.zeros(len(rest), dtype=bool)
            if with_dev:
                strata = rarest_classes(self.train.take(rest))
                dev = set_aside(strata, self.train.groups[rest], self.seed)
            extra = len(self.train) + self.folds.allowed(self.extra, fold)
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


def _pool(parts: Sequence[Dataset], train: Dataset) -> Texts:
    contexts = (each for rows in parts for each in rows.contexts or [""] * len(rows))
    texts = (text for rows in parts for text in rows.texts)
    return Texts(texts, None if train.contexts is None else contexts)
