"""`affront annotate`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

import affront
from affront.cli.options import Out, repeated
from affront.cli.output import Output
from affront.cli.reading import reads


@reads("text", "id")
def annotate(
    file: Annotated[Path, Argument(help="A table of ratings.")],
    rater: Annotated[list[str] | None, repeated("COLUMN", "One rater's labels.")] = None,
    votes: Annotated[list[str] | None, repeated("COLUMN", "One class's number of votes.")] = None,
    out: Out = None,
    **reading: Any,
) -> None:
    """Turn several raters' labels into one, with the ties and Fleiss' kappa."""
    from affront.reports.analysis_pages import annotation_page

    output = Output(out, "annotation")
    tables = affront.annotate(
        file,
        raters=rater or (),
        votes=votes or (),
        **reading,
    )
    output.publish(
        annotation_page(file.name, tables), file.stem, file, rater, votes, reading["where"]
    )
