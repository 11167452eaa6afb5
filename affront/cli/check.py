"""`affront check`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import affront
from affront._base.errors import AffrontError
from affront.cli.output import Output
from affront.cli.reading import reads


@reads("text", "id", "labels")
def check(
    files: Annotated[
        list[str], Argument(help="Tables, folders, corpora or a declaration; training data first.")
    ],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Also write a page, and a table of every flaw.")
    ] = None,
    **reading: Any,
) -> None:
    """Say how files are read, and what is wrong with them."""
    from affront.reports.check_page import check_page
    from affront.reports.terminal import print_parts
    from affront.studies.checking import UNREADABLE

    output = out and Output(out, "check")
    tables = affront.check(
        *files,
        **reading,
    )
    if output:
        output.publish(check_page(tables), "")
    else:
        print_parts(check_page(tables).printed)
    if errors := [row["detail"] for row in tables["flaws"] if row["flaw"] == UNREADABLE]:
        raise AffrontError("\n".join(errors))
