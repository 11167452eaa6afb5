"""`affront audit`."""

from pathlib import Path
from typing import Any

import affront
from affront.cli import options
from affront.cli.commands import flag, takes
from affront.cli.output import Output


@takes(
    options.MODEL,
    options.OUT,
    options.CLASS,
    flag("--sentences FILE", "Your own identities and insults, in TOML.", Path),
    flag("--hatecheck FILE", "A suite in HateCheck's layout, in its place.", Path),
    flag("--no-hatecheck", "Leave HateCheck out.", name="without"),
    flag(
        "--dialects FILE FILE", "The same texts in two dialects, line by line.", tuple[Path, Path]
    ),
    options.PLUGIN,
)
def audit(
    model: str | None, out: Path | None, hatecheck: Path | None, without: bool, **others: Any
) -> None:
    """Show where a model fails: hate, identities, dialect and disguises."""
    from affront.reports.audit_page import audit_page

    name = "bundled" if model is None else Path(model).resolve().name
    output = Output(out, "audit")
    suite = False if without else hatecheck or True
    tables = affront.audit(model, hatecheck=suite, **others)
    page = audit_page("the default model" if model is None else name, tables)
    output.publish(page, name, model, suite, *others.values())
