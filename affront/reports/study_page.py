"""What `affront study` shows: members by regimes, learning curves and contrasts."""

import operator
from collections.abc import Sequence
from dataclasses import replace

from affront.reports.pages import Page
from affront.reports.plots import Plot, curves, heat_map, height_for, intervals, panels_by
from affront.reports.report_tables import ReportTable, with_interval
from affront.studies.grid_scores import AS_IN_A_RUN, CONDITIONS, PAPERS_RULE
from affront.studies.tables import Record, Records, grouped

PAIRED = (
    "The difference is first less second, on the rows that both predicted, with its 95% paired "
    "interval. A side is ahead if p, after Holm's correction, is below 0.05."
)
ONE_SEED = "With one seed, a verdict is about these two fits, and other seeds may give another."
_POOLED = (
    "Over several seeds, a score is their mean, and its 95% interval covers both the choice of "
    "rows and the luck of the seeds."
)
_RULES = {
    AS_IN_A_RUN: "Each system is decided as in a run, with calibration and offsets. Its raw score "
    "is that of its likeliest class.",
    PAPERS_RULE: "Each system answers its likeliest class, as in the papers. A run would add "
    "calibration and offsets.",
}
_BEST = (
    "The score is cross-fitted: each fold of the held-out rows is answered by the setting that is "
    'best on the others. "When chosen" is the listed setting\'s score on the rows that chose it, '
    "which flatters it."
)
_SERVED = "Where a row names a measure, its SDs and the score that chooses are of that measure."
_REPORTED = "The held-out rows choose, and a test set only reports."
_OVERTAKES = (
    "On {data}, task {task}, {ahead} overtakes {behind} between {from_rows:,} and {to_rows:,} rows "
    "({before:+.3f}, then {after:+.3f}, both beyond noise)."
)
_OPTIONAL = ("size", "extra", "normaliser", "settings")


def study_page(title: str, tables: dict[str, Records], across: bool = False) -> Page:
    tables = {"best_settings": [], "tests": [], "crossings": [], "findings": []} | tables
    cells, summary = tables["cells"], tables["summary"]
    constant = [key for key in ("data", *_OPTIONAL) if not _varying(cells, [key])]
    has_seeds = any(row["seeds"] > 1 for row in summary)
    constant += ["seed"] * (not _varying(cells, ["seed"])) + ["seeds"] * (not has_seeds)
    rule, score = _RULES[cells[0]["rule"]], score_name(summary)

    def table(name: str, heading: str, rows: Records, note: str) -> ReportTable:
        served = f" {_SERVED}" * any("class_f1" in row for row in rows)
        return ReportTable(name, heading, rows, f"{note} {rule}{served}")

    regimes = table(
        "regimes",
        f"Held-out {score} by member and regime",
        _by_regime(summary, constant),
        "The mean over the seeds, ± the standard deviation of single folds' scores. Where only one "
        "fold was run, the 95% bootstrap interval stands in its place.",
    )
    one_seed = [ONE_SEED] * any(row["seeds"] == 1 for row in tables["contrasts"])
    # The verdict comes before these two, so that a narrow page still shows it.
    last = ["raw_difference", "rule"]
    tested = _without(tables["contrasts"], [*constant, "axis", "verdict_on", *last])
    contrasts = table(
        "contrasts",
        "Contrasts",
        [*map(operator.or_, tested, _only(tables["contrasts"], last))],
        " ".join([PAIRED, *one_seed, *[_POOLED] * has_seeds]),
    )
    failed = _only([row for row in cells if row["error"]], [*CONDITIONS, "seed", "error"])
    overtakings = [*map(_OVERTAKES.format_map, tables["crossings"])]
    drawn = as_served(summary)
    named = panels_by(_named(drawn, ["member", "regime", *_OPTIONAL]), "data", "task")
    dots = intervals("name", "macro_f1", score)
    learning = curves("name", "training_rows", "training rows per fold", score)
    best = table(
        "best_settings", "The best settings", _without(tables["best_settings"], constant), _BEST
    )
    tests = _without(tables["tests"], constant)
    if across and tests:
        reported, plots = _matrix(_named(as_served(tables["tests"]), ["regime", *_OPTIONAL]), score)
    else:
        reported, plots = _paper_table(as_served(tests), score), []
    reported = replace(reported, note=f"{reported.note} {rule}")
    plots = [replace(plot, caption=f"{plot.caption} {rule}") for plot in plots]
    parts: list[str | ReportTable | Plot] = [
        ReportTable("failures", "Failed cells", failed),
        *(f"{row['data']}: {row['finding']}" for row in tables["findings"]),
        regimes,
        table("seeds", "The seeds pooled", _without(summary, constant) * has_seeds, _POOLED),
        best,
        reported,
        *plots,
        Plot(
            "curves",
            f"Learning curves, with 95% intervals. {rule}",
            learning,
            _on_curves(drawn),
            3.4,
            4.8,
        ),
        *overtakings,
        Plot(
            "scores",
            f"Each system with its 95% interval. {rule}",
            dots,
            named,
            height_for(named, 0.2),
        ),
        contrasts,
        table("tests", "Every test score", tests, _REPORTED),
        table("cells", "Every cell", _without(cells, []), "With 95% intervals and training times."),
    ]
    further = [each for each in (best, reported) if each.rows]
    return Page(title, parts, [regimes, rule, *further, *overtakings, contrasts, *one_seed])


