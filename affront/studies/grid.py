"""Run a study's cells, score each out of fold, and contrast them."""

from contextlib import nullcontext
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from statistics import fmean, stdev

import numpy as np

from affront._base.errors import unknown
from affront._base.progress import log
from affront.data.dataset import ABSENT
from affront.data.tables import NO_OPTIONS, ReadOptions
from affront.ensemble.decider import Decider
from affront.experiment.cluster import on_ray
from affront.experiment.evaluation import combiner_folds, shared_votes
from affront.experiment.runner import collect
from affront.experiment.store import Store
from affront.experiment.workers import complete, on_this_machine
from affront.metrics.scores import macro_f1, score
from affront.studies.cells import Cell, CellWork, list_cells, plan_cells
from affront.studies.spec import AXES, Contrast, SpecFile, load_spec
from affront.studies.tables import (
    Row,
    Table,
    difference_columns,
    grouped,
    score_columns,
    with_verdicts,
)

CONDITIONS = ("data", "task", *AXES)
_FIGURES = ("training_rows", "rows", "macro_f1", "low", "high", "seconds")


@dataclass(frozen=True, eq=False)
class _Scored:
    """`predicted` is `ABSENT` in the rows that the cell did not score."""

    cell: Cell
    row: Row
    predicted: np.ndarray | None = None
    fold_scores: tuple[float, ...] = ()


def study(
    spec: str | Path,
    *,
    store: str | Path | None = None,
    workers: int | None = None,
    ray: str | None = None,
) -> dict[str, Table]:
    """Run a bundled spec or a TOML file. Returns the tables `cells`, `summary` and `contrasts`.

    `workers` is the number of processes, by default one per core. `ray` is a cluster's address.
    """
    return run_study(load_spec(spec), Store(Path(store) if store else None), workers, ray)


def run_study(
    file: SpecFile,
    store: Store,
    workers: int | None = None,
    ray: str | None = None,
    options: ReadOptions = NO_OPTIONS,
) -> dict[str, Table]:
    cells = list_cells(file, options)
    pairs = [_pairs(contrast, cells) for contrast in file.spec.contrasts]
    log.info("%s: %d cells", file.name, len(cells))
    failures: dict[str, str] = {}
    with on_ray(ray, workers) if ray else nullcontext(on_this_machine(workers or -1)) as executor:
        planned = plan_cells(cells, store)
        jobs = [job for work in planned for fits in work.fits for job in fits.jobs]
        complete(jobs, store, executor, failures)
    scored = {work.cell: _score(work, store, failures, file.spec.offsets) for work in planned}
    contrasts = [
        with_verdicts([row for a, b in own if (row := _contrast(each.axis, scored[a], scored[b]))])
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
    if failed := [failures[job.key] for job in jobs if job.key in failures]:
        return _Scored(cell, cell.label | dict.fromkeys(_FIGURES) | {"error": failed[0]})
    members = [r for fits in work.fits for r in collect(fits, work.splits, store) if r.task == task]
    rows, votes = shared_votes(members, train)
    gold, labels = train.labels[task.name][rows], votes[:, 0].argmax(1)
    if cell.is_ensemble or offsets:
        decider = Decider(cell.plan.combiner(task), cell.plan.recipe.combiner_C)
        labels = decider.cross_fit(votes, gold, combiner_folds(train.take(rows), task)).labels
    predicted = np.full(len(train), ABSENT)
    predicted[rows] = labels
    folds, n_classes = work.splits.folds.of_rows[rows], len(task.classes)
    available = [
        (rows.labels[task.name] != ABSENT).sum() for j in jobs for rows in (j.train, j.dev)
    ]
    figures = {
        "training_rows": round(sum(available) / len(jobs)),
        "rows": len(rows),
        **score_columns(score(gold, labels, n_classes)),
        "seconds": sum(member.seconds for member in members),
    }
    by_fold = (macro_f1(gold[folds == f], labels[folds == f], n_classes) for f in np.unique(folds))
    return _Scored(cell, cell.label | figures | {"error": None}, predicted, tuple(by_fold))


def _summary(scored: list[_Scored]) -> Table:
    """Means over the seeds. `sd` is the spread of the single folds' scores, of all seeds."""
    rows = [each.row | {"by_fold": each.fold_scores} for each in scored if each.fold_scores]
    summary = []
    for conditions, seeds in grouped(rows, CONDITIONS).items():
        by_fold = [value for row in seeds for value in row["by_fold"]]
        summary.append(
            dict(zip(CONDITIONS, conditions, strict=True))
            | {"training_rows": seeds[0]["training_rows"], "folds": len(by_fold)}
            | {key: fmean(row[key] for row in seeds) for key in ("macro_f1", "low", "high")}
            | {"sd": stdev(by_fold) if len(by_fold) > 1 else None}
        )
    return summary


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


def _contrast(axis: str, first: _Scored, second: _Scored) -> Row | None:
    if first.predicted is None or second.predicted is None:
        return None
    label, (task,) = first.cell.label, first.cell.plan.tasks
    rows = (first.predicted != ABSENT) & (second.predicted != ABSENT)
    gold = first.cell.corpus.train.labels[task.name][rows]
    sides = {"axis": axis, "first": label[axis], "second": second.cell.label[axis]}
    found = difference_columns(
        gold, first.predicted[rows], second.predicted[rows], len(task.classes)
    )
    differing = {key: None for key in label if label[key] != second.cell.label[key]}
    return label | differing | sides | found
