"""The entries of `scores.json` as systems × tasks, for the terminal, the page and a notebook."""

from dataclasses import dataclass

from affront.recipes.plan import ENSEMBLE, MAJORITY, MATCHED
from affront.reports.html import render
from affront.reports.report_tables import ReportTable
from affront.studies.tables import Record, Records

ONE_RULE = (
    "Each member is decided as an ensemble of one, with calibration and offsets. "
    "Its raw score is that of its likeliest class."
)


@dataclass(frozen=True)
class ScoreGrid:
    title: str
    headings: list[str]
    rows: dict[str, list[Record | None]]


def score_grids(scores: Records) -> list[ScoreGrid]:
    """One grid for the out-of-fold scores and one for the tests, where there are any."""
    titles = {"oof": "Out of fold", "test": "Test"}
    # Only members have a raw score, and an old run names no absent classes.
    scores = [{"raw": None, "absent_classes": []} | score for score in scores]
    by_split = {split: [s for s in scores if s["split"] == split] for split in titles}
    return [_grid(titles[split], own) for split, own in by_split.items() if own]


def scores_as_html(scores: Records) -> str:
    """For a notebook."""
    return render("scores.html", grids=score_grids(scores), exact_matches=exact_matches(scores))


def _grid(title: str, scores: Records) -> ScoreGrid:
    columns = {(s["task"], s["data"]): s["rows"] for s in scores}
    tasks = [task for task, _ in columns]
    headings = [
        f"{task}{f' on {data}' if tasks.count(task) > 1 else ''}, {rows:,} rows"
        for (task, data), rows in columns.items()
    ]
    cells = {(s["system"], s["task"], s["data"]): s for s in scores}
    places = {MAJORITY: -1, ENSEMBLE: 1, MATCHED: 2}
    systems = sorted(dict.fromkeys(s["system"] for s in scores), key=lambda s: places.get(s, 0))
    rows = {system: [cells.get((system, *column)) for column in columns] for system in systems}
    return ScoreGrid(title, headings, rows)


def exact_matches(scores: Records) -> ReportTable:
    rows = [
        {key: score[key] for key in ("system", "split", "data")} | score["exact_match"]
        for score in scores
        if "exact_match" in score
    ]
    note = "The share of rows with HS, TR and AG all right, and its 95% interval."
    return ReportTable("exact_match", "HatEval's subtask B: exact match", rows, note)
