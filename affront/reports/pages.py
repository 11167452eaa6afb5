"""The folder that every study writes: each table and plot in each format, and one page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from affront._base.folders import output_folder
from affront.reports.html import render
from affront.reports.plots import Plot
from affront.reports.report_tables import ReportTable, as_csv, typeset

# A table past this length is data to load, not to read or typeset.
ROWS_TO_READ = 500


@dataclass(frozen=True)
class Page:
    """`parts` in the page's order; a string is a paragraph. `printed` also go to the terminal."""

    title: str
    parts: Sequence[str | ReportTable | Plot]
    printed: Sequence[str | ReportTable] = ()
    files: Mapping[str, bytes] = field(default_factory=dict)


def write_page(page: Page, folder: Path, kind: str) -> None:
    titled = [part for part in page.parts if isinstance(part, ReportTable) and part.rows]
    plots = [part for part in page.parts if isinstance(part, Plot) and part.panels]
    files = dict(page.files)
    for table in titled:
        files[f"{table.name}.csv"] = as_csv(table)
        if len(table.rows) <= ROWS_TO_READ:
            files |= typeset(table)
    files |= {f"{plot.name}.{form}": plot.render(form) for plot in plots for form in ("svg", "pdf")}
    parts = [part for part in page.parts if isinstance(part, str) or part in [*titled, *plots]]
    files["report.html"] = render("tables.html", heading=page.title, parts=parts).encode()
    with output_folder(folder, kind) as draft:
        for name, content in files.items():
            (draft / name).write_bytes(content)
