"""A cell's jobs, and the answers that they give. Both come from the code of a run.

A cell of all the rows is a run. A cell of a given size stands for a user who has only so many
labels. Each fold then draws its own rows, its model answers alone, and its combiner and offsets are
set by further folds within those rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from affront.data.dataset import ABSENT, Dataset, Task
from affront.data.folds import assign_folds, draw_stratified
from affront.recipes.plan import Plan
from affront.studies.grid_cells import Cell
from affront.training.evaluation import Predictions, decide_tasks
from affront.training.fold_jobs import MemberResult
from affront.training.jobs import Job
from affront.training.splits import Folds, Splits, with_groups
from affront.training.store import Store
from affront.training.weights_to_fetch import announce_downloads
from affront.training.workbench import Experiment

_INNER_FOLDS = 3


@dataclass(frozen=True, eq=False)
class CellWork:
    """With a size, `inner` has the folds within each fold's rows, where there are any."""

    cell: Cell
    experiment: Experiment
    inner: dict[int, Experiment]

    @property
    def jobs(self) -> list[Job]:
        return [job for each in (self.experiment, *self.inner.values()) for job in each.jobs]


@dataclass(frozen=True, eq=False)
class CellAnswers:
    """Arrays of models × rows, with `ABSENT` in the rows that were not answered.

    `labels` follow the study's rule, `raw` the papers', and `matched` any shares of the recipe.
    """

    labels: np.ndarray
    raw: np.ndarray
    matched: np.ndarray | None = None


def plan_cells(cells: list[Cell], store: Store, offsets: bool) -> list[CellWork]:
    announce_downloads(member for cell in cells for member in cell.plan.members)
    # Cells on the same rows share their splits, which remember their digests.
    drawn, within = cache(_drawn), cache(_within)
    planned = []
    for cell in cells:
        plan, splits, inner = cell.plan, cell.bench.splits(cell.plan.recipe), {}
        if cell.size:
            splits = drawn(splits, cell.task, cell.size)
            plan = _on_folds(plan, min(member.folds for member in plan.members))
            is_learned = offsets or (len(plan.members) > 1 and plan.combiner(cell.task) != "vote")
            for fold in range(plan.members[0].folds if is_learned else 0):
                own = within(splits, cell.task, fold)
                if count := int(own.folds.of_rows.max()) + 1:
                    inner[fold] = cell.bench.lay_out(_on_folds(plan, count), own)
        planned.append(CellWork(cell, cell.bench.lay_out(plan, splits), inner))
    # Last, since domain tuning is training, and every missing file has been reported by now.
    return [
        CellWork(
            work.cell,
            work.cell.bench.tuned(work.experiment, store),
            {fold: work.cell.bench.tuned(own, store) for fold, own in work.inner.items()},
        )
        for work in planned
    ]


def answers_of(
    work: CellWork, members: list[MemberResult], store: Store, offsets: bool
) -> tuple[CellAnswers, dict[Dataset, CellAnswers]]:
    """The answers for the training rows, each from the fold that held it out, and for each test."""
    experiment, task = work.experiment, work.cell.task
    train, tests = experiment.corpus.train, experiment.corpus.tests
    # The held-out rows' places with their predictions, and then the predictions of each test.
    by_model: list[tuple[np.ndarray | None, list[Predictions]]] = []
    if work.cell.size:
        folds = range(experiment.plan.members[0].folds)
        by_model += (_of_one_fold(work, fold, store) for fold in folds)
    else:
        decided, _ = decide_tasks(experiment.plan, members, train, tests, each_alone=False)
        own = [each for each in decided if each.task == task]
        by_model.append((own[0].places, own))
    held_out = CellAnswers(*np.full((2, 1, len(train)), ABSENT))
    for places, (predictions, *_) in by_model:
        found = _answers([predictions], offsets)
        held_out.labels[:, places], held_out.raw[:, places] = found.labels, found.raw
    held_out.labels[:, train.labels[task.name] == ABSENT] = ABSENT
    by_test = zip(*(tested for _, (_, *tested) in by_model), strict=True)
    scored = (own for own in by_test if (own[0].gold != ABSENT).any())
    return held_out, {own[0].rows: _answers(own, offsets) for own in scored}


def _answers(by_model: Sequence[Predictions], offsets: bool) -> CellAnswers:
    raw = np.array([each.raw for each in by_model])
    labels = np.array([each.ensemble.labels for each in by_model]) if offsets else raw
    matched = [each.matched.labels for each in by_model if each.matched]
    return CellAnswers(labels, raw, np.array(matched) if matched else None)


def _of_one_fold(work: CellWork, fold: int, store: Store) -> tuple[np.ndarray, list[Predictions]]:
    """Decide as a run on the fold's drawn rows would, to which the held-out rows are a test."""
    experiment, folds = work.experiment, work.experiment.splits.folds
    train, drawn = experiment.corpus.train, folds.training_rows(fold)
    held_out = np.flatnonzero(folds.of_rows == fold)
    members = experiment.members(store, only_fold=fold)
    # Without inner folds, no drawn row has a held-out vote, and the members' plain vote decides.
    within = work.inner[fold].members(store) if fold in work.inner else members
    members = [
        replace(
            each,
            out_of_fold=inner.out_of_fold[drawn] * (1 if fold in work.inner else np.nan),
            tests=[each.out_of_fold[held_out], *each.tests],
        )
        for each, inner in zip(members, within, strict=True)
    ]
    tests = [replace(train.take(held_out), name="held-out rows"), *experiment.corpus.tests]
    decided, _ = decide_tasks(experiment.plan, members, train.take(drawn), tests, each_alone=False)
    return held_out, [p for p in decided if p.task == work.cell.task and p.split == "test"]


def _on_folds(plan: Plan, count: int) -> Plan:
    return replace(plan, members=tuple(replace(member, folds=count) for member in plan.members))


def _drawn(splits: Splits, task: Task, size: int) -> Splits:
    """The same folds, of which each trains on only `size` of the task's rows."""
    folds, labels = splits.folds, splits.train.labels[task.name]
    barred = np.ones((len(labels), folds.of_rows.max() + 1), bool)
    for fold in range(barred.shape[1]):
        rows = folds.training_rows(fold)
        rows = rows[labels[rows] != ABSENT]
        barred[rows[draw_stratified(labels[rows], size, splits.seed)], fold] = False
    return splits.varied(replace(folds, barred=barred), splits.seed)


def _within(splits: Splits, task: Task, fold: int) -> Splits:
    """Folds within the rows of one fold. They keep out all that this fold keeps out."""
    outer, rows = splits.folds, splits.folds.training_rows(fold)
    drawn = splits.train.take(rows)
    labels = drawn.labels[task.name]
    assigned = assign_folds(labels, drawn.groups, _INNER_FOLDS, splits.seed)
    for label in np.unique(labels):
        # Every fit needs every class, so a class that lies in one fold is never held out.
        if len(np.unique(assigned[labels == label])) == 1:
            assigned[np.isin(drawn.groups, drawn.groups[labels == label])] = -1
    used = np.unique(assigned[assigned >= 0])
    of_rows = np.full(len(splits.train), -1)
    of_rows[rows] = np.where(assigned < 0, -1, np.searchsorted(used, assigned))
    barred = np.ones((len(of_rows), len(used)), bool)
    barred[rows] = False
    keywords = [outer.keywords[fold]] * len(used) if outer.keywords else ()
    inner = with_groups(
        Folds(of_rows, barred, keywords), splits.train, len(used), outer.groups[fold]
    )
    return splits.varied(inner, splits.seed).with_tests_withheld()
