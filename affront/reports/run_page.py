"""A run's `report.html`."""

from statistics import fmean
from typing import Any

import numpy as np

from affront.experiment.evaluation import Result
from affront.experiment.plan import ENSEMBLE, MAJORITY
from affront.experiment.run import Run
from affront.experiment.runner import MemberResult
from affront.metrics.scores import class_scores
from affront.reports.grid import score_grids
from affront.reports.html import render


def run_page(run: Run) -> str:
    tasks = [
        {
            "task": task,
            "combiner": run.plan.combiner(task),
            "ensemble": [
                _detail(r) for r in run.results if r.task == task and r.system == ENSEMBLE
            ],
            "members": [
                _detail(r)
                for r in run.results
                if r.task == task and r.system not in (ENSEMBLE, MAJORITY)
            ],
            "training": [_training(member) for member in run.members if member.task == task],
        }
        for task in run.plan.tasks
    ]
    return render(
        "run.html",
        train=run.corpus.train,
        recipe=run.plan.recipe,
        findings=run.findings,
        grids=score_grids(run.results),
        tasks=tasks,
        toml=run.plan.to_toml(),
    )


def _detail(result: Result) -> dict[str, Any]:
    confusion = result.score.confusion
    shares = confusion / np.maximum(confusion.sum(1, keepdims=True), 1)
    figures = zip(result.task.classes, *class_scores(confusion), confusion, shares, strict=True)
    return {
        "result": result,
        "classes": [
            {"name": name, "figures": (p, r, f1), "cells": [*zip(counts, share, strict=True)]}
            for name, p, r, f1, counts, share in figures
        ],
    }


def _training(result: MemberResult) -> dict[str, Any]:
    """Counts and notes are means over the folds; the time is their sum."""
    records, task = result.records, result.task.name
    before, after = (
        np.mean([record["counts"][task][stage] for record in records], axis=0)
        for stage in ("before", "after")
    )
    names = dict.fromkeys(name for record in records for name in record["notes"])
    return {
        "name": result.member.name,
        "regime": result.member.regimes[task],
        "folds": len(records),
        "counts": [*zip(before, after, strict=True)],
        "seconds": result.seconds,
        "notes": {n: fmean(r["notes"][n] for r in records if n in r["notes"]) for n in names},
    }
