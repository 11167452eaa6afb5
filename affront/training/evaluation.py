"""Combine one task's members, so that every system answers the same rows by the same rule."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from affront.data.dataset import ABSENT, Dataset, Task
from affront.data.folds import assign_folds
from affront.data.hierarchy import allowed_classes, coarser
from affront.ensemble.decider import Decider, Decisions
from affront.inference.flagging import class_shares, match_shares
from affront.recipes.plan import ENSEMBLE, MATCHED, Plan
from affront.training.fold_jobs import MemberResult
from affront.training.in_sample import require_out_of_fold

_COMBINER_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Predictions:
    """One task's predictions for the out-of-fold rows, or for one test set.

    `votes` is rows × members × classes, and so is `alone`, which has each member's scores as an
    ensemble of one. `gold` is `ABSENT` throughout in a blind test. `matched` is the ensemble with
    its thresholds set on these rows, if the recipe asks for it.

    `calibrated` has the members' probabilities as ensembles of one. `allowed` marks the classes
    that the ensemble's answer to a coarser task leaves. Out of fold, `places` are the rows'
    positions among the training rows. `raw` has the combiner's labels under the papers' rule.
    """

    task: Task
    split: Literal["oof", "test"]
    rows: Dataset
    members: list[str]
    votes: np.ndarray
    alone: np.ndarray
    ensemble: Decisions
    matched: Decisions | None = None
    calibrated: np.ndarray | None = None
    allowed: np.ndarray | None = None
    places: np.ndarray | None = None
    raw: np.ndarray | None = None

    @property
    def gold(self) -> np.ndarray:
        return self.rows.labels[self.task.name]

    @property
    def raters(self) -> np.ndarray | None:
        return self.rows.soft.get(self.task.name) if self.task.rated else None

    @property
    def member_labels(self) -> dict[str, np.ndarray]:
        """Each member's labels under the ensemble's rule, so that the rule favours neither."""
        return dict(zip(self.members, self.alone.argmax(2).T, strict=False))

    @property
    def raw_labels(self) -> dict[str, np.ndarray]:
        """Each member's likeliest class."""
        return dict(zip(self.members, self.votes.argmax(2).T, strict=True))

    @property
    def labels(self) -> dict[str, np.ndarray]:
        """Each system's labels. Every comparison of systems takes their answers from here."""
        matched = {MATCHED: self.matched.labels} if self.matched else {}
        return {**self.member_labels, ENSEMBLE: self.ensemble.labels, **matched}

    @property
    def probabilities(self) -> dict[str, np.ndarray]:
        """Each system's probabilities. A run of an earlier format has only its ensemble's."""
        members = () if self.calibrated is None else self.calibrated.transpose(1, 0, 2)
        return dict(zip(self.members, members, strict=False)) | {
            ENSEMBLE: self.ensemble.probabilities
        }

    def at(self, places: np.ndarray | None, values: np.ndarray) -> np.ndarray:
        """Look up its rows' `values` at other `places`, with `ABSENT` where it has no row."""
        if places is None or self.places is None:
            return values
        found = np.searchsorted(self.places, places).clip(max=len(values) - 1)
        return np.where(self.places[found] == places, values[found], ABSENT)


def decide_tasks(
    plan: Plan,
    members: Sequence[MemberResult],
    train: Dataset,
    tests: Sequence[Dataset],
    each_alone: bool = True,
) -> tuple[list[Predictions], dict[str, Decider]]:
    """From the members' votes to every task's predictions, and its fitted decider.

    Every score of a run or of a study comes from here. Without `each_alone`, only the ensemble is
    decided.
    """
    deciders = {task.name: plan.decider(task) for task in plan.tasks}
    predictions: list[Predictions] = []
    for task in plan.tasks:
        own = [result for result in members if result.task == task]
        require_out_of_fold(own, train, tests)
        predictions += _combine(deciders[task.name], own, train, tests, predictions, each_alone)
    if plan.recipe.match_shares or plan.recipe.shares:
        predictions = with_matched(predictions, train, plan.recipe.shares)
    return predictions, deciders


