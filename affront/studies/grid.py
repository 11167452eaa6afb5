"""Run a study's cells, score each out of fold, and contrast them."""

from contextlib import nullcontext
from dataclasses import dataclass
from itertools import combinations
from statistics import stdev

import numpy as np

from affront._base.errors import unknown
from affront._base.progress import log
from affront.data.dataset import ABSENT
from affront.ensemble.decider import Decider
from affront.files.tables import NO_OPTIONS, ReadOptions
from affront.metrics.paired import paired_difference
from affront.metrics.pooled import pooled_difference, pooled_score
from affront.metrics.scores import macro_f1, score
from affront.studies.grid_cells import Cell, CellWork, list_cells, plan_cells
from affront.studies.spec import AXES, Contrast, SpecFile
from affront.studies.tables import (
    Record,
    Records,
    absent_column,
    columns_of,
    grouped,
    score_columns,
    with_verdicts,
)
from affront.training.cluster import on_ray
from affront.training.evaluation import combiner_folds, shared_votes
from affront.training.fold_jobs import collect
from affront.training.store import Store
from affront.training.workers import complete, on_this_machine

CONDITIONS = ("data", "task", *AXES)
_FIGURES = ("training_rows", "rows", "macro_f1", "low", "high", "seconds", "absent_classes")
WITH_OFFSETS = "offsets"
MIXED_RULES = (
    "mixes two decision rules: an ensemble has offsets, and a lone member answers its likeliest "
    "class. Set offsets = true in the spec to give both the same."
)


@dataclass(frozen=True, eq=False)
class _Scored:
    """`predicted` is `ABSENT` in the rows that the cell did not score."""

    cell: Cell
    row: Record
    predicted: np.ndarray | None = None
    fold_scores: tuple[float, ...] = ()

    @property
    def gold(self) -> tuple[np.ndarray, int]:
        """The labels of all rows, and the number of classes."""
        (task,) = self.cell.plan.tasks
        return self.cell.corpus.train.labels[task.name], len(task.classes)


def run_study(
    file: SpecFile,
    store: Store,
    workers: int | None = None,
    ray: str | None = None,
    options: ReadOptions = NO_OPTIONS,
) -> dict[str, Records]:
    cells = list_cells(file, options)
    pairs = [_pairs(contrast, cells) for contrast in file.spec.contrasts]
    log.info("%s: %d cells", file.name, len(cells))
    offsets = file.spec.offsets
    for first, second in dict.fromkeys(
        (a.label["member"], b.label["member"])
        for own in pairs
        for a, b in own
        if _rule(a, offsets) != _rule(b, offsets)
    ):
        log.warning("%s against %s %s", first, second, MIXED_RULES)
    failures: dict[str, str] = {}
    with on_ray(ray, workers) if ray else nullcontext(on_this_machine(workers or -1)) as executor:
        planned = plan_cells(cells, store)
        jobs = [job for work in planned for fits in work.fits for job in fits.jobs]
        complete(jobs, store, executor, failures)
    scored = {work.cell: _score(work, store, failures, offsets) for work in planned}
    contrasts = [
        _contrasts(each.axis, [(scored[first], scored[second]) for first, second in own])
        for each, own in zip(file.spec.contrasts, pairs, strict=True)
    ]
    return {
        "cells": [each.row for each in scored.values()],
        "summary": _summary(list(scored.values())),
        "contrasts": [row for family in contrasts for row in family],
    }


def _score(work: CellWork, store: Store, failures: dict[str, str], offsets: bool) -> _Scored:
    cell, train, (task,) = work.cell, work.cell.corpus.train, work.cell.plan.tasks
    jobs = [job for fits in work.fits for job in fits.jobs]
    label = cell.label | {"rule": _rule(cell, offsets)}
    if failed := [failures[job.key] for job in jobs if job.key in failures]:
        return _Scored(cell, label | dict.fromkeys(_FIGURES) | {"error": failed[0]})
    members = [r for fits in work.fits for r in collect(fits, work.splits, store) if r.task == task]
    rows, votes = shared_votes(members, train)
    gold, labels = train.labels[task.name][rows], votes[:, 0].argmax(1)
    if label["rule"] == WITH_OFFSETS:
        decider = Decider(cell.plan.combiner(task), cell.plan.recipe.combiner_C)
        labels = decider.cross_fit(votes, gold, combiner_folds(train.take(rows), task)).labels
    predicted = np.full(len(train), ABSENT)
    predicted[rows] = labels
    folds, n_classes = work.splits.folds.of_rows[rows], len(task.classes)
    available = [
        (rows.labels[task.name] != ABSENT).sum() for j in jobs for rows in (j.train, j.dev)
    ]
    figures = {
        "training_rows": round(sum(available) / len(jobs)) if jobs else 0,
        "rows": len(rows),
        **score_columns(score(gold, labels, n_classes)),
        "seconds": sum(member.seconds for member in members),
        **absent_column(task.classes, gold),
    }
    by_fold = (macro_f1(gold[folds == f], labels[folds == f], n_classes) for f in np.unique(folds))
    return _Scored(cell, label | figures | {"error": None}, predicted, tuple(by_fold))