def score_name(rows: Records) -> str:
    """The name of the score that the rows' decisions serve."""
    names = dict.fromkeys(row.get("measure") or "macro-F1" for row in rows)
    return " or ".join(names) or "macro-F1"


def as_served(rows: Records) -> Records:
    """For showing: where a task serves one class, that class's F1 takes the place of macro-F1."""
    places = {"macro_f1": "class_f1", "low": "class_f1_low", "high": "class_f1_high"}
    places |= {"raw": "raw_class_f1"}
    return [
        row | {key: row[own] for key, own in places.items() if row.get(own) is not None}
        for row in rows
    ]


def _shown(row: Record, spread: float | None = None) -> str:
    """A score with its spread or else its interval, and beside it any other rule's score."""
    score = with_interval(row["macro_f1"], row["low"], row["high"])
    parts = [score if spread is None else f"{row['macro_f1']:.3f} ± {spread:.3f}"]
    if row["rule"] != PAPERS_RULE:
        parts.append(f"raw {row['raw']:.3f}")
    if row.get("shares_matched") is not None:
        parts.append(f"shares matched {row['shares_matched']:.3f}")
    return ", ".join(parts)


def _paper_table(tests: Records, score: str) -> ReportTable:
    """A row for each system, and a column for each test set."""
    columns = [key for key in (*CONDITIONS, "rule", "measure") if tests and key in tests[0]]
    rows = [
        dict(zip(columns, values, strict=True))
        | {"held out (chooses)": own[0]["held_out"], "chosen": "yes" * own[0]["chosen"]}
        | {f"{row['test']} (reports)": _shown(row, row.get("seed_sd")) for row in own}
        for values, own in grouped(tests, columns).items()
    ]
    note = f"{_REPORTED} A test has the mean ± the SD over the seeds, or one seed's 95% interval."
    return ReportTable("paper", f"{_heading(score)}, held out and on the tests", rows, note)


def _matrix(tests: Records, score: str) -> tuple[ReportTable, list[Plot]]:
    """Down, what a system was trained on, and across, what it was tested on."""
    order = list(dict.fromkeys(row["test"] for row in tests))
    tests = sorted(tests, key=lambda row: [*order, row["data"]].index(row["data"]))
    rows = [
        {"task": task, "system": name, "rule": own[0]["rule"], "trained on": data}
        | {row["test"]: _shown(row) for row in own}
        for (task, name), of_system in grouped(tests, ["task", "name"]).items()
        for (data,), own in grouped(of_system, ["data"]).items()
    ]
    note = f"With 95% intervals. No training row duplicates a text of any test. {_REPORTED}"
    panels, width = panels_by(tests, "name", "task"), 1.8 + 0.8 * len(order)
    height = 1.2 + 0.55 * len({row["data"] for row in tests})
    title = f"{_heading(score)} across corpora"
    plot = Plot("matrix", f"{title}.", heat_map("data", "test"), panels, height, width)
    return ReportTable("matrix", title, rows, note), [plot]


def _heading(words: str) -> str:
    return words[0].upper() + words[1:]


def _varying(rows: Records, columns: Sequence[str]) -> list[str]:
    return [column for column in columns if len({row[column] for row in rows}) > 1]


def _only(rows: Records, columns: Sequence[str]) -> Records:
    return [{column: row.get(column) for column in columns} for row in rows]


def _without(rows: Records, columns: Sequence[str]) -> Records:
    """Drop `columns`, and also the columns that are empty throughout."""
    keys = dict.fromkeys(key for row in rows for key in row)
    filled = [key for key in keys if any(row.get(key) is not None for row in rows)]
    return _only(rows, [key for key in filled if key not in columns])


def _by_regime(summary: Records, constant: list[str]) -> Records:
    def spread(own: Records) -> Record:
        counts = " or ".join(dict.fromkeys(str(row["folds"]) for row in own if row["folds"] > 1))
        seeds = max(row["seeds"] for row in own)
        of_seeds = f" of {seeds} seeds" * (seeds > 1)
        return {"spread": f"± SD over {counts} folds{of_seeds}" if counts else "95% interval"}

    columns = [key for key in (*CONDITIONS, "rule") if key not in ("regime", *constant)]
    in_order = sorted(as_served(summary), key=lambda row: (row["data"], row["task"]))
    regimes = dict.fromkeys(row["regime"] for row in in_order)
    return [
        dict(zip(columns, values, strict=True))
        | regimes
        | {row["regime"]: _shown(row, row["sd"]) for row in own}
        | spread(own)
        | {key: own[0][key] for key in own[0].keys() & {"measure"}}
        for values, own in grouped(in_order, columns).items()
    ]


def _named(rows: Records, columns: Sequence[str]) -> Records:
    """Give each row a `name`: its member, and whichever of `columns` vary on its data and task."""
    named = []
    for own in grouped(rows, ["data", "task"]).values():
        varying = dict.fromkeys(["member", *_varying(own, columns)])
        named += [row | {"name": ", ".join(str(row[key]) for key in varying)} for row in own]
    return sorted(named, key=lambda row: (row["data"], row["task"], row["member"]))


def _on_curves(summary: Records) -> dict[str, Records]:
    lines = grouped(summary, [key for key in CONDITIONS if key != "size"]).values()
    rows = [row for line in lines if len(line) > 1 for row in line]
    return panels_by(_named(rows, ["regime", "extra", "normaliser", "settings"]), "data", "task")
