"""`affront ablate`."""

from pathlib import Path

import affront
from affront.cli import options
from affront.cli.commands import argument, takes
from affront.cli.output import Output


@takes(argument("run", Path, "A run's folder."), options.OUT)
def ablate(run: Path, out: Path | None) -> None:
    """Show what each member adds to a run's ensemble."""
    from affront.reports.analysis_pages import ablation_page

    name = run.resolve().name
    output = Output(out, "ablation")
    output.publish(ablation_page(name, affront.ablate(run)), name, run)
