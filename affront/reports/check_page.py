"""What `affront check` shows."""

from pathlib import Path

from affront.reports.pages import Page
from affront.reports.report_tables import Listing, ReportTable
from affront.studies.tables import Records, grouped

_LINES_SHOWN = 5
_TO_DECLARE = (
    "A guess at the declaration. Check it, save it, and give the file to `affront run`. "
    "A line that starts with # is less sure."
)


def check_page(tables: dict[str, Records]) -> Page:
    paths = {row["file"] for rows in tables.values() for row in rows}
    if len({Path(path).name for path in paths}) == len(paths):
        tables = {
            name: [row | {"file": Path(row["file"]).name} for row in rows]
            for name, rows in tables.items()
        }
    placed = [row for row in tables["flaws"] if "line" in row]
    counts = [
        {"file": file, "flaw": flaw, "rows": len(rows), "lines": _lines(rows)}
        for (file, flaw), rows in grouped(placed, ["file", "flaw"]).items()
    ]
    leaks = [f"{row['file']}: {row['detail']}" for row in tables["flaws"] if row["flaw"] == "leak"]
    note = "Of the rows that hold the word, this share has the class."
    printed: list[str | ReportTable] = [
        ReportTable("files", "How each file was read", tables["files"]),
        ReportTable("classes", "Classes", tables["classes"]),
        ReportTable("keywords", "Words that most give away a label", tables["keywords"], note),
        ReportTable("flaw_counts", "Flaws", counts) if tables["flaws"] else "No flaw was found.",
        *leaks,
    ]
    files = {}
    for row in tables["declaration"]:
        printed += [_TO_DECLARE, Listing(row["toml"])]
        files["declaration.toml"] = row["toml"].encode(errors="replace")
    flaws = ReportTable("flaws", "Every flaw", tables["flaws"])
    return Page("Check", [*printed, flaws], printed, files)


def _lines(rows: Records) -> str:
    lines = sorted(row["line"] for row in rows)
    return ", ".join(map(str, lines[:_LINES_SHOWN])) + ", ..." * (len(lines) > _LINES_SHOWN)
