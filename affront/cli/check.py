"""`affront check`."""

from pathlib import Path
from typing import Any

import affront
from affront._base.errors import AffrontError
from affront.cli import options
from affront.cli.commands import argument, flag, takes
from affront.cli.output import Output


@takes(
    argument("files", list[str], "Tables, folders, corpora or a declaration; training data first."),
    flag("--out DIR", "Also write a page, and a table of every flaw.", Path),
    *options.reading("text", "id", "labels"),
)
def check(files: list[str], out: Path | None, **reading: Any) -> None:
    """Say how files are read, and what is wrong with them."""
    from affront.reports.check_page import check_page
    from affront.reports.terminal import print_parts
    from affront.studies.checking import UNREADABLE

    output = out and Output(out, "check")
    tables = affront.check(*files, **reading)
    if output:
        output.publish(check_page(tables), "")
    else:
        print_parts(check_page(tables).printed)
    if errors := [row["detail"] for row in tables["flaws"] if row["flaw"] == UNREADABLE]:
        raise AffrontError("\n".join(errors))
