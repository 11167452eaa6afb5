"""`affront compare`."""

from pathlib import Path
from typing import Any, Literal

import affront
from affront.cli import options
from affront.cli.commands import argument, flag, takes
from affront.cli.output import Output


@takes(
    argument("systems", list[str], "Each is a RUN, a RUN:MEMBER or a prediction file."),
    flag("--gold FILE", "The labels, for files.", Path),
    flag("--task NAME", "Compare on this task only."),
    flag(
        "--split",
        "Which rows of a run count. By default oof, or test with --gold.",
        Literal["oof", "test"],
    ),
    options.OUT,
    options.PREDICTION_COLUMN,
    *options.reading("id", "labels", "group"),
)
def compare(systems: list[str], out: Path | None, **others: Any) -> None:
    """Say whether the data can tell systems apart."""
    from affront.reports.analysis_pages import comparison_page

    Output(out, "comparison").publish(
        comparison_page(affront.compare(*systems, **others)), "latest"
    )
