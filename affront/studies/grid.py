"""Run a study's cells, score each on its held-out rows, and contrast them."""

from contextlib import nullcontext

from affront._base.progress import log
from affront.studies import grid_scores
from affront.studies.grid_cells import list_cells, plan_cells
from affront.studies.grid_contrasts import contrasts_of, pairs_of
from affront.studies.grid_scores import rule_of, score_cell
from affront.studies.spec import SpecFile
from affront.studies.tables import Records
from affront.training.cluster import on_ray
from affront.training.store import Store
from affront.training.workers import complete, on_this_machine

MIXED_RULES = (
    "mixes two decision rules: an ensemble has offsets, and a lone member answers its likeliest "
    "class. Set offsets = true in the spec to give both the same."
)


def run_study(
    file: SpecFile,
    store: Store,
    workers: int | None = None,
    ray: str | None = None,
) -> dict[str, Records]:
    cells = list_cells(file)
    pairs = [pairs_of(contrast, cells) for contrast in file.spec.contrasts]
    log.info("%s: %d cells", file.name, len(cells))
    offsets = file.spec.offsets
    for first, second in dict.fromkeys(
        (a.label["member"], b.label["member"])
        for own in pairs
        for a, b in own
        if rule_of(a, offsets) != rule_of(b, offsets)
    ):
        log.warning("%s against %s %s", first, second, MIXED_RULES)
    failures: dict[str, str] = {}
    with on_ray(ray, workers) if ray else nullcontext(on_this_machine(workers or -1)) as executor:
        planned = plan_cells(cells, store, file.spec.scores_tests)
        jobs = [job for work in planned for fits in work.fits for job in fits.jobs]
        complete(jobs, store, executor, failures)
    scored = {work.cell: score_cell(work, store, failures, offsets) for work in planned}
    contrasts = [
        contrasts_of(each.axis, [(scored[first], scored[second]) for first, second in own])
        for each, own in zip(file.spec.contrasts, pairs, strict=True)
    ]
    on_request = {
        "best_settings": grid_scores.best_settings([*scored.values()]),
        "tests": grid_scores.test_scores([*scored.values()]),
    }
    return {
        "cells": [each.row for each in scored.values()],
        "summary": grid_scores.summary([*scored.values()]),
        "contrasts": [row for family in contrasts for row in family],
        **{name: rows for name, rows in on_request.items() if rows},
    }
