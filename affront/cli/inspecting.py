"""Commands that look into a model, or into files."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from affront._base.errors import AffrontError
from affront._base.progress import log
from affront.cli.options import (
    ClassName,
    Columns,
    Encoding,
    IdColumn,
    LabelColumns,
    ModelOrBundled,
    Out,
    TextColumn,
)
from affront.cli.output import output_place, publish


def explain(
    text: Annotated[str, Argument(help="One text, in quotes.")],
    model: ModelOrBundled = None,
    class_name: ClassName = None,
    html: Annotated[Path | None, Option(metavar="FILE", help="Write a page instead.")] = None,
) -> None:
    """Show why a text gets its labels."""
    from affront._base.files import check_output, whole_file
    from affront.experiment.predicting import open_model
    from affront.reports.explanation import explanation_page, print_explanation
    from affront.studies import explanation

    if html:
        check_output(html, flag="--html")
    # Python keeps an argument's stray bytes as half characters, which nothing can print.
    text = text.encode(errors="replace").decode()
    found = explanation.explain(text, open_model(model), class_name)
    if html is None:
        return print_explanation(found)
    with whole_file(html) as draft:
        draft.write_text(explanation_page(found), encoding="utf-8")
    return log.info("Wrote %s", html)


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
) -> None:
    """Show where a model fails: hate, identities and disguises."""
    from affront.reports.audit_findings import audit_findings
    from affront.studies import auditing

    name = model.resolve().name if model else "bundled"
    out = output_place(out, "audit", name)
    suite = False if no_hatecheck else hatecheck or True
    tables = auditing.audit(model, class_name=class_name, sentences=sentences, hatecheck=suite)
    publish(audit_findings(name if model else "the bundled model", tables), out, "audit")


def check(
    files: Annotated[list[str], Argument(help="Tables, folders or corpora; training data first.")],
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
    from affront.data.tables import read_options
    from affront.reports.check_findings import check_findings
    from affront.reports.terminal import print_parts
    from affront.studies import checking

    out = out and output_place(out, "check", "")
    options = read_options(text_column, id_column, label_column, encoding, columns)
    tables = checking.check(files, options)
    if out:
        publish(check_findings(tables), out, "check")
    else:
        print_parts(check_findings(tables).printed)
    if errors := [row["detail"] for row in tables["flaws"] if row["flaw"] == checking.UNREADABLE]:
        raise AffrontError("\n".join(errors))
