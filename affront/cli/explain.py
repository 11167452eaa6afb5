"""`affront explain`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import affront
from affront._base.progress import log
from affront.cli.options import (
    ClassName,
    ModelOrBundled,
    Plugins,
)


def explain(
    text: Annotated[str, Argument(help="One text, in quotes.")],
    model: ModelOrBundled = None,
    class_name: ClassName = None,
    context: Annotated[
        str | None, Option(metavar="TEXT", help="The second text, for a model that reads one.")
    ] = None,
    html: Annotated[Path | None, Option(metavar="FILE", help="Write a page instead.")] = None,
    plugin: Plugins = None,
) -> None:
    """Show why a text gets its labels."""
    from affront._base.files import check_output, whole_file
    from affront.reports.explanation import explanation_page, print_explanation

    if html:
        check_output(html, flag="--html")
    # Python keeps an argument's stray bytes as half characters, which nothing can print.
    text = text.encode(errors="replace").decode()
    tables = affront.explain(text, model, class_name=class_name, context=context)
    if html is None:
        return print_explanation(text, tables)
    with whole_file(html) as draft:
        draft.write_text(explanation_page(text, tables), encoding="utf-8")
    return log.info("Wrote %s", html)
