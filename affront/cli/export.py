"""`affront export`."""

from pathlib import Path

import affront
from affront._base.progress import log
from affront.cli import options
from affront.cli.commands import argument, flag, takes
from affront.cli.output import Output


@takes(
    argument("run", Path, "A run's folder."),
    flag("--out DIR", "The folder to write. By default, runs/export-RUN.", Path),
    flag("--int8", "Round the weights, to be smaller and faster but less exact."),
    options.PLUGIN,
)
def export(run: Path, out: Path | None, int8: bool) -> None:
    """Write a run's model so that it predicts without torch."""
    from affront.reports.report_tables import ReportTable
    from affront.reports.terminal import print_parts

    with Output(out, "model").folder(f"export-{run.resolve().name}", run, int8) as out:
        found = affront.export(run, out, int8=int8)
    print_parts([ReportTable("export", "The export against the run, on held-out rows", found)])
    log.info("Wrote %s", out)
