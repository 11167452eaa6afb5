"""`affront explain`."""

from pathlib import Path
from typing import Any

import affront
from affront._base.progress import log
from affront.cli import options
from affront.cli.commands import argument, flag, takes


@takes(
    argument("text", str, "One text, in quotes."),
    options.MODEL,
    options.CLASS,
    flag("--context TEXT", "The second text, for a model that reads one."),
    flag("--html FILE", "Write a page instead.", Path),
    options.PLUGIN,
)
def explain(text: str, html: Path | None, **others: Any) -> None:
    """Show why a text gets its labels."""
    from affront._base.files import check_output, whole_file
    from affront.reports.explanation import explanation_page, print_explanation

    if html:
        check_output(html, flag="--html")
    # Python keeps an argument's stray bytes as half characters, which nothing can print.
    text = text.encode(errors="replace").decode()
    tables = affront.explain(text, **others)
    if html is None:
        return print_explanation(text, tables)
    with whole_file(html) as draft:
        draft.write_text(explanation_page(text, tables), encoding="utf-8")
    return log.info("Wrote %s", html)
