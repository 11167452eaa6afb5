"""`affront check`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import affront
from affront._base.errors import AffrontError
from affront.cli.options import (
    Columns,
    Encoding,
    IdColumn,
    LabelColumns,
    TextColumn,
)
from affront.cli.output import Output


def check(
    files: Annotated[
        list[str], Argument(help="Tables, folders, corpora or a declaration; training data first.")
    ],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Also write a page, and a table of every flaw.")
    ] = None,
    text_column: TextColumn = None,
    id_column: IdColumn = None,
    label_column: LabelColumns = None,
    encoding: Encoding = None,
    columns: Columns = None,
) -> None:
    """Say how files are read, and what is wrong with them."""
    from affront.reports.check_page import check_page
    from affront.reports.terminal import print_parts
    from affront.studies.checking import UNREADABLE

    output = out and Output(out, "check")
    tables = affront.check(
        *files,
        text=text_column,
        id=id_column,
        labels=label_column,
        encoding=encoding,
        columns=columns,
    )
    if output:
        output.publish(check_page(tables), "")
    else:
        print_parts(check_page(tables).printed)
    if errors := [row["detail"] for row in tables["flaws"] if row["flaw"] == UNREADABLE]:
        raise AffrontError("\n".join(errors))
