"""`affront compare`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

import affront
from affront.cli.options import Out, PredictionColumn
from affront.cli.output import Output
from affront.cli.reading import reads


@reads("id", "labels", "group")
def compare(
    systems: Annotated[
        list[str], Argument(help="Each is a RUN, a RUN:MEMBER or a prediction file.")
    ],
    gold: Annotated[Path | None, Option(metavar="FILE", help="The labels, for files.")] = None,
    task: Annotated[str | None, Option(metavar="NAME", help="Compare on this task only.")] = None,
    split: Annotated[
        Literal["oof", "test"] | None,
        Option(help="Which rows of a run count. By default oof, or test with --gold."),
    ] = None,
    out: Out = None,
    prediction_column: PredictionColumn = None,
    **reading: Any,
) -> None:
    """Say whether the data can tell systems apart."""
    from affront.reports.analysis_pages import comparison_page

    output = Output(out, "comparison")
    rows = affront.compare(
        *systems,
        gold=gold,
        task=task,
        split=split,
        prediction_column=prediction_column,
        **reading,
    )
    output.publish(comparison_page(rows), "latest")
