"""A table as CSV, Markdown, LaTeX and terminal text. In each, users' text stays text."""

import csv
import io
import math
import re
from dataclasses import dataclass, replace
from typing import Any

from affront.reports.escaping import not_a_formula, one_line
from affront.studies.tables import SMALLEST_P, Records

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"}
# After \\, a bracket or a star would be read as its argument.
_LATEX |= {mark: f"{{{mark}}}" for mark in "[*"} | {mark: f"\\{mark}" for mark in "&%$#_{}"}
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$]")


class Listing(str):
    """A part of a page whose lines are kept, to be copied."""

    is_listing = True


@dataclass(frozen=True, eq=False)
class ReportTable:
    """`name` names its files. `note` says how to read it."""

    name: str
    title: str
    rows: Records
    note: str = ""

    def head(self, rows: int) -> "ReportTable":
        return replace(self, rows=self.rows[:rows])

    @property
    def columns(self) -> list[str]:
        columns = dict.fromkeys(column for row in self.rows for column in row)
        return [c for c in columns if c not in _ONLY_IF_FILLED or any(r.get(c) for r in self.rows)]

    @property
    def headings(self) -> list[str]:
        return [_HEADINGS.get(column, one_line(column)) for column in self.columns]

    @property
    def cells(self) -> list[list[str]]:
        columns = self.columns
        return [[_shown(column, row.get(column)) for column in columns] for row in self.rows]

    @property
    def numeric(self) -> list[bool]:
        return [not any(isinstance(row.get(c), str) for row in self.rows) for c in self.columns]


_ONLY_IF_FILLED = ("absent_classes",)
_HEADINGS = {"macro_f1": "macro-F1", "raw": "raw macro-F1", "p_holm": "p (Holm)"}
_HEADINGS |= {"first_f1": "first's F1", "second_f1": "second's F1"}
_HEADINGS |= {"class_f1": "the class's F1", "raw_class_f1": "the class's raw F1"}
_HEADINGS |= {"sd": "SD over folds", "seed_sd": "SD over seeds"}
_HEADINGS |= {"cross_entropy": "cross-entropy", "cross_entropy_p": "p"}
_HEADINGS |= {"absent_classes": "absent from the gold"}
_WITH_INTERVALS = ("cost", "gap", "class_f1", "cross_entropy")
_HEADINGS |= {f"{key}_{end}": end for key in _WITH_INTERVALS for end in ("low", "high")}
# Only our own keys lose their underscores, since a heading may be a user's name.
_SPACED = "training_rows when_chosen same_label both_wrong votes_for changed_labels held_out "
_SPACED += "mean_difference largest_difference raw_difference shares_matched verdict_on"
_HEADINGS |= {key: key.replace("_", " ") for key in _SPACED.split()}


def as_csv(table: ReportTable) -> bytes:
    """The table in full precision. The byte-order mark tells a spreadsheet that this is UTF-8."""

    def safe(value: Any) -> Any:
        return not_a_formula(value) if isinstance(value, str) else value

    text, columns = io.StringIO(), table.columns
    lines: list[list[Any]] = [
        columns,
        *([row.get(column) for column in columns] for row in table.rows),
    ]
    csv.writer(text).writerows(map(safe, line) for line in lines)
    return text.getvalue().encode("utf-8-sig", errors="replace")


def typeset(table: ReportTable) -> dict[str, bytes]:
    """The table as a Markdown file and a LaTeX file, by their names."""
    forms = {"md": as_markdown, "tex": as_latex}
    return {f"{table.name}.{ending}": form(table).encode() for ending, form in forms.items()}


def with_interval(value: float, low: float, high: float) -> str:
    return f"{value:.3f} ({low:.3f} to {high:.3f})"


def as_markdown(table: ReportTable) -> str:
    def escaped(text: str) -> str:
        return _MARKDOWN.sub(r"\\\g<0>", one_line(text))

    lines = [f"| {' | '.join(map(escaped, row))} |" for row in [table.headings, *table.cells]]
    lines.insert(1, f"|{'|'.join('---:' if right else '---' for right in table.numeric)}|")
    return "\n".join([f"**{escaped(table.title)}.** {table.note}".strip(), "", *lines, ""])


def as_latex(table: ReportTable) -> str:
    """A `tabular` in the style of the booktabs package, with the note as its last row."""
    escapes = str.maketrans(_LATEX)
    head, *body = (
        " & ".join(cell.translate(escapes) for cell in row) + r" \\"
        for row in [table.headings, *table.cells]
    )
    begin = rf"\begin{{tabular}}{{{''.join('r' if right else 'l' for right in table.numeric)}}}"
    lines = [begin, r"\toprule", head, r"\midrule", *body, r"\bottomrule"]
    if note := one_line(table.note).translate(escapes):
        span = rf"\multicolumn{{{len(table.columns)}}}{{p{{0.9\linewidth}}}}"
        lines.append(rf"{span}{{\footnotesize {note}}} \\")
    return "\n".join([f"% {one_line(table.title)}", *lines, r"\end{tabular}", ""])


def _shown(column: str, value: Any) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if column in ("p", "p_holm") and value < SMALLEST_P:
        return f"<{SMALLEST_P}"
    if isinstance(value, float):
        return format(value, {"p": ".4f", "p_holm": ".4f", "seconds": ".1f"}.get(column, "z.3f"))
    return one_line(str(value))
