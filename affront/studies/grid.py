"""Run a study's cells, score each on its held-out rows, and contrast them."""

from contextlib import nullcontext

from affront._base.progress import log
from affront.store.entries import Store
from affront.studies import grid_scores
from affront.studies.grid_cells import list_cells
from affront.studies.grid_contrasts import contrasts_of, crossings, pairs_of
from affront.studies.grid_scores import score_cell
from affront.studies.grid_work import plan_cells
from affront.studies.spec import SpecFile
from affront.studies.tables import Records
from affront.training.cluster import on_ray
from affront.training.forecast import reporting_seconds, scoring_seconds
from affront.training.workers import complete, on_this_machine


def run_study(
    file: SpecFile, store: Store, workers: int | None = None, ray: str | None = None
) -> dict[str, Records]:
    cells = list_cells(file)
    pairs = [pairs_of(contrast, cells) for contrast in file.spec.contrasts]
    log.info("%s: %d cells", file.name, len(cells))
    offsets = file.spec.offsets
    failures: dict[str, str] = {}
    with on_ray(ray, workers) if ray else nullcontext(on_this_machine(workers or -1)) as executor:
        planned = plan_cells(cells, store, offsets)
        jobs = [job for work in planned for job in work.jobs]
        # Only the ensemble of a cell is decided, and on one task.
        runs = (run for work in planned for run in work.runs)
        scoring = sum(scoring_seconds(len(run.known), 2) for run in runs)
        complete(jobs, store, executor, failures, scoring + reporting_seconds())
    scored = {work.cell: score_cell(work, store, failures, offsets) for work in planned}
    contrasts = [
        contrasts_of(each.axis, [(scored[first], scored[second]) for first, second in own])
        for each, own in zip(file.spec.contrasts, pairs, strict=True)
    ]
    on_request = {
        "best_settings": grid_scores.best_settings([*scored.values()]),
        "tests": grid_scores.test_scores([*scored.values()]),
        "crossings": crossings([*scored.values()]),
        "findings": [
            {"data": bench.corpus.train.name, "finding": finding}
            for bench in dict.fromkeys(cell.bench for cell in cells)
            for finding in bench.findings
        ],
    }
    return {
        "cells": [each.row for each in scored.values()],
        "summary": grid_scores.summary([*scored.values()]),
        "contrasts": [row for family in contrasts for row in family],
        **{name: rows for name, rows in on_request.items() if rows},
    }
