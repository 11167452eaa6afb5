"""`affront ablate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import affront
from affront.cli.options import (
    Out,
)
from affront.cli.output import Output


def ablate(run: Annotated[Path, Argument(help="A run's folder.")], out: Out = None) -> None:
    """Show what each member adds to a run's ensemble."""
    from affront.reports.analysis_pages import ablation_page

    name = run.resolve().name
    output = Output(out, "ablation")
    output.publish(ablation_page(name, affront.ablate(run)), name, run)
