"""A run's `report.html`."""

from statistics import fmean
from string import ascii_uppercase
from typing import Any

import numpy as np

from affront.ensemble.selection import GreedyVoting
from affront.lexicons.lexicon import Lexicon
from affront.metrics.scores import class_scores
from affront.recipes.plan import ENSEMBLE, MAJORITY, MATCHED
from affront.reports.html import render
from affront.reports.plots import Plot, reliability_diagram
from affront.reports.report_tables import ReportTable
from affront.reports.score_tables import ONE_RULE, further_tables, score_grids
from affront.studies.errors import list_errors, reliability, score_slices
from affront.studies.tables import grouped
from affront.training.evaluation import Predictions
from affront.training.fold_jobs import MemberResult
from affront.training.results import Result
from affront.training.running import FinishedRun

# A confusion matrix heads its columns with names up to this length in all, and then with letters.
_LONGEST_HEADINGS = 40
_MOST_COLUMNS = 15


def run_page(run: FinishedRun) -> str:
    out_of_fold = {each.task: each for each in run.predictions if each.split == "oof"}
    curves = {f"task {task.name}": reliability(oof) for task, oof in out_of_fold.items()}
    tasks = [
        {
            "task": task,
            "combiner": run.plan.combiner(task),
            "trust": run.model.deciders[task.name].trust_,
            "weights": _weights(run, out_of_fold[task]),
            "ensemble": [
                _detail(r)
                for r in run.results
                if r.task == task and r.system in (ENSEMBLE, MATCHED)
            ],
            "members": [
                _detail(r)
                for r in run.results
                if r.task == task and r.system not in (ENSEMBLE, MATCHED, MAJORITY)
            ],
            "training": [_training(m) for m in run.members if m.task == task and m.records],
            "errors": _error_tables(out_of_fold[task], run.model.lexicon),
        }
        for task in run.plan.tasks
    ]
    return render(
        "run.html",
        train=run.corpus.train,
        recipe=run.plan.recipe,
        findings=run.findings,
        one_rule=ONE_RULE,
        grids=score_grids(run.scores),
        further=further_tables(run.scores, with_every_auc=True),
        held_out="on the development set" if run.plan.recipe.hold_out == "dev" else "out of fold",
        tasks=tasks,
        reliability=Plot(
            "reliability",
            "On the held-out rows. On the diagonal, a probability can be taken at its word.",
            reliability_diagram,
            curves,
            height=3.2 + 0.3 * max(len(grouped(own, ["class"])) for own in curves.values()),
            width=3.5,
        ),
        toml=run.plan.to_toml(),
    )


def _weights(run: FinishedRun, oof: Predictions) -> dict[str, float]:
    combiner = run.model.deciders[oof.task.name].combiner_
    if not isinstance(combiner, GreedyVoting):
        return {}
    kept = [name for name in oof.members if name not in run.model.left_out]
    return dict.fromkeys(oof.members, 0.0) | dict(zip(kept, combiner.weights_, strict=True))


def _error_tables(oof: Predictions, lexicon: Lexicon) -> dict[str, Any]:
    shown = ("id", "gold", "predicted", "confidence", "text")
    errors = list_errors(oof)
    confident, shared = (
        [{key: row[key] for key in shown} for row in rows]
        for rows in (errors, [row for row in errors if row["unanimous"]])
    )
    lists = [ReportTable("errors", "The most confident errors", confident)]
    # One member always agrees with itself.
    if len(oof.members) > 1:
        note = "Every member gives the same answer, against the label. The label may well be right."
        lists.append(ReportTable("errors", "Errors that all members share", shared, note))
    note = "On the held-out rows: the ensemble's share of wrong answers, and its macro-F1."
    return {
        "slices": ReportTable("slices", "Slices", score_slices(oof, lexicon), note),
        "lists": [table for table in lists if table.rows],
    }


def _detail(result: Result) -> dict[str, Any]:
    """A system's figures by class.

    With many classes, each one's commonest mistake stands in for the confusion matrix.
    """
    confusion, names = result.score.confusion, result.task.classes
    shares = confusion / np.maximum(confusion.sum(1, keepdims=True), 1)
    wrong = confusion - np.diag(confusion.diagonal())
    has_letters = len(names) <= _MOST_COLUMNS and sum(map(len, names)) > _LONGEST_HEADINGS
    columns = ascii_uppercase[: len(names)] if has_letters else names
    return {
        "result": result,
        "columns": columns if len(names) <= _MOST_COLUMNS else (),
        "classes": [
            {
                "name": names[n],
                "mark": has_letters and columns[n],
                "figures": figures,
                "cells": [*zip(confusion[n], shares[n], strict=True)],
                "rows": confusion[n].sum(),
                "taken_for": f"{names[wrong[n].argmax()]} ({wrong[n].max():,})"
                * int(wrong[n].any()),
            }
            for n, figures in enumerate(zip(*class_scores(confusion), strict=True))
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
        "arithmetic": sorted({f"{r['device']}, {r['precision']}" for r in records}),
        "notes": {n: fmean(r["notes"][n] for r in records if n in r["notes"]) for n in names},
    }
