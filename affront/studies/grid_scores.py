"""The scores of a study's cells, each alone and pooled over the seeds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from statistics import fmean, stdev

import numpy as np

from affront.data.dataset import ABSENT, Dataset, Task
from affront.data.tasks import served_class
from affront.ensemble.subsets import choose_subset
from affront.metrics.scores import confusion_matrix
from affront.store.entries import Store
from affront.studies.grid_cells import Cell
from affront.studies.grid_work import CellAnswers, CellWork, answers_of
from affront.studies.spec import AXES
from affront.studies.tables import (
    Record,
    Records,
    absent_column,
    deciding_score,
    f1_columns,
    grouped,
    mean_f1,
    measure_column,
)
from affront.training.costs import shared_seconds
from affront.training.evaluation import combiner_folds

CONDITIONS = ("data", "task", *AXES)
AS_IN_A_RUN, PAPERS_RULE = "offsets", "likeliest class"
_FIGURES = ("training_rows", "rows", "macro_f1", "low", "high", "raw", "seconds", "absent_classes")
_NO_ANSWERS = CellAnswers(np.empty(0), np.empty(0))


@dataclass(frozen=True, eq=False)
class ScoredCell:
    """`answers` are for the training rows, and `tested` is by test set."""

    cell: Cell
    row: Record
    answers: CellAnswers = _NO_ANSWERS
    fold_scores: tuple[float, ...] = ()
    tested: dict[Dataset, CellAnswers] = field(default_factory=dict)


def score_cell(work: CellWork, store: Store, failures: dict[str, str], offsets: bool) -> ScoredCell:
    cell, task, train = work.cell, work.cell.task, work.cell.bench.corpus.train
    label = cell.label | {"rule": AS_IN_A_RUN if offsets else PAPERS_RULE}
    if failed := [failures[job.key] for job in work.jobs if job.key in failures]:
        return ScoredCell(cell, label | dict.fromkeys(_FIGURES) | {"error": failed[0]})
    members = [run.experiment.members(store) for run in work.runs]
    answers, tested = answers_of(work, members, offsets)
    gold, scored = train.labels[task.name], answers.labels[0] != ABSENT
    own = [member for of_run in members for member in of_run if member.task == task]
    seconds = sum(each.seconds for each in own) + shared_seconds(each.passes for each in own)
    figures = {
        "training_rows": _training_rows(work),
        "rows": int(scored.sum()),
        **_figures(task, train, [answers]),
        "seconds": None if math.isnan(seconds) else seconds,
        **absent_column(task.classes, gold[scored]),
    }
    folds = work.folds.of_rows
    by_fold = tuple(
        mean_f1(task, gold[folds == fold], answers.labels[:, folds == fold], served_class(task))
        for fold in np.unique(folds[scored])
    )
    return ScoredCell(cell, label | figures | {"error": None}, answers, by_fold, tested)


def _training_rows(work: CellWork) -> int:
    """The mean number of labels that answer a fold, extra rows included."""
    name, counts = work.cell.task.name, []
    for run in work.runs:
        splits = run.experiment.splits
        # A File member has no jobs, and so no training rows.
        folds = (range(len(fits.jobs)) for fits in run.experiment.fits)
        for fold in chain.from_iterable(folds):
            own = splits.folds.training_rows(fold) if run.held_out is None else run.known
            extra = splits.extra.labels[name][splits.folds.allowed(splits.extra, fold)]
            counts.append(np.count_nonzero(np.r_[splits.train.labels[name][own], extra] != ABSENT))
    return round(fmean(counts)) if counts else 0


def summary(scored: list[ScoredCell]) -> Records:
    """The seeds pooled. `sd` is the spread of the folds' scores, and `seed_sd` the seeds'."""
    rows = []
    for conditions, seeds in alike(scored, CONDITIONS):
        first, by_fold = seeds[0], [value for each in seeds for value in each.fold_scores]
        task, train = first.cell.task, first.cell.bench.corpus.train
        rows.append(
            conditions
            | {key: first.row[key] for key in ("rule", "training_rows")}
            | {"seeds": len(seeds), "folds": len(by_fold)}
            | _figures(task, train, [each.answers for each in seeds])
            | {"sd": _spread(by_fold)}
            | {"seed_sd": _spread([deciding_score(each.row) for each in seeds])}
        )
    return rows


def test_scores(scored: list[ScoredCell]) -> Records:
    """`chosen` marks the best on the held-out rows, for each data, task and size."""
    rows = []
    for conditions, seeds in alike(scored, CONDITIONS):
        task = seeds[0].cell.task
        for test in seeds[0].tested:
            gold, answers = test.labels[task.name], [each.tested[test] for each in seeds]
            by_seed = [mean_f1(task, gold, own.labels, served_class(task)) for own in answers]
            rows.append(
                conditions
                | {"rule": seeds[0].row["rule"], "seeds": len(seeds)}
                | {"held_out": _mean_score(seeds), "test": test.name}
                | {"rows": int((gold != ABSENT).sum())}
                | _figures(task, test, answers)
                | _with_matched_shares(task, gold, answers)
                | {"seed_sd": _spread(by_seed)}
            )
    for rivals in grouped(rows, ["data", "task", "size", "test"]).values():
        best = max(rivals, key=lambda row: row["held_out"])
        for row in rivals:
            row["chosen"] = row is best
    return rows


def best_settings(scored: list[ScoredCell]) -> Records:
    """Each fold of the scored rows is answered by the setting that is best on the other folds."""
    rows = []
    for conditions, own in alike(scored, [key for key in CONDITIONS if key != "settings"]):
        tried = {label["settings"]: seeds for label, seeds in alike(own, ["settings"])}
        if len(tried) > 1:
            best = max(tried, key=lambda name: _mean_score(tried[name]))
            earned = [_cross_fitted_choice(rivals) for _, rivals in alike(own, ["seed"])]
            task, train = own[0].cell.task, own[0].cell.bench.corpus.train
            gold, served = train.labels[task.name], served_class(task)
            rows.append(
                conditions
                | {"settings": best, "rule": own[0].row["rule"]}
                | {"tried": len(tried), "seeds": len(earned)}
                | _figures(task, train, earned)
                | {"seed_sd": _spread([mean_f1(task, gold, e.labels, served) for e in earned])}
                | {"when_chosen": _mean_score(tried[best])}
            )
    return rows


def alike(
    scored: list[ScoredCell], columns: Sequence[str]
) -> list[tuple[Record, list[ScoredCell]]]:
    """The cells that did not fail, by their values in `columns`."""
    rows = [each.row | {"scored": each} for each in scored if not each.row["error"]]
    return [
        (dict(zip(columns, values, strict=True)), [row["scored"] for row in own])
        for values, own in grouped(rows, columns).items()
    ]


def _cross_fitted_choice(rivals: list[ScoredCell]) -> CellAnswers:
    task, train = rivals[0].cell.task, rivals[0].cell.bench.corpus.train
    labels = np.vstack([each.answers.labels for each in rivals])
    raw = np.vstack([each.answers.raw for each in rivals])
    rows = np.flatnonzero((labels != ABSENT).all(0))
    gold, folds = train.labels[task.name][rows], combiner_folds(train.take(rows), task)
    masks = [folds == fold for fold in range(folds.max() + 1)]
    confusions = [
        [confusion_matrix(gold[held], own[held], len(task.classes)) for held in masks]
        for own in labels[:, rows]
    ]
    _, by_fold = choose_subset(np.array(confusions), np.arange(len(rivals)), served_class(task))
    chosen = CellAnswers(*np.full((2, 1, len(train)), ABSENT))
    chosen.labels[0, rows], chosen.raw[0, rows] = (
        own[by_fold[folds], rows] for own in (labels, raw)
    )
    return chosen


def _figures(task: Task, rows: Dataset, by_seed: Sequence[CellAnswers]) -> Record:
    """The mean score of all the models with its interval, and their raw score."""
    gold, raw = rows.labels[task.name], np.vstack([each.raw for each in by_seed])
    figures = f1_columns(task, rows, np.vstack([each.labels for each in by_seed]))
    figures["raw"] = mean_f1(task, gold, raw, None)
    if task.f1_of:
        figures["raw_class_f1"] = mean_f1(task, gold, raw, served_class(task))
    return figures | measure_column(task.f1_of)


def _with_matched_shares(task: Task, gold: np.ndarray, by_seed: Sequence[CellAnswers]) -> Record:
    matched = [each.matched for each in by_seed if each.matched is not None]
    if not matched:
        return {}
    return {"shares_matched": mean_f1(task, gold, np.vstack(matched), served_class(task))}


def _mean_score(seeds: list[ScoredCell]) -> float:
    return fmean(deciding_score(each.row) for each in seeds)


def _spread(values: list[float]) -> float | None:
    return stdev(values) if len(values) > 1 else None
