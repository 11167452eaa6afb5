"""Combine one task's members, and score every system on the same rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from affront.data.dataset import ABSENT, Dataset, Task
from affront.data.folds import assign_folds
from affront.data.tasks import HATEVAL_TASKS
from affront.ensemble.decider import Decider, Decisions, HeldOut
from affront.experiment.plan import ENSEMBLE, MAJORITY, MATCHED
from affront.experiment.runner import MemberResult
from affront.metrics.scores import Score, Share, score, share_of

_COMBINER_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Predictions:
    """One task's predictions for the out-of-fold rows, or for one test set.

    `votes` is rows × members × classes. `gold` is `ABSENT` throughout in a blind test.
    `matched` is the ensemble with its thresholds set on these rows, if the recipe asks for it.
    """

    task: Task
    split: Literal["oof", "test"]
    rows: Dataset
    members: list[str]
    votes: np.ndarray
    ensemble: Decisions
    matched: Decisions | None = None

    @property
    def gold(self) -> np.ndarray:
        return self.rows.labels[self.task.name]

    @property
    def labels(self) -> dict[str, np.ndarray]:
        """By system: each member's likeliest class, and the ensemble's decisions."""
        members = dict(zip(self.members, self.votes.argmax(2).T, strict=True))
        matched = {MATCHED: self.matched.labels} if self.matched else {}
        return {**members, ENSEMBLE: self.ensemble.labels, **matched}


@dataclass(frozen=True, eq=False)
class Result:
    """One line of a run's scores. HatEval's `hs` carries the exact match of its subtask B."""

    system: str
    task: Task
    split: str
    data: str
    score: Score
    exact_match: Share | None = None

    @property
    def predicts_one_class(self) -> bool:
        return np.count_nonzero(self.score.confusion.sum(0)) == 1

    def to_json(self) -> dict[str, Any]:
        return {
            "system": self.system,
            "task": self.task.name,
            "split": self.split,
            "macro_f1": self.score.macro_f1,
            "low": self.score.low,
            "high": self.score.high,
            "data": self.data,
            "rows": int(self.score.confusion.sum()),
            "predicts_one_class": bool(self.predicts_one_class),
            "classes": list(self.task.classes),
            "confusion": self.score.confusion.tolist(),
            **({"exact_match": vars(self.exact_match)} if self.exact_match else {}),
        }


def combine(
    decider: Decider, members: Sequence[MemberResult], train: Dataset, tests: Sequence[Dataset]
) -> list[Predictions]:
    """Fit `decider` on the rows that every member predicted. Its own out-of-fold labels are
    cross-fitted. Returns the out-of-fold predictions, then those of each test set of this task.
    """
    task, names = members[0].task, [result.member.name for result in members]
    shared, votes = shared_votes(members, train)
    rows = train.take(shared)
    gold = rows.labels[task.name]
    cross_fitted = decider.cross_fit(votes, gold, combiner_folds(rows, task))
    predictions = [Predictions(task, "oof", rows, names, votes, cross_fitted)]
    decider.fit(votes, gold)
    decider.held_out_ = HeldOut(cross_fitted.probabilities, gold)
    for place, test in enumerate(tests):
        if task.name in test.labels:
            votes = np.stack([result.tests[place] for result in members], axis=1)
            predictions.append(Predictions(task, "test", test, names, votes, decider.decide(votes)))
    return predictions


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
    """The majority baseline, each member by its likeliest class, and the ensemble."""
    task, known = predictions.task, predictions.gold != ABSENT
    if not known.any():
        return []
    trained_on = train.labels[task.name]
    majority = np.bincount(trained_on[trained_on != ABSENT]).argmax()
    labels = {MAJORITY: np.full(len(known), majority), **predictions.labels}
    return [
        Result(
            system,
            task,
            predictions.split,
            predictions.rows.name,
            score(predictions.gold[known], predicted[known], len(task.classes)),
        )
        for system, predicted in labels.items()
    ]
