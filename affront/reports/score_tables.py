"""Results arranged as systems × tasks, for the terminal and the page alike."""

from collections.abc import Sequence
from dataclasses import dataclass

from affront.recipes.plan import ENSEMBLE, MAJORITY, MATCHED
from affront.reports.report_tables import ReportTable
from affront.training.evaluation import Result

ONE_RULE = (
    "Each member is decided as an ensemble of one, with calibration and offsets. "
    "Its raw score is that of its likeliest class."
)


@dataclass(frozen=True)
class ScoreGrid:
    title: str
    headings: list[str]
    rows: dict[str, list[Result | None]]


def score_grids(results: Sequence[Result]) -> list[ScoreGrid]:
    """One grid for the out-of-fold scores and one for the tests, where there are any."""
    titles = {"oof": "Out of fold", "test": "Test"}
    by_split = {split: [r for r in results if r.split == split] for split in titles}
    return [_grid(titles[split], own) for split, own in by_split.items() if own]


def _grid(title: str, results: list[Result]) -> ScoreGrid:
    columns = {(r.task.name, r.data): r.score.confusion.sum() for r in results}
    tasks = [task for task, _ in columns]
    headings = [
        f"{task}{f' on {data}' if tasks.count(task) > 1 else ''}, {rows:,} rows"
        for (task, data), rows in columns.items()
    ]
    cells = {(r.system, r.task.name, r.data): r for r in results}
    places = {MAJORITY: -1, ENSEMBLE: 1, MATCHED: 2}
    systems = sorted(dict.fromkeys(r.system for r in results), key=lambda s: places.get(s, 0))
    rows = {system: [cells.get((system, *column)) for column in columns] for system in systems}
    return ScoreGrid(title, headings, rows)


def exact_matches(results: Sequence[Result]) -> ReportTable:
    rows = [
        {"system": r.system, "split": r.split, "data": r.data, **vars(r.exact_match)}
        for r in results
        if r.exact_match
    ]
    note = "The share of rows with HS, TR and AG all right, and its 95% interval."
    return ReportTable("exact_match", "HatEval's subtask B: exact match", rows, note)
