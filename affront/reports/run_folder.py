"""A run's folder: model, scores, report, errors, submissions, predictions, folds and recipe."""

import csv
import io
import json
from pathlib import Path
from typing import Any

from affront._base.errors import AffrontError
from affront._base.folders import output_folder
from affront._base.progress import log
from affront.corpora.layouts import safe_name
from affront.data.dataset import Dataset
from affront.data.tasks import HATEVAL_TASKS
from affront.encoders.hub import checkpoint_revision
from affront.inference.saving import save_model
from affront.models.base import Settings
from affront.reports.escaping import as_id
from affront.reports.report_tables import ReportTable, as_csv
from affront.reports.run_page import run_page
from affront.reports.submissions import Submission, write_submission
from affront.studies.errors import list_errors
from affront.training.experiment import FinishedRun
from affront.training.saved_predictions import save_predictions

_TWEETEVAL_TESTS = ("hate", "offensive")
_CHECKPOINTS = ("checkpoint", "sentence_encoder", "token_encoder")


def write_run(run: FinishedRun, folder: Path) -> None:
    with output_folder(folder, "run") as draft:
        save_model(run.model, draft / "model")
        save_predictions(run, draft / "predictions")
        scores = json.dumps(run.scores, indent=2)
        (draft / "scores.json").write_text(scores, encoding="utf-8")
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
    """For other programs to read, so without the byte-order mark that a spreadsheet wants."""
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
    own = {each.task.name: each for each in run.predictions if each.rows is test}
    plain = {task: each.ensemble for task, each in own.items()}
    matched = {task: each.matched for task, each in own.items() if each.matched}
    for name, submission in _submissions(test.name, list(own)).items():
        tasks = submission.tasks(run.plan.tasks)
        try:
            submission.check(test.ids, tasks, test.name)
        except AffrontError as error:
            log.warning("No submission %s. %s", name, error)
        else:
            path = folder / name
            write_submission(submission, test.ids, tasks, plain, path)
            if matched:
                path = path.with_stem(f"{path.stem}_matched")
                write_submission(submission, test.ids, tasks, matched, path)


def _submissions(test: str, tasks: list[str]) -> dict[str, Submission]:
    """By file name, in the format of the competition that the test set or its tasks are from."""
    if test in _TWEETEVAL_TESTS and tasks in (["a"], ["hs"]):
        return {f"{test}.txt": Submission("tweeteval", tasks[0])}
    if "hs" in tasks:
        subtasks = "ab" if tasks == [task.name for task in HATEVAL_TASKS] else "a"
        language = "es" if "es" in test.replace("-", "_").split("_") else "en"
        return {f"{test}_{each}.zip": Submission("hateval", each, language) for each in subtasks}
    return {
        f"{test.removesuffix(f'_{task}')}_{safe_name(task)}.zip": Submission("offenseval", task)
        for task in tasks
    }