def _combine(
    decider: Decider,
    members: Sequence[MemberResult],
    train: Dataset,
    tests: Sequence[Dataset],
    earlier: Sequence[Predictions],
    each_alone: bool,
) -> list[Predictions]:
    """Fit `decider` on the rows that every member predicted. Its own out-of-fold labels are
    cross-fitted. Returns the out-of-fold predictions, then those of each test set of this task.

    Each system keeps to its own answer to a coarser task among `earlier`, or to the ensemble's.
    """
    task, names = members[0].task, [result.member.name for result in members]
    shared, held_out = _shared_votes(members, train)
    tested = [place for place, test in enumerate(tests) if task.name in test.labels]
    datasets = [train.take(shared), *(tests[place] for place in tested)]
    votes = [held_out, *(np.stack([each.tests[place] for each in members], 1) for place in tested)]
    places = [shared, *[None] * len(tested)]

    def allowed_to(system: str) -> list[np.ndarray | None]:
        return [_allowed(task, system, *own, earlier) for own in zip(datasets, places, strict=True)]

    gold, folds = datasets[0].labels[task.name], combiner_folds(datasets[0], task)
    raters = datasets[0].soft.get(task.name) if task.rated else None
    allowed = allowed_to(ENSEMBLE)
    together = decider.answer(votes, gold, folds, allowed, raters)
    alone = [
        decider.twin().answer([v[:, [n]] for v in votes], gold, folds, allowed_to(name), raters)
        for n, name in enumerate(names if each_alone else ())
    ]
    return [
        Predictions(
            task,
            "test" if n else "oof",
            rows,
            names,
            votes[n],
            _by_member([own[n].scores for own in alone]),
            Decisions(together[n].probabilities, together[n].labels),
            calibrated=_by_member([own[n].probabilities for own in alone]),
            allowed=allowed[n],
            places=places[n],
            raw=together[n].raw,
        )
        for n, rows in enumerate(datasets)
    ]


def _by_member(arrays: list[np.ndarray]) -> np.ndarray:
    return np.stack(arrays, axis=1) if arrays else np.empty((0, 0, 1))


def _allowed(
    task: Task,
    system: str,
    rows: Dataset,
    places: np.ndarray | None,
    earlier: Sequence[Predictions],
) -> np.ndarray | None:
    for each in earlier:
        is_there = each.rows is rows if places is None else each.split == "oof"
        if is_there and coarser(task, [each.task]):
            labels = each.at(places, each.labels.get(system, each.ensemble.labels))
            return allowed_classes(task, [each.task], {each.task.name: labels})
    return None


def with_matched(
    predictions: Sequence[Predictions], train: Dataset, stated: Mapping[str, float]
) -> list[Predictions]:
    """Also decide each test set by the `stated` class shares, or else by those of `train`."""
    tasks = [each.task for each in predictions if each.split == "oof"]
    shares, matched = class_shares(tasks, train, stated), {}
    tested = [each for each in predictions if each.split == "test"]
    for name in dict.fromkeys(each.rows.name for each in tested):
        decided = {each.task.name: each.ensemble for each in tested if each.rows.name == name}
        matched["test", name] = match_shares(tasks, decided, shares)
    return [
        replace(p, matched=matched.get((p.split, p.rows.name), {}).get(p.task.name))
        for p in predictions
    ]


def _shared_votes(members: Sequence[MemberResult], train: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """The labelled rows that every member predicted, and the members' votes on them."""
    votes = np.stack([result.out_of_fold for result in members], axis=1)
    labelled = train.labels[members[0].task.name] != ABSENT
    rows = np.flatnonzero(labelled & ~np.isnan(votes).any((1, 2)))
    return rows, votes[rows]


def combiner_folds(rows: Dataset, task: Task) -> np.ndarray:
    """Folds for cross-fitting the combiner. A dear member may have run on only one shared fold."""
    if not len(rows):
        return np.empty(0, np.intp)
    return assign_folds(rows.labels[task.name], rows.groups, _COMBINER_FOLDS, seed=0)
