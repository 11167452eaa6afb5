"""What `affront study` shows: members by regimes, learning curves and contrasts."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, permutations

from affront.reports.pages import Page
from affront.reports.plots import Plot, curves, height_for, intervals, panels_by
from affront.reports.report_tables import ReportTable
from affront.studies.grid import CONDITIONS, MIXED_RULES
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
_OPTIONAL = ("size", "extra", "normaliser")


def study_page(title: str, tables: dict[str, Records]) -> Page:
    cells, summary = tables["cells"], tables["summary"]
    constant = [key for key in ("data", *_OPTIONAL, "rule") if not _varying(cells, [key])]
    has_seeds = any(row["seeds"] > 1 for row in summary)
    constant += ["seed"] * (not _varying(cells, ["seed"])) + ["seeds"] * (not has_seeds)
    regimes = ReportTable(
        "regimes",
        "Out-of-fold macro-F1 by member and regime",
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
    parts: list[str | ReportTable | Plot] = [
        failures,
        *mixed,
        regimes,
        pooled,
        Plot("curves", "Learning curves, with 95% intervals.", learning, on_curves, 3.4, 4.8),
        *overtakings,
        Plot("scores", "Each system with its 95% interval.", dots, named, height_for(named, 0.2)),
        contrasts,
        ReportTable(
            "cells",
            "Every cell",
            _without(cells, []),
            "With 95% bootstrap intervals, and the time to train.",
        ),
    ]
    return Page(title, parts, printed=[regimes, *mixed, *overtakings, contrasts])


def _varying(rows: Records, columns: Sequence[str]) -> list[str]:
    return [column for column in columns if len({row[column] for row in rows}) > 1]


def _only(rows: Records, columns: Sequence[str]) -> Records:
    return [{column: row[column] for column in columns} for row in rows]


def _without(rows: Records, columns: Sequence[str]) -> Records:
    """Also without the columns that are empty throughout."""
    filled = [key for key in (rows[0] if rows else ()) if any(r[key] is not None for r in rows)]
    return _only(rows, [key for key in filled if key not in columns])


def _by_regime(summary: Records, constant: list[str]) -> Records:
    def shown(row: Record) -> str:
        if row["sd"] is None:
            return f"{row['macro_f1']:.3f} ({row['low']:.3f} to {row['high']:.3f})"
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
    """With a `name` made of the member and whichever of `columns` vary on its data and task."""
    named = []
    for own in grouped(rows, ["data", "task"]).values():
        varying = dict.fromkeys(["member", *_varying(own, columns)])
        named += [row | {"name": ", ".join(str(row[key]) for key in varying)} for row in own]
    return sorted(named, key=lambda row: (row["data"], row["task"], row["member"]))


def _on_curves(summary: Records) -> dict[str, Records]:
    lines = grouped(summary, [key for key in CONDITIONS if key != "size"]).values()
    rows = [row for line in lines if len(line) > 1 for row in line]
    return panels_by(_named(rows, ["regime", "extra", "normaliser"]), "data", "task")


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
