"""A run's folder: model, scores, report, errors, submissions, predictions, folds and recipe."""

import csv
import io
import json
from pathlib import Path
from typing import Any

from affront._base.errors import AffrontError
from affront._base.folders import output_folder
from affront._base.progress import log
from affront.data.dataset import Dataset
from affront.encoders.hub import checkpoint_revision
from affront.ensemble.decider import Decisions
from affront.inference.saving import save_model
from affront.models.base import Settings
from affront.reports.escaping import as_id
from affront.reports.report_tables import ReportTable, as_csv, typeset
from affront.reports.run_page import run_page
from affront.reports.score_tables import further_tables, score_table
from affront.reports.submission_sets import for_test_set, rows_to_answer
from affront.reports.submissions import write_submission
from affront.studies.errors import list_errors
from affront.training.running import FinishedRun
from affront.training.saved_predictions import save_predictions

_CHECKPOINTS = ("checkpoint", "sentence_encoder", "token_encoder")


def write_run(run: FinishedRun, folder: Path) -> None:
    with output_folder(folder, "run") as draft:
        save_model(run.model, draft / "model")
        save_predictions(run, draft / "predictions")
        scores = json.dumps(run.scores, indent=2)
        (draft / "scores.json").write_text(scores, encoding="utf-8")
        for table in [score_table(run.scores), *further_tables(run.scores)]:
            for name, content in typeset(table).items():
                (draft / name).write_bytes(content)
        (draft / "fits.json").write_text(json.dumps(_fits(run), indent=2), encoding="utf-8")
        (draft / "recipe.toml").write_text(run.plan.to_toml(), encoding="utf-8")
        (draft / "report.html").write_text(run_page(run), encoding="utf-8")
        errors = [row for p in run.predictions if p.split == "oof" for row in list_errors(p)]
        (draft / "errors.csv").write_bytes(as_csv(ReportTable("errors", "Errors", errors)))
        (draft / "folds.csv").write_text(_folds_as_csv(run), encoding="utf-8", newline="")
        for frame in run.plan.frames:
            (draft / frame.file).parent.mkdir(exist_ok=True)
            (draft / frame.file).write_text(json.dumps(frame.document), encoding="utf-8")
        (draft / "submissions").mkdir()
        for test in run.corpus.tests:
            _write_submissions(run, test, draft / "submissions")


def _folds_as_csv(run: FinishedRun) -> str:
    """Each row's fold, for other programs to read, and therefore without a byte-order mark."""
    rows, text = run.folds.table(run.corpus.train.ids), io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(row | {"id": as_id(row["id"])} for row in rows)
    return text.getvalue()


def _fits(run: FinishedRun) -> list[dict[str, Any]]:
    """How each fit was made. One from the store may be older than the run, or from elsewhere."""
    # From the plan, where a +Twd member still names the checkpoint that the run tuned.
    revisions = {
        (member.name, task): _revisions(member.settings)
        for member in run.plan.members
        for task in member.regimes
    }
    return [
        {"member": result.member.name, "task": result.task.name, "fold": fold}
        | {key: record[key] for key in ("seconds", "device", "precision", "versions")}
        | {key: record[key] for key in record.keys() & {"trunk_seconds"}}
        | {"revisions": revisions[result.member.name, result.task.name]}
        for result in run.members
        for fold, record in enumerate(result.records, 1)
    ]


def _revisions(settings: Settings) -> dict[str, str]:
    values = settings.model_dump(
        include={*_CHECKPOINTS} & {*settings.locations}, exclude=settings.unread
    )
    return {name: found for name in values.values() if (found := checkpoint_revision(name))}


def _write_submissions(run: FinishedRun, test: Dataset, folder: Path) -> None:
    if not (own := {each.task: each for each in run.predictions if each.rows is test}):
        return
    for name, submission in for_test_set(test.name, [*own], run.corpus.columns.get("id")).items():
        tasks, rows = submission.tasks([*own]), rows_to_answer(submission, test)
        ids, path = [test.ids[row] for row in rows], folder / name
        try:
            submission.check(ids, tasks, test.name)
        except AffrontError as error:
            log.warning("No submission %s. %s", name, error)
            continue
        for ending, decided in [("", "ensemble"), ("_matched", "matched")]:
            decisions = {
                task.name: Decisions(found.probabilities[rows], found.labels[rows])
                for task in tasks
                if (found := getattr(own[task], decided))
            }
            if decisions:
                write_submission(
                    submission, ids, tasks, decisions, path.with_stem(path.stem + ending)
                )