def _rule(cell: Cell, offsets: bool) -> str:
    return WITH_OFFSETS if cell.is_ensemble or offsets else "likeliest class"


def _summary(scored: list[_Scored]) -> Records:
    """The seeds pooled. `sd` is the spread of the folds' scores, and `seed_sd` the seeds'."""
    rows = [each.row | {"scored": each} for each in scored if each.fold_scores]
    summary = []
    for conditions, own in grouped(rows, CONDITIONS).items():
        first, seeds = own[0], [row["scored"] for row in own]
        by_fold = [value for each in seeds for value in each.fold_scores]
        figures = {key: first[key] for key in ("macro_f1", "low", "high")}
        if len(seeds) > 1:
            gold, n_classes = seeds[0].gold
            pooled = pooled_score(gold, np.array([each.predicted for each in seeds]), n_classes)
            figures = dict(zip(figures, pooled, strict=True))
        summary.append(
            dict(zip(CONDITIONS, conditions, strict=True))
            | {"rule": first["rule"], "training_rows": first["training_rows"]}
            | {"seeds": len(seeds), "folds": len(by_fold), **figures, "sd": _spread(by_fold)}
            | {"seed_sd": _spread([row["macro_f1"] for row in own])}
        )
    return summary


def _spread(values: list[float]) -> float | None:
    return stdev(values) if len(values) > 1 else None


def _pairs(contrast: Contrast, cells: list[Cell]) -> list[tuple[Cell, Cell]]:
    values = list(dict.fromkeys(str(cell.label[contrast.axis]) for cell in cells))
    wanted = [(str(first), str(second)) for first, second in contrast.pairs]
    for value in (value for pair in wanted for value in pair if value not in values):
        raise unknown(f"{contrast.axis} in contrasts", value, values)
    alike: dict[tuple[object, ...], dict[str, Cell]] = {}
    for cell in cells:
        free = [{contrast.axis}]
        # A regime that a member brings with it is part of that member.
        if contrast.axis == "member" and cell.has_own_regime:
            free.append({"member", "regime"})
        for axes in free:
            others = tuple(item for item in cell.label.items() if item[0] not in axes)
            alike.setdefault(others, {})[str(cell.label[contrast.axis])] = cell
    pairs = [
        (group[first], group[second])
        for group in alike.values()
        for first, second in wanted or combinations(group, 2)
        if first in group and second in group
    ]
    return list(dict.fromkeys(pairs))


def _contrasts(axis: str, pairs: list[tuple[_Scored, _Scored]]) -> Records:
    """A row for each pair of systems, over all the seeds that both ran."""
    by_systems: dict[tuple[object, ...], list[tuple[_Scored, _Scored]]] = {}
    for pair in pairs:
        if all(each.predicted is not None for each in pair):
            systems = tuple(each.row[key] for each in pair for key in CONDITIONS)
            by_systems.setdefault(systems, []).append(pair)
    return with_verdicts([_contrast(axis, seeds) for seeds in by_systems.values()])


def _contrast(axis: str, seeds: list[tuple[_Scored, _Scored]]) -> Record:
    first, second = seeds[0]
    label, other = first.cell.label, second.cell.label
    gold, n_classes = first.gold
    ones, others = (np.array([pair[side].predicted for pair in seeds]) for side in (0, 1))
    shared = (ones != ABSENT) & (others != ABSENT)
    if len(seeds) == 1:
        found = paired_difference(gold[shared[0]], ones[shared], others[shared], n_classes)
    else:
        ones, others = np.where(shared, [ones, others], ABSENT)
        found = pooled_difference(gold, ones, others, n_classes)
        label = label | {"seed": None}
    differing = {key: None for key in CONDITIONS if label[key] != other[key]}
    sides = {"axis": axis, "first": label[axis], "second": other[axis]}
    sizes = {"seeds": len(seeds), "rows": int(shared.any(0).sum())}
    warning = {"warning": "two decision rules" if first.row["rule"] != second.row["rule"] else None}
    return label | differing | sides | sizes | columns_of(found) | warning
