"""Combine one task's members, and score every system on the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from affront.data.dataset import ABSENT, Dataset, Task
from affront.data.folds import assign_folds
from affront.ensemble.decider import Decider, Decisions
from affront.experiment.plan import ENSEMBLE, MAJORITY
from affront.experiment.runner import MemberResult
from affront.metrics.scores import Score, score

_COMBINER_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Predictions:
    """One task's predictions for the out-of-fold rows, or for one test set.

    `votes` is rows × members × classes. `gold` is `ABSENT` throughout in a blind test.
    """

    task: Task
    split: Literal["oof", "test"]
    rows: Dataset
    members: list[str]
    votes: np.ndarray
    ensemble: Decisions

    @property
    def gold(self) -> np.ndarray:
        return self.rows.labels[self.task.name]


@dataclass(frozen=True, eq=False)
class Result:
    """One line of a run's scores."""

    system: str
    task: Task
    split: str
    data: str
    score: Score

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


def score_systems(predictions: Predictions, train: Dataset) -> list[Result]:
    """The majority baseline, each member by its likeliest class, and the ensemble."""
    task, known = predictions.task, predictions.gold != ABSENT
    if not known.any():
        return []
    trained_on = train.labels[task.name]
    majority = np.bincount(trained_on[trained_on != ABSENT]).argmax()
    labels = {
        MAJORITY: np.full(len(known), majority),
        **dict(zip(predictions.members, predictions.votes.argmax(2).T, strict=True)),
        ENSEMBLE: predictions.ensemble.labels,
    }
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
