"""A cell's jobs, and the answers that they give. Both come from the code of a run.

A cell of all the rows is a run. A cell of a given size stands for a user who has only so many
labels. Each fold then draws its own rows, and is a run on those alone, to which the fold's held-out
rows are one more test.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from affront.data.dataset import ABSENT, Dataset, Task
from affront.data.folds import assign_folds, draw_stratified
from affront.store.entries import Store
from affront.studies.grid_cells import Cell
from affront.training.evaluation import Predictions, decide_tasks
from affront.training.fold_jobs import MemberResult
from affront.training.jobs import Job
from affront.training.splits import Folds, Splits, with_groups
from affront.training.weights_to_fetch import announce_downloads
from affront.training.workbench import Experiment


@dataclass(frozen=True, eq=False)
class CellRun:
    """It knows the labels of the rows `known`. With a size, it is scored on the rows `held_out`."""

    experiment: Experiment
    known: np.ndarray
    held_out: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class CellWork:
    """`folds` are those whose held-out rows score the cell."""

    cell: Cell
    folds: Folds
    runs: list[CellRun]

    @property
    def jobs(self) -> list[Job]:
        return [job for run in self.runs for job in run.experiment.jobs]


@dataclass(frozen=True, eq=False)
class CellAnswers:
    """Arrays of runs × rows, with `ABSENT` in the rows that were not answered.

    `labels` follow the study's rule, `raw` the papers', and `matched` any shares of the recipe.
    """

    labels: np.ndarray
    raw: np.ndarray
    matched: np.ndarray | None = None


def plan_cells(cells: list[Cell], store: Store, offsets: bool) -> list[CellWork]:
    announce_downloads(member for cell in cells for member in cell.plan.members)
    # Cells on the same rows share their splits, which remember their digests.
    drawn = cache(_drawn)
    planned = []
    for cell in cells:
        plan, bench = cell.plan, cell.bench
        splits, runs = bench.splits(plan.recipe), []
        if cell.size is None:
            runs.append(CellRun(bench.lay_out(plan, splits), np.arange(len(splits.train))))
        # Where the decisions learn nothing, no label is set aside for them.
        learns = offsets or (len(plan.members) > 1 and plan.combiner(cell.task) != "vote")
        for fold in range(min(member.folds for member in plan.members) if cell.size else 0):
            rows, own = drawn(splits, cell.task, cell.size, fold, plan.recipe.folds * learns)
            most = int(own.folds.of_rows.max()) + 1
            members = tuple(replace(each, folds=min(each.folds, most)) for each in plan.members)
            experiment = bench.lay_out(replace(plan, members=members), own)
            runs.append(CellRun(experiment, rows, np.flatnonzero(splits.folds.of_rows == fold)))
        planned.append(CellWork(cell, splits.folds, runs))
    # Last, since domain tuning is training, and every missing file has been reported by now.
    for work in planned:
        tuned = [work.cell.bench.tuned(run.experiment, store) for run in work.runs]
        work.runs[:] = (replace(r, experiment=e) for r, e in zip(work.runs, tuned, strict=True))
    return planned


def answers_of(
    work: CellWork, members: Sequence[list[MemberResult]], offsets: bool
) -> tuple[CellAnswers, dict[Dataset, CellAnswers]]:
    """The answers for the training rows, each from the fold that held it out, and for each test.

    `members` are those of each of the cell's runs.
    """
    task, train = work.cell.task, work.cell.bench.corpus.train
    held_out, tested = CellAnswers(*np.full((2, 1, len(train)), ABSENT)), []
    for run, own in zip(work.runs, members, strict=True):
        own = [replace(each, out_of_fold=each.out_of_fold[run.known]) for each in own]
        plan, tests = run.experiment.plan, run.experiment.splits.test_sets
        decided, _ = decide_tasks(plan, own, train.take(run.known), tests, each_alone=False)
        # With a size, the run's own out-of-fold rows only set its decisions.
        first, *others = [p for p in decided if p.task == task][run.held_out is not None :]
        places, found = (
            first.places if run.held_out is None else run.held_out,
            _of([first], offsets),
        )
        held_out.labels[:, places], held_out.raw[:, places] = found.labels, found.raw
        tested.append([each for each in others if (each.gold != ABSENT).any()])
    held_out.labels[:, train.labels[task.name] == ABSENT] = ABSENT
    return held_out, {own[0].rows: _of(own, offsets) for own in zip(*tested, strict=True)}


def _of(by_run: Sequence[Predictions], offsets: bool) -> CellAnswers:
    raw = np.array([each.raw for each in by_run])
    labels = np.array([each.ensemble.labels for each in by_run]) if offsets else raw
    matched = [each.matched.labels for each in by_run if each.matched]
    return CellAnswers(labels, raw, np.array(matched) if matched else None)


def _drawn(
    splits: Splits, task: Task, size: int, fold: int, n_folds: int
) -> tuple[np.ndarray, Splits]:
    """Draw `size` of the fold's training rows, and cut them into at most `n_folds` of their own.

    Those keep out all that this fold keeps out. Without any, one fit trains on all the drawn rows.
    """
    outer, train = splits.folds, splits.train
    rows, labels = outer.training_rows(fold), train.labels[task.name]
    rows = rows[labels[rows] != ABSENT]
    rows = rows[draw_stratified(labels[rows], size, splits.seed)]
    of_rows = np.full(len(train), -1)
    if n_folds:
        of_rows[rows] = _folds_of_few(labels[rows], train.groups[rows], n_folds, splits.seed)
    # Offsets that most of the rows could not help to set would rule out their classes.
    if 2 * np.count_nonzero(of_rows >= 0) < len(rows):
        of_rows[rows] = -1
        of_rows[outer.of_rows == fold] = 0
    count = of_rows.max() + 1
    barred = np.ones((len(train), count), bool)
    barred[rows] = False
    folds = Folds(of_rows, barred, [outer.keywords[fold]] * count if outer.keywords else ())
    inner = splits.varied(with_groups(folds, train, count, outer.groups[fold]), splits.seed)
    return rows, inner.also_tested_on(np.flatnonzero(outer.of_rows == fold))


def _folds_of_few(labels: np.ndarray, groups: np.ndarray, n_folds: int, seed: int) -> np.ndarray:
    """Every fit needs every class, so a class that lies in one fold is never held out."""
    folds = assign_folds(labels, groups, n_folds, seed)
    for label in np.unique(labels):
        if len(np.unique(folds[labels == label])) == 1:
            folds[np.isin(groups, groups[labels == label])] = -1
    return np.where(folds < 0, -1, np.searchsorted(np.unique(folds[folds >= 0]), folds))
