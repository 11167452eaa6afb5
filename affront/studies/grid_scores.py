"""The scores of a study's cells, each alone and pooled over the seeds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean, stdev

import numpy as np

from affront.data.dataset import ABSENT, Dataset, Task
from affront.data.tasks import served_class
from affront.ensemble.subsets import choose_subset
from affront.metrics.pooled import pooled_score
from affront.metrics.scores import class_f1, confusion_matrix, macro_f1, score
from affront.studies.grid_cells import Cell, CellWork
from affront.studies.spec import AXES
from affront.studies.tables import Record, Records, absent_column, grouped, score_columns
from affront.training.evaluation import combiner_folds, shared_votes
from affront.training.fold_jobs import collect
from affront.training.store import Store

CONDITIONS = ("data", "task", *AXES)
_FIGURES = ("training_rows", "rows", "macro_f1", "low", "high", "seconds", "absent_classes")
_WITH_OFFSETS = "offsets"


@dataclass(frozen=True, eq=False)
class ScoredCell:
    """`predicted` is `ABSENT` in the rows that the cell did not score. `tested` is by test set."""

    cell: Cell
    row: Record
    predicted: np.ndarray | None = None
    fold_scores: tuple[float, ...] = ()
    tested: dict[Dataset, np.ndarray] = field(default_factory=dict)

    @property
    def task(self) -> Task:
        return self.cell.plan.tasks[0]


def rule_of(cell: Cell, offsets: bool) -> str:
    return _WITH_OFFSETS if cell.is_ensemble or offsets else "likeliest class"


def score_cell(work: CellWork, store: Store, failures: dict[str, str], offsets: bool) -> ScoredCell:
    cell, train, (task,) = work.cell, work.cell.corpus.train, work.cell.plan.tasks
    jobs = [job for fits in work.fits for job in fits.jobs]
    label = cell.label | {"rule": rule_of(cell, offsets)}
    if failed := [failures[job.key] for job in jobs if job.key in failures]:
        return ScoredCell(cell, label | dict.fromkeys(_FIGURES) | {"error": failed[0]})
    members = [r for fits in work.fits for r in collect(fits, work.splits, store) if r.task == task]
    rows, votes = shared_votes(members, train)
    gold, labels = train.labels[task.name][rows], votes[:, 0].argmax(1)
    on_tests = {
        test: np.stack([member.tests[place] for member in members], axis=1)
        for place, test in enumerate(work.splits.test_sets)
        if task.name in test.labels and (test.labels[task.name] != ABSENT).any()
    }
    tested = {test: own[:, 0].argmax(1) for test, own in on_tests.items()}
    if label["rule"] == _WITH_OFFSETS:
        decider = cell.plan.decider(task)
        labels = decider.cross_fit(votes, gold, combiner_folds(train.take(rows), task)).labels
        if on_tests:
            decider.fit(votes, gold)
            tested = {test: decider.decide(own).labels for test, own in on_tests.items()}
    predicted = np.full(len(train), ABSENT)
    predicted[rows] = labels
    folds, n_classes, groups = (
        work.splits.folds.of_rows[rows],
        len(task.classes),
        train.together_in(rows),
    )
    available = [
        (rows.labels[task.name] != ABSENT).sum() for j in jobs for rows in (j.train, j.dev)
    ]
    figures = {
        "training_rows": round(sum(available) / len(jobs)) if jobs else 0,
        "rows": len(rows),
        **score_columns(score(gold, labels, n_classes, groups=groups)),
        "seconds": sum(member.seconds for member in members),
        **absent_column(task.classes, gold),
    }
    if (served := served_class(task)) is not None:
        figures["class_f1"] = class_f1(gold, labels, n_classes, served, groups).value
    by_fold = (macro_f1(gold[folds == f], labels[folds == f], n_classes) for f in np.unique(folds))
    return ScoredCell(cell, label | figures | {"error": None}, predicted, tuple(by_fold), tested)


def summary(scored: list[ScoredCell]) -> Records:
    """The seeds pooled. `sd` is the spread of the folds' scores, and `seed_sd` the seeds'."""
    rows = []
    for conditions, seeds in _alike(scored, CONDITIONS):
        first, by_fold = seeds[0], [value for each in seeds for value in each.fold_scores]
        figures = _pooled(first.task, first.cell.corpus.train, [each.predicted for each in seeds])
        rows.append(
            conditions
            | {key: first.row[key] for key in ("rule", "training_rows")}
            | {"seeds": len(seeds), "folds": len(by_fold)}
            | {key: figures[key] for key in ("macro_f1", "low", "high")}
            | {"sd": _spread(by_fold), "seed_sd": figures["seed_sd"]}
        )
    return rows


def test_scores(scored: list[ScoredCell]) -> Records:
    """`chosen` marks the best on the held-out rows, for each data, task and size."""
    rows = [
        conditions
        | {"rule": seeds[0].row["rule"], "seeds": len(seeds), "held_out": _mean_score(seeds)}
        | {"test": test.name, "rows": int((test.labels[seeds[0].task.name] != ABSENT).sum())}
        | _pooled(seeds[0].task, test, [each.tested[test] for each in seeds])
        for conditions, seeds in _alike(scored, CONDITIONS)
        for test in seeds[0].tested
    ]
    for rivals in grouped(rows, ["data", "task", "size", "test"]).values():
        best = max(rivals, key=lambda row: row["held_out"])
        for row in rivals:
            row["chosen"] = row is best
    return rows


def best_settings(scored: list[ScoredCell]) -> Records:
    """Each fold of the scored rows is answered by the setting that is best on the other folds."""
    rows = []
    for conditions, own in _alike(scored, [key for key in CONDITIONS if key != "settings"]):
        tried = {label["settings"]: seeds for label, seeds in _alike(own, ["settings"])}
        if len(tried) > 1:
            best = max(tried, key=lambda name: _mean_score(tried[name]))
            earned = [_cross_fitted_choice(rivals) for _, rivals in _alike(own, ["seed"])]
            rows.append(
                conditions
                | {"settings": best, "tried": len(tried), "seeds": len(earned)}
                | _pooled(own[0].task, own[0].cell.corpus.train, earned)
                | {"when_chosen": _mean_score(tried[best])}
            )
    return rows


def _cross_fitted_choice(rivals: list[ScoredCell]) -> np.ndarray:
    task, train = rivals[0].task, rivals[0].cell.corpus.train
    answers = np.array([each.predicted for each in rivals])
    rows = np.flatnonzero((answers != ABSENT).all(0))
    gold, folds = train.labels[task.name][rows], combiner_folds(train.take(rows), task)
    masks = [folds == fold for fold in range(folds.max() + 1)]
    confusions = [
        [confusion_matrix(gold[held], own[held], len(task.classes)) for held in masks]
        for own in answers[:, rows]
    ]
    _, by_fold = choose_subset(np.array(confusions), np.arange(len(rivals)))
    predicted = np.full(len(train), ABSENT)
    predicted[rows] = answers[by_fold[folds], rows]
    return predicted


def _alike(
    scored: list[ScoredCell], columns: Sequence[str]
) -> list[tuple[Record, list[ScoredCell]]]:
    """The cells that did not fail, by their values in `columns`."""
    rows = [each.row | {"scored": each} for each in scored if each.fold_scores]
    return [
        (dict(zip(columns, values, strict=True)), [row["scored"] for row in own])
        for values, own in grouped(rows, columns).items()
    ]


def _mean_score(seeds: list[ScoredCell]) -> float:
    return fmean(each.row["macro_f1"] for each in seeds)


def _pooled(task: Task, rows: Dataset, by_seed: Sequence[np.ndarray | None]) -> Record:
    """The mean macro-F1 of the seeds' answers, with its interval and their spread."""
    gold, n_classes = rows.labels[task.name], len(task.classes)
    answers = np.where(gold == ABSENT, ABSENT, np.array(by_seed))
    each = [macro_f1(gold[own >= 0], own[own >= 0], n_classes) for own in answers]
    if len(answers) > 1:
        found = pooled_score(gold, answers, n_classes, rows.together)
        figures = dict(zip(("macro_f1", "low", "high"), found, strict=True))
    else:
        known = answers[0] >= 0
        groups = rows.together_in(known)
        figures = score_columns(score(gold[known], answers[0, known], n_classes, groups=groups))
    return figures | {"seed_sd": _spread(each)}


def _spread(values: list[float]) -> float | None:
    return stdev(values) if len(values) > 1 else None
