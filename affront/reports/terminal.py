"""Score tables for the terminal."""

import sys
from collections.abc import Sequence

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from affront.metrics.scores import class_scores
from affront.recipes.plan import ENSEMBLE, MAJORITY
from affront.reports.escaping import one_line
from affront.reports.html import some_classes
from affront.reports.report_tables import Listing, ReportTable
from affront.reports.score_tables import ONE_RULE, ScoreGrid, further_tables, score_grids
from affront.studies.tables import Record, Records

_WIDEST = 200


def print_scores(scores: Records) -> None:
    for grid in score_grids(scores):
        print_table(_table(grid))
    if any("raw" in score for score in scores):
        print(ONE_RULE)
    print_parts(further_tables(scores))


def print_class_figures(scores: Records) -> None:
    table = new_table("Per class", ["task", "class", "rows", "precision", "recall", "F1"])
    for score in (score for score in scores if "confusion" in score):
        confusion = np.array(score["confusion"])
        columns = (score["classes"], confusion.sum(1), *class_scores(confusion))
        for name, rows, *figures in zip(*columns, strict=True):
            cells = [score["task"], name, f"{rows:,}", *(f"{x:.3f}" for x in figures)]
            table.add_row(*map(_text, cells))
    print_table(table)


def print_parts(parts: Sequence[str | ReportTable]) -> None:
    for part in parts:
        if isinstance(part, Listing):
            print("", *map(one_line, part.split("\n")), sep="\n")
        elif isinstance(part, str):
            print(one_line(part))
        elif part.rows:
            table = new_table(part.title, part.headings)
            for row in part.cells:
                table.add_row(*map(_text, row))
            print_table(table)


def new_table(title: str, headings: Sequence[str]) -> Table:
    table = Table(
        title=_text(title),
        title_justify="left",
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        collapse_padding=True,
    )
    for heading in headings:
        table.add_column(_text(heading), overflow="fold")
    table.min_width = len(title)
    return table


def print_table(table: Table) -> None:
    """Print to standard output. In a file or a pipe, rows are not folded to 80 columns."""
    Console(width=None if sys.stdout.isatty() else _WIDEST).print(table)


def _table(grid: ScoreGrid) -> Table:
    table = new_table(f"{grid.title}: macro-F1 (95% interval)", ["", *grid.headings])
    for system, results in grid.rows.items():
        style = {ENSEMBLE: "bold", MAJORITY: "dim"}.get(system)
        table.add_row(_text(system), *map(_cell, results), style=style)
    return table


def _cell(score: Record | None) -> Text:
    if score is None:
        return Text()
    cell = Text("{macro_f1:.3f} ({low:.3f}-{high:.3f})".format_map(score))
    if absent := score["absent_classes"]:
        cell.append("\n" + one_line(f"{some_classes(absent)} absent from the gold!"))
    if score["predicts_one_class"] and score["system"] != MAJORITY:
        cell.append("\nonly one class!")
    if raw := score["raw"]:
        cell.append(
            f"\n{raw['macro_f1']:.3f} raw{', one class' * raw['predicts_one_class']}", "dim"
        )
    return cell


def _text(value: str) -> Text:
    """Users' names and labels are neither markup nor commands to the terminal."""
    return Text(one_line(value))
