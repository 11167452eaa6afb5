"""`affront audit`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import affront
from affront.cli.options import (
    ClassName,
    ModelOrBundled,
    Out,
    Plugins,
)
from affront.cli.output import Output


def audit(
    model: ModelOrBundled = None,
    out: Out = None,
    class_name: ClassName = None,
    sentences: Annotated[
        Path | None, Option(metavar="FILE", help="Your own identities and insults, in TOML.")
    ] = None,
    hatecheck: Annotated[
        Path | None, Option(metavar="FILE", help="A suite in HateCheck's layout, in its place.")
    ] = None,
    no_hatecheck: Annotated[bool, Option("--no-hatecheck", help="Leave HateCheck out.")] = False,
    dialects: Annotated[
        tuple[Path, Path] | None,
        Option(metavar="FILE FILE", help="The same texts in two dialects, line by line."),
    ] = None,
    plugin: Plugins = None,
) -> None:
    """Show where a model fails: hate, identities, dialect and disguises."""
    from affront.reports.audit_page import audit_page

    name = "bundled" if model is None else Path(model).resolve().name
    output = Output(out, "audit")
    suite = False if no_hatecheck else hatecheck or True
    tables = affront.audit(
        model, class_name=class_name, sentences=sentences, hatecheck=suite, dialects=dialects
    )
    page = audit_page("the default model" if model is None else name, tables)
    output.publish(page, name, model, class_name, sentences, suite, dialects)
