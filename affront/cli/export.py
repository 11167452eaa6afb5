"""`affront export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import affront
from affront._base.progress import log
from affront.cli.options import Plugins
from affront.cli.output import Output


def export(
    run: Annotated[Path, Argument(help="A run's folder.")],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The folder to write. By default, runs/export-RUN.")
    ] = None,
    int8: Annotated[
        bool, Option("--int8", help="Round the weights, to be smaller and faster but less exact.")
    ] = False,
    plugin: Plugins = None,
) -> None:
    """Write a run's model so that it predicts without torch."""
    from affront.reports.report_tables import ReportTable
    from affront.reports.terminal import print_parts

    with Output(out, "model").folder(f"export-{run.resolve().name}", run, int8) as out:
        found = affront.export(run, out, int8=int8)
    print_parts([ReportTable("export", "The export against the run, on held-out rows", found)])
    log.info("Wrote %s", out)
