"""`affront annotate`."""

from pathlib import Path
from typing import Any

import affront
from affront.cli import options
from affront.cli.commands import argument, flag, takes
from affront.cli.output import Output


@takes(
    argument("file", Path, "A table of ratings."),
    flag("--rater COLUMN...", "One rater's labels."),
    flag("--votes COLUMN...", "One class's number of votes."),
    options.OUT,
    *options.reading("text", "id"),
)
def annotate(file: Path, out: Path | None, **others: Any) -> None:
    """Turn several raters' labels into one, with the ties and Fleiss' kappa."""
    from affront.reports.analysis_pages import annotation_page

    output, tables = Output(out, "annotation"), affront.annotate(file, **others)
    output.publish(annotation_page(file.name, tables), file.stem, file, *others.values())
