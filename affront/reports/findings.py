"""The folder that every study writes: each table and plot in each format, and one page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from affront._base.folders import output_folder
from affront.reports.html import render
from affront.reports.plots import Plot
from affront.reports.sheets import Sheet, as_csv, as_latex, as_markdown

# A table past this length is data to load, not to read or typeset.
ROWS_TO_READ = 500


@dataclass(frozen=True)
class Findings:
    """`parts` in the page's order; a string is a paragraph. `printed` also go to the terminal."""

    title: str
    parts: Sequence[str | Sheet | Plot]
    printed: Sequence[str | Sheet] = ()
    files: Mapping[str, bytes] = field(default_factory=dict)


def write_findings(findings: Findings, folder: Path, kind: str) -> None:
    sheets = [part for part in findings.parts if isinstance(part, Sheet) and part.rows]
    plots = [part for part in findings.parts if isinstance(part, Plot) and part.panels]
    files = dict(findings.files)
    for sheet in sheets:
        files[f"{sheet.name}.csv"] = as_csv(sheet)
        if len(sheet.rows) <= ROWS_TO_READ:
            files[f"{sheet.name}.md"] = as_markdown(sheet).encode()
            files[f"{sheet.name}.tex"] = as_latex(sheet).encode()
    files |= {f"{plot.name}.{form}": plot.render(form) for plot in plots for form in ("svg", "pdf")}
    parts = [part for part in findings.parts if isinstance(part, str) or part in [*sheets, *plots]]
    files["report.html"] = render("findings.html", heading=findings.title, parts=parts).encode()
    with output_folder(folder, kind) as draft:
        for name, content in files.items():
            (draft / name).write_bytes(content)
