"""What `affront study` shows: members by regimes, learning curves and contrasts."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, permutations

from affront.reports.pages import Page
from affront.reports.plots import Plot, curves, heat_map, height_for, intervals, panels_by
from affront.reports.report_tables import ReportTable, with_interval
from affront.studies.grid import MIXED_RULES
from affront.studies.grid_scores import CONDITIONS
from affront.studies.tables import Record, Records, grouped

PAIRED = (
    "The difference is first less second, on the rows that both predicted, with its 95% paired "
    "bootstrap interval. A side is ahead if the permutation test's p, after Holm's correction, is "
    "below 0.05."
)
_POOLED = (
    "Over several seeds, a score is their mean, and its 95% bootstrap interval resamples both the "
    "rows and the seeds."
)
_BEST = (
    "Macro-F1 is cross-fitted: each fold of the held-out rows is answered by the setting that is "
    'best on the others. "When chosen" is the listed setting\'s score on the rows that chose it, '
    "which flatters it."
)
_REPORTED = "The held-out rows choose, and a test set only reports."
_OPTIONAL = ("size", "extra", "normaliser", "settings")


def study_page(title: str, tables: dict[str, Records], across: bool = False) -> Page:
    tables = {"best_settings": [], "tests": []} | tables
    cells, summary = tables["cells"], tables["summary"]
    constant = [key for key in ("data", *_OPTIONAL, "rule") if not _varying(cells, [key])]
    has_seeds = any(row["seeds"] > 1 for row in summary)
    constant += ["seed"] * (not _varying(cells, ["seed"])) + ["seeds"] * (not has_seeds)
    regimes = ReportTable(
        "regimes",
        "Held-out macro-F1 by member and regime",
        _by_regime(summary, constant),
        "The mean over the seeds, ± the standard deviation of single folds' scores. Where only one "
        "fold was run, the 95% bootstrap interval stands in its place.",
    )
    tested = _without(tables["contrasts"], [*constant, "axis"])
    contrasts = ReportTable("contrasts", "Contrasts", tested, PAIRED + f" {_POOLED}" * has_seeds)
    pooled = ReportTable(
        "seeds", "The seeds pooled", _without(summary, constant) * has_seeds, _POOLED
    )
    mixed = [f"This study {MIXED_RULES}"] * ("rule" not in constant)
    failed = [row for row in cells if row["error"]]
    failures = ReportTable(
        "failures", "Failed cells", _only(failed, [*CONDITIONS, "seed", "error"])
    )
    on_curves = _on_curves(summary)
    overtakings = [line for title, own in on_curves.items() for line in _overtakings(title, own)]
    named = panels_by(_named(summary, ["member", "regime", *_OPTIONAL]), "data", "task")
    dots = intervals("name", "macro_f1", "macro-F1")
    learning = curves("name", "training_rows", "training rows per fold")
    best = ReportTable(
        "best_settings", "The best settings", _without(tables["best_settings"], constant), _BEST
    )
    tests = _without(tables["tests"], constant)
    if across and tests:
        reported, plots = _matrix(_named(tables["tests"], ["regime", *_OPTIONAL]))
    else:
        reported, plots = _paper_table(tests), []
    parts: list[str | ReportTable | Plot] = [
        failures,
        *mixed,
        regimes,
        pooled,
        best,
        reported,
        *plots,
        Plot("curves", "Learning curves, with 95% intervals.", learning, on_curves, 3.4, 4.8),
        *overtakings,
        Plot("scores", "Each system with its 95% interval.", dots, named, height_for(named, 0.2)),
        contrasts,
        ReportTable("tests", "Every test score", tests, _REPORTED),
        ReportTable(
            "cells",
            "Every cell",
            _without(cells, []),
            "With 95% bootstrap intervals, and the time to train.",
        ),
    ]
    return Page(
        title,
        parts,
        printed=[
            regimes,
            *mixed,
            *(t for t in (best, reported) if t.rows),
            *overtakings,
            contrasts,
        ],
    )


def _paper_table(tests: Records) -> ReportTable:
    """A row for each system, and a column for each test set."""

    def shown(row: Record) -> str:
        if row.get("seed_sd") is None:
            return with_interval(row["macro_f1"], row["low"], row["high"])
        return f"{row['macro_f1']:.3f} ± {row['seed_sd']:.3f}"

    columns = [key for key in CONDITIONS if tests and key in tests[0]]
    rows = [
        dict(zip(columns, values, strict=True))
        | {"held out (chooses)": own[0]["held_out"], "chosen": "yes" * own[0]["chosen"]}
        | {f"{row['test']} (reports)": shown(row) for row in own}
        for values, own in grouped(tests, columns).items()
    ]
    note = f"{_REPORTED} A test has the mean ± the SD over the seeds, or one seed's 95% interval."
    return ReportTable("paper", "Macro-F1, held out and on the tests", rows, note)


def _matrix(tests: Records) -> tuple[ReportTable, list[Plot]]:
    """Down, what a system was trained on, and across, what it was tested on."""
    order = list(dict.fromkeys(row["test"] for row in tests))
    tests = sorted(tests, key=lambda row: [*order, row["data"]].index(row["data"]))
    rows = [
        {"task": task, "system": name, "trained on": data}
        | {row["test"]: with_interval(row["macro_f1"], row["low"], row["high"]) for row in own}
        for (task, name), of_system in grouped(tests, ["task", "name"]).items()
        for (data,), own in grouped(of_system, ["data"]).items()
    ]
    note = f"With 95% intervals. No training row duplicates a text of any test. {_REPORTED}"
    panels, width = panels_by(tests, "name", "task"), 1.8 + 0.8 * len(order)
    height = 1.2 + 0.55 * len({row["data"] for row in tests})
    plot = Plot(
        "matrix", "Macro-F1 across corpora.", heat_map("data", "test"), panels, height, width
    )
    return ReportTable("matrix", "Macro-F1 across corpora", rows, note), [plot]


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
    def shown(row: Record) -> str:
        if row["sd"] is None:
            return with_interval(row["macro_f1"], row["low"], row["high"])
        return f"{row['macro_f1']:.3f} ± {row['sd']:.3f}"

    def spread(own: Records) -> Record:
        counts = " or ".join(dict.fromkeys(str(row["folds"]) for row in own if row["folds"] > 1))
        seeds = max(row["seeds"] for row in own)
        of_seeds = f" of {seeds} seeds" * (seeds > 1)
        return {"spread": f"± SD over {counts} folds{of_seeds}" if counts else "95% interval"}

    columns = [key for key in (*CONDITIONS, "rule") if key not in ("regime", *constant)]
    in_order = sorted(summary, key=lambda row: (row["data"], row["task"]))
    regimes = dict.fromkeys(row["regime"] for row in in_order)
    return [
        dict(zip(columns, values, strict=True))
        | regimes
        | {row["regime"]: shown(row) for row in own}
        | spread(own)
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


def _overtakings(title: str, rows: Records) -> Iterator[str]:
    scores = {
        name: {row["size"]: row for row in sorted(own, key=lambda row: row["training_rows"])}
        for (name,), own in grouped(rows, ["name"]).items()
    }
    for (one, ours), (other, theirs) in permutations(scores.items(), 2):
        leads = [
            (row["training_rows"], row["macro_f1"] - theirs[size]["macro_f1"])
            for size, row in ours.items()
            if size in theirs
        ]
        for (fewer, before), (more, after) in pairwise(leads):
            if before < 0 < after:
                yield (
                    f"On {title}, {one} overtakes {other} between {fewer:,} and {more:,} rows "
                    f"({before:+.3f}, then {after:+.3f})."
                )
