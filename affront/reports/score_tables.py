"""The entries of `scores.json` as systems × tasks, for the terminal, the page and a notebook."""

from dataclasses import dataclass

from affront.recipes.plan import ENSEMBLE, MAJORITY, MATCHED
from affront.reports.html import render
from affront.reports.report_tables import ReportTable, with_interval
from affront.studies.tables import Record, Records, grouped

_SPLITS = {"oof": "out of fold", "dev": "development set", "test": "test"}
ONE_RULE = (
    "Each member is decided as an ensemble of one, with calibration and offsets. "
    "Its raw score is that of its likeliest class."
)


@dataclass(frozen=True)
class ScoreGrid:
    title: str
    tasks: list[str]
    headings: list[str]
    rows: dict[str, list[Record | None]]


def score_grids(scores: Records) -> list[ScoreGrid]:
    """One grid for the out-of-fold scores and one for the tests, where there are any."""
    # Only members have a raw score, and an old run names no absent classes.
    defaults: Record = {"raw": None, "absent_classes": [], "predicts_one_class": False}
    together = {(s["task"], s["system"], s["data"]) for s in scores if "labels" in s}
    shown = [
        defaults | s for s in scores if (s.get("label_of"), s["system"], s["data"]) not in together
    ]
    by_split = grouped(sorted(shown, key=lambda score: score["split"]), ["split"])
    return [_grid(_split_name(own[0]).capitalize(), own) for own in by_split.values()]


def _split_name(score: Record) -> str:
    return _SPLITS[score.get("held_out") or score["split"]]


def score_table(scores: Records) -> ReportTable:
    """The grids as one table, to typeset."""
    rows = [
        {"scored on": grid.title.lower(), "system": system}
        | {
            heading: own and _shown(own, "macro_f1")
            for heading, own in zip(grid.tasks, cells, strict=True)
        }
        for grid in score_grids(scores)
        for system, cells in grid.rows.items()
    ]
    note = "With 95% intervals. Choices rest on the held-out rows, and a test only reports."
    return ReportTable("scores", "Macro-F1", rows, note)


def _shown(figures: Record, key: str = "value") -> str:
    return with_interval(figures[key], figures["low"], figures["high"])


def scores_as_html(scores: Records) -> str:
    """The scores as a notebook shows them."""
    return render("scores.html", grids=score_grids(scores), further=further_tables(scores))


def _grid(title: str, scores: Records) -> ScoreGrid:
    columns = {(s["task"], s["data"]): s["rows"] for s in scores}
    tasks = [task for task, _ in columns]
    tasks = [f"{task} on {data}" if tasks.count(task) > 1 else task for task, data in columns]
    headings = [
        f"{task}, {rows:,} rows" for task, rows in zip(tasks, columns.values(), strict=True)
    ]
    cells = {(s["system"], s["task"], s["data"]): s for s in scores}
    places = {MAJORITY: -1, ENSEMBLE: 1, MATCHED: 2}
    systems = sorted(dict.fromkeys(s["system"] for s in scores), key=lambda s: places.get(s, 0))
    rows = {system: [cells.get((system, *column)) for column in columns] for system in systems}
    return ScoreGrid(title, tasks, headings, rows)


def further_tables(scores: Records, with_every_auc: bool = False) -> list[ReportTable]:
    """The tables beside macro-F1 that the tasks call for. A plain task's AUC must be asked for."""
    several = [score for score in scores if "labels" in score and score["system"] != MAJORITY]
    single = [s for s in scores if "labels" not in s and s["system"] != MAJORITY]
    others = [
        score
        for score in single
        if "label_of" not in score
        and score.keys() & {"class_f1", "cross_entropy", *["auc"] * with_every_auc}
    ]
    tables = [
        _figures(
            "exact_match",
            "Each hierarchy's exact match",
            [score for score in single if "exact_match" in score],
            {"exact_match": "exact match"},
            "The share of rows on which the task and all below it are right.",
        ),
        _figures(
            "several_labels",
            "All labels together",
            [s | {"macro": s | {"value": s["macro_f1"]}} for s in several],
            {
                "macro": "macro-F1",
                "micro_f1": "micro-F1",
                "auc": "mean AUC",
                "exact_match": "exact match",
            },
            "Macro-F1 is the mean of the labels' F1, and micro-F1 pools their counts.",
        ),
        _each_label([score for score in single if "label_of" in score]),
        _figures(
            "further_scores",
            "Further scores",
            others,
            {"class_f1": "F1 of the served class", "auc": "AUC"}
            | {"cross_entropy": "cross-entropy", "raw_cross_entropy": "raw"},
            "AUC and the cross-entropy against the raters' shares are reported, not optimised. "
            "A member's raw cross-entropy is that before calibration.",
        ),
    ]
    return [table for table in tables if table.rows]


def _place(score: Record) -> Record:
    return {
        "task": score["task"],
        "scored on": score["data"] if score["split"] == "test" else _split_name(score),
    }


def _figures(
    name: str, title: str, scores: Records, headings: dict[str, str], note: str
) -> ReportTable:
    rows = [
        _place(score)
        | {"system": score["system"]}
        | {heading: _shown(score[key]) for key, heading in headings.items() if key in score}
        for score in scores
    ]
    return ReportTable(name, title, rows, f"{note} With 95% intervals.")


def _each_label(scores: Records) -> ReportTable:
    rows = []
    for own in grouped(scores, ["task", "split", "data"]).values():
        last = next((score for score in own if score["system"] == ENSEMBLE), own[-1])
        rows.append(
            _place(last)
            | {"with the label": sum(last["confusion"][1])}
            | {score["system"]: score["class_f1"]["value"] for score in own}
            | {last["system"]: _shown(last["class_f1"])}
            | ({"its AUC": last["auc"]["value"]} if "auc" in last else {})
        )
    return ReportTable(
        "each_label", "The F1 of each label", rows, "With a 95% interval for the last system."
    )
