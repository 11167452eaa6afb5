"""Combine one task's members, and score every system on the same rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from affront.data.dataset import ABSENT, Dataset, Task
from affront.data.folds import assign_folds
from affront.data.tasks import HATEVAL_TASKS
from affront.ensemble.decider import Decider, Decisions, HeldOut
from affront.inference.decision_rules import class_shares, match_shares
from affront.metrics.scores import Score, Share, absent_classes, score, share_of
from affront.recipes.plan import ENSEMBLE, MAJORITY, MATCHED
from affront.training.fold_jobs import MemberResult

_COMBINER_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Predictions:
    """One task's predictions for the out-of-fold rows, or for one test set.

    `votes` is rows × members × classes, and so is `alone`, which has each member's scores as an
    ensemble of one. `gold` is `ABSENT` throughout in a blind test. `matched` is the ensemble with
    its thresholds set on these rows, if the recipe asks for it.
    """

    task: Task
    split: Literal["oof", "test"]
    rows: Dataset
    members: list[str]
    votes: np.ndarray
    alone: np.ndarray
    ensemble: Decisions
    matched: Decisions | None = None

    @property
    def gold(self) -> np.ndarray:
        return self.rows.labels[self.task.name]

    @property
    def member_labels(self) -> dict[str, np.ndarray]:
        """Under the ensemble's decision rule, or the ensemble would get the credit for the rule."""
        return dict(zip(self.members, self.alone.argmax(2).T, strict=True))

    @property
    def raw_labels(self) -> dict[str, np.ndarray]:
        """Each member's likeliest class."""
        return dict(zip(self.members, self.votes.argmax(2).T, strict=True))

    @property
    def labels(self) -> dict[str, np.ndarray]:
        """By system. Whatever sets systems side by side takes their answers from here."""
        matched = {MATCHED: self.matched.labels} if self.matched else {}
        return {**self.member_labels, ENSEMBLE: self.ensemble.labels, **matched}


@dataclass(frozen=True, eq=False)
class Result:
    """One line of a run's scores. HatEval's `hs` carries the exact match of its subtask B.

    A member also has a `raw` score, that of its likeliest class.
    """

    system: str
    task: Task
    split: str
    data: str
    score: Score
    exact_match: Share | None = None
    raw: Score | None = None

    @property
    def absent_classes(self) -> list[str]:
        return absent_classes(self.task.classes, self.score.confusion.sum(1))

    def to_json(self) -> dict[str, Any]:
        return {
            "system": self.system,
            "task": self.task.name,
            "split": self.split,
            **_figures(self.score),
            "data": self.data,
            "rows": int(self.score.confusion.sum()),
            "classes": list(self.task.classes),
            "absent_classes": self.absent_classes,
            "confusion": self.score.confusion.tolist(),
            **({"raw": _figures(self.raw)} if self.raw else {}),
            **({"exact_match": vars(self.exact_match)} if self.exact_match else {}),
        }


def _figures(score: Score) -> dict[str, Any]:
    figures = {"macro_f1": score.macro_f1, "low": score.low, "high": score.high}
    return figures | {"predicts_one_class": score.predicts_one_class}


def combine(
    decider: Decider, members: Sequence[MemberResult], train: Dataset, tests: Sequence[Dataset]
) -> list[Predictions]:
    """Fit `decider` on the rows that every member predicted. Its own out-of-fold labels are
    cross-fitted. Returns the out-of-fold predictions, then those of each test set of this task.
    """
    task, names = members[0].task, [result.member.name for result in members]
    shared, votes = shared_votes(members, train)
    rows = train.take(shared)
    gold, folds = rows.labels[task.name], combiner_folds(rows, task)
    tested = {
        test: np.stack([result.tests[place] for result in members], axis=1)
        for place, test in enumerate(tests)
        if task.name in test.labels
    }
    alone, *alone_on_tests = decider.each_alone(votes, gold, folds, list(tested.values()))
    cross_fitted = decider.cross_fit(votes, gold, folds)
    decider.fit(votes, gold)
    decider.held_out_ = HeldOut(cross_fitted.probabilities, gold)
    return [Predictions(task, "oof", rows, names, votes, alone, cross_fitted)] + [
        Predictions(task, "test", test, names, own, own_alone, decider.decide(own))
        for (test, own), own_alone in zip(tested.items(), alone_on_tests, strict=True)
    ]


def with_matched(
    predictions: Sequence[Predictions], train: Dataset, stated: Mapping[str, float]
) -> list[Predictions]:
    """With each test set also decided by the `stated` class shares, or else by those of `train`."""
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


def shared_votes(members: Sequence[MemberResult], train: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """The labelled rows that every member predicted, and the members' votes on them."""
    votes = np.stack([result.out_of_fold for result in members], axis=1)
    labelled = train.labels[members[0].task.name] != ABSENT
    rows = np.flatnonzero(labelled & ~np.isnan(votes).any((1, 2)))
    return rows, votes[rows]


def combiner_folds(rows: Dataset, task: Task) -> np.ndarray:
    """Drawn anew, since an expensive member may have left only one of the shared folds."""
    return assign_folds(rows.labels[task.name], rows.groups, _COMBINER_FOLDS, seed=0)


def score_all(predictions: Sequence[Predictions], train: Dataset) -> list[Result]:
    results = []
    for each in predictions:
        place = (each.split, each.rows.name)
        together = {p.task.name: p for p in predictions if (p.split, p.rows.name) == place}
        for result in score_systems(each, train):
            is_root = each.task == HATEVAL_TASKS[0]
            share = _hateval_match(together, result.system) if is_root else None
            results.append(replace(result, exact_match=share))
    return results


def _hateval_match(by_task: Mapping[str, Predictions], system: str) -> Share | None:
    """HatEval's subtask B: the share of rows on which all three answers are right."""
    if not all(t.name in by_task and system in by_task[t.name].labels for t in HATEVAL_TASKS):
        return None
    root, *children = (by_task[task.name] for task in HATEVAL_TASKS)
    right, hateful = root.labels[system] == root.gold, root.gold == 1
    for child in children:
        # Out of fold, a child task has the hateful rows only, in the same order.
        own = (child.labels[system] == child.gold)[child.gold != ABSENT]
        if len(own) != hateful.sum():
            return None
        right[hateful] &= own
    return share_of(right[root.gold != ABSENT])


def score_systems(predictions: Predictions, train: Dataset) -> list[Result]:
    """The majority baseline, each member, and the ensemble."""
    task, known = predictions.task, predictions.gold != ABSENT
    if not known.any():
        return []
    trained_on = train.labels[task.name]
    majority = np.bincount(trained_on[trained_on != ABSENT]).argmax()
    labels = {MAJORITY: np.full(len(known), majority), **predictions.labels}

    def scored(predicted: np.ndarray) -> Score:
        return score(predictions.gold[known], predicted[known], len(task.classes))

    raw = {member: scored(own) for member, own in predictions.raw_labels.items()}
    place = (task, predictions.split, predictions.rows.name)
    return [Result(name, *place, scored(own), raw=raw.get(name)) for name, own in labels.items()]
