"""The scores of every system, as `scores.json` has them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from affront.data.dataset import ABSENT, Dataset, Task
from affront.data.hierarchy import all_right, families
from affront.data.tasks import by_declared_name, served_class
from affront.metrics.multilabel import micro_and_macro_f1
from affront.metrics.probabilities import auc, cross_entropies, mean_auc, mean_of
from affront.metrics.scores import Estimate, Score, absent_classes, class_f1, score, share_of
from affront.recipes.plan import MAJORITY
from affront.training.evaluation import Predictions

# Figures beside macro-F1, by their keys. One that is None does not apply.
Further = Mapping[str, Estimate | None]


@dataclass(frozen=True, eq=False)
class Result:
    """One line of a run's scores. A hierarchy's first task carries its exact match.

    A member also has a `raw` score, that of its likeliest class.
    """

    system: str
    task: Task
    split: str
    data: str
    score: Score
    further: Further = field(default_factory=dict)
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
            **({"f1_of": self.task.f1_of} if self.task.f1_of else {}),
            **({"label_of": self.task.label_of} if self.task.label_of else {}),
            **_as_json(self.further),
        }


@dataclass(frozen=True, eq=False)
class LabelsResult:
    """The line of a task of several labels. Its macro-F1 is the mean of its labels' F1."""

    system: str
    labels: Sequence[Task]
    split: str
    data: str
    rows: int
    macro_f1: Estimate
    further: Further

    def to_json(self) -> dict[str, Any]:
        place = {"system": self.system, "task": self.labels[0].label_of, "split": self.split}
        figures = dict(zip(("macro_f1", "low", "high"), vars(self.macro_f1).values(), strict=True))
        labels = [task.name for task in self.labels]
        return (
            place
            | figures
            | {"data": self.data, "rows": self.rows, "labels": labels}
            | _as_json(self.further)
        )


def _figures(score: Score) -> dict[str, Any]:
    figures = {"macro_f1": score.macro_f1, "low": score.low, "high": score.high}
    return figures | {"predicts_one_class": score.predicts_one_class}


def _as_json(further: Further) -> dict[str, Any]:
    return {name: vars(figure) for name, figure in further.items() if figure}


def score_all(
    predictions: Sequence[Predictions], train: Dataset
) -> tuple[list[Result], list[LabelsResult]]:
    results, of_labels = [], []
    for each in predictions:
        place = (each.split, each.rows.name)
        there = {p.task: p for p in predictions if (p.split, p.rows.name) == place}
        family = next((own for own in families([*there]) if own[0] == each.task), [])
        for result in _score_systems(each, train):
            match = _exact_match([there[task] for task in family], result.system)
            results.append(replace(result, further={**result.further, "exact_match": match}))
        labels = by_declared_name(train.tasks).get(each.task.label_of or "", [])
        if labels and each.task == labels[-1] and there.keys() >= set(labels):
            of_labels += _score_labels([there[task] for task in labels], train)
    return results, of_labels


def result_of(system: str, task: Task, split: str, rows: Dataset, predicted: np.ndarray) -> Result:
    """Score one system on the rows that have a gold label."""
    known, n_classes = rows.labels[task.name] != ABSENT, len(task.classes)
    pair, groups = (rows.labels[task.name][known], predicted[known]), rows.together_in(known)
    label = served_class(task)
    further = {} if label is None else {"class_f1": class_f1(*pair, n_classes, label, groups)}
    return Result(system, task, split, rows.name, score(*pair, n_classes, groups=groups), further)


def labels_result(
    system: str,
    labels: Sequence[Task],
    split: str,
    rows: Dataset,
    predicted: Sequence[np.ndarray],
    probabilities: Sequence[np.ndarray] = (),
) -> list[LabelsResult]:
    """Score one system on the rows that have all the gold labels, if there are any."""
    gold = np.column_stack([rows.labels[task.name] for task in labels])
    if not (known := (gold != ABSENT).all(1)).any():
        return []
    marks, answers = gold[known] == 1, np.column_stack(predicted)[known] == 1
    groups = rows.together_in(known)
    micro, macro = micro_and_macro_f1(marks, answers, groups)
    further = {
        "micro_f1": micro,
        "auc": mean_auc(marks, np.column_stack(probabilities)[known], groups)
        if probabilities
        else None,
        "exact_match": share_of((marks == answers).all(1), groups),
    }
    return [LabelsResult(system, labels, split, rows.name, len(marks), macro, further)]


def _with_majority(predictions: Predictions, train: Dataset) -> dict[str, np.ndarray]:
    trained_on = train.labels[predictions.task.name]
    majority = np.bincount(trained_on[trained_on != ABSENT]).argmax()
    return {MAJORITY: np.full(len(predictions.rows), majority), **predictions.labels}


def _score_systems(predictions: Predictions, train: Dataset) -> list[Result]:
    """The majority baseline, each member, and the ensemble."""
    task, rows, known = predictions.task, predictions.rows, predictions.gold != ABSENT
    if not known.any():
        return []
    groups = rows.together_in(known)
    raters = predictions.raters

    def against_raters(given: np.ndarray | None) -> Estimate | None:
        if raters is None or given is None:
            return None
        found = mean_of(cross_entropies(raters, given)[known], groups)
        return found and found[0]

    raw = dict(zip(predictions.members, predictions.votes.transpose(1, 0, 2), strict=True))
    results = []
    for name, own in _with_majority(predictions, train).items():
        result, given = (
            result_of(name, task, predictions.split, rows, own),
            predictions.probabilities.get(name),
        )
        further = {
            "auc": None if given is None else auc(predictions.gold[known], given[known], groups),
            "cross_entropy": against_raters(given),
            "raw_cross_entropy": against_raters(raw.get(name)),
        }
        likeliest = None
        if name in raw:
            labels = raw[name][known].argmax(1)
            likeliest = score(predictions.gold[known], labels, len(task.classes), groups=groups)
        results.append(replace(result, further={**result.further, **further}, raw=likeliest))
    return results


def _exact_match(family: Sequence[Predictions], system: str) -> Estimate | None:
    """The share of rows on which all of a hierarchy's answers are right."""
    if len(family) < 2 or not all(system in each.labels for each in family):
        return None
    root, tasks = family[0], [each.task for each in family]
    answers = {p.task.name: p.at(root.places, p.labels[system]) for p in family}
    # Its members may have run on other folds.
    if any(((own == ABSENT) & (root.rows.labels[n] != ABSENT)).any() for n, own in answers.items()):
        return None
    known = root.gold != ABSENT
    return share_of(
        all_right(tasks, root.rows.labels, answers)[known], root.rows.together_in(known)
    )


def _score_labels(labels: Sequence[Predictions], train: Dataset) -> list[LabelsResult]:
    """Score each system that answers all the labels, on the rows that they all have."""
    first, tasks = labels[0], [each.task for each in labels]
    at = np.array([each.at(first.places, np.arange(len(each.rows))) for each in labels])
    shared = np.flatnonzero((at != ABSENT).all(0))
    rows, at = first.rows.take(shared), at[:, shared]
    answers = [_with_majority(each, train) for each in labels]
    results = []
    for system in (name for name in answers[0] if all(name in own for own in answers)):
        predicted = [own[system][places] for own, places in zip(answers, at, strict=True)]
        given = [
            each.probabilities[system][places, 1]
            for each, places in zip(labels, at, strict=True)
            if system in each.probabilities
        ]
        results += labels_result(system, tasks, first.split, rows, predicted, given)
    return results
