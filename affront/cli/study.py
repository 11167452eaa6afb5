"""`affront study`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import affront
from affront._base.progress import log
from affront.cli.options import (
    Columns,
    ContextColumn,
    DataFile,
    DevSource,
    Encoding,
    GroupColumn,
    IdColumn,
    LabelColumns,
    Missing,
    Out,
    Plugins,
    SplitColumn,
    StoreFolder,
    TextColumn,
    Unlabelled,
    Workers,
    repeated,
)
from affront.cli.output import Output


def study(
    spec: Annotated[str, Argument(help="A bundled spec's name, or a TOML file.")],
    out: Out = None,
    train: Annotated[list[str] | None, repeated("SOURCE", "Replaces the spec's data.")] = None,
    dev: DevSource = None,
    test: Annotated[list[str] | None, repeated("SOURCE", "A test set to report.")] = None,
    data: DataFile = None,
    unlabelled: Unlabelled = None,
    ray: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on Ray: local, auto or HOST:PORT.")
    ] = None,
    workers: Workers = None,
    store: StoreFolder = None,
    text_column: TextColumn = None,
    id_column: IdColumn = None,
    label_column: LabelColumns = None,
    split_column: SplitColumn = None,
    context_column: ContextColumn = None,
    group_column: GroupColumn = None,
    missing: Missing = None,
    encoding: Encoding = None,
    columns: Columns = None,
    plugin: Plugins = None,
) -> None:
    """Score a grid of members, regimes, settings, training sizes and data."""
    from affront.reports.study_page import study_page
    from affront.studies.spec import load_spec

    file = load_spec(spec)
    output = Output(out, "study")
    tables = affront.study(
        spec,
        train=train,
        unlabelled=[*map(Path, unlabelled or ())],
        data=data,
        dev=dev,
        test=test,
        store=store,
        workers=workers,
        ray=ray,
        text=text_column,
        id=id_column,
        labels=label_column,
        split=split_column,
        context=context_column,
        group=group_column,
        missing=missing,
        encoding=encoding,
        columns=columns,
    )
    page = study_page(file.spec.title or file.name, tables, file.spec.across)
    read = [text_column, label_column, split_column, context_column, group_column, missing]
    out = output.publish(page, file.name, spec, train, dev, test, data, unlabelled, read)
    if failed := sum(bool(row["error"]) for row in tables["cells"]):
        log.error(
            "%d cells failed: see %s. A rerun tries only those.", failed, out / "failures.csv"
        )
        raise Exit(1)
