"""Commands that answer questions about members and data."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from affront._base.progress import log
from affront.cli.options import (
    Columns,
    Encoding,
    IdColumn,
    LabelColumns,
    Out,
    PredictionColumn,
    StoreFolder,
    TextColumn,
    Unlabelled,
    Workers,
    repeated,
)
from affront.cli.output import output_place, publish


def study(
    spec: Annotated[str, Argument(help="A bundled spec's name, or a TOML file.")],
    out: Out = None,
    train: Annotated[list[str] | None, repeated("SOURCE", "Replaces the spec's data.")] = None,
    unlabelled: Unlabelled = None,
    ray: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on Ray: local, auto or HOST:PORT.")
    ] = None,
    workers: Workers = None,
    store: StoreFolder = None,
    text_column: TextColumn = None,
    id_column: IdColumn = None,
    label_column: LabelColumns = None,
    encoding: Encoding = None,
    columns: Columns = None,
) -> None:
    """Score a grid of members, regimes, training sizes and data."""
    from affront.data.tables import read_options
    from affront.experiment.store import Store
    from affront.reports.study_findings import study_findings
    from affront.studies.grid import run_study
    from affront.studies.spec import load_spec

    file = load_spec(spec, train=train, unlabelled=unlabelled)
    out = output_place(out, "study", file.name)
    options = read_options(text_column, id_column, label_column, encoding, columns)
    tables = run_study(file, Store(store), workers, ray, options)
    publish(study_findings(file.spec.title or file.name, tables), out, "study")
    if failed := sum(bool(row["error"]) for row in tables["cells"]):
        log.error(
            "%d cells failed: see %s. A rerun tries only those.", failed, out / "failures.csv"
        )
        raise Exit(1)


def ablate(run: Annotated[Path, Argument(help="A run's folder.")], out: Out = None) -> None:
    """Show what each member adds to a run's ensemble."""
    from affront.reports.analysis_findings import ablation_findings
    from affront.studies import ablation

    name = run.resolve().name
    out = output_place(out, "ablation", name)
    publish(ablation_findings(name, ablation.ablate(run)), out, "ablation")


def compare(
    systems: Annotated[list[str], Argument(help="Each a RUN, a RUN:MEMBER or a prediction file.")],
    gold: Annotated[Path | None, Option(metavar="FILE", help="The labels, for files.")] = None,
    task: Annotated[str | None, Option(metavar="NAME", help="Compare on this task only.")] = None,
    split: Annotated[
        Literal["oof", "test"] | None, Option(help="Of a run. By default oof, or test with --gold.")
    ] = None,
    out: Out = None,
    id_column: IdColumn = None,
    label_column: LabelColumns = None,
    prediction_column: PredictionColumn = None,
    encoding: Encoding = None,
    columns: Columns = None,
) -> None:
    """Say whether the data can tell systems apart."""
    from affront.reports.analysis_findings import comparison_findings
    from affront.studies import comparison

    out = output_place(out, "comparison", "latest")
    rows = comparison.compare(
        *systems,
        gold=gold,
        task=task,
        split=split,
        id_column=id_column,
        label_column=label_column,
        prediction_column=prediction_column,
        columns=columns,
        encoding=encoding,
    )
    publish(comparison_findings(rows), out, "comparison")


def annotate(
    file: Annotated[Path, Argument(help="A table of ratings.")],
    rater: Annotated[list[str] | None, repeated("COLUMN", "One rater's labels.")] = None,
    votes: Annotated[list[str] | None, repeated("COLUMN", "One class's number of votes.")] = None,
    out: Out = None,
    text_column: TextColumn = None,
    id_column: IdColumn = None,
    encoding: Encoding = None,
    columns: Columns = None,
) -> None:
    """From several raters' labels: the majority, the ties, and Fleiss' kappa."""
    from affront.reports.analysis_findings import annotation_findings
    from affront.studies import annotation

    out = output_place(out, "annotation", file.stem)
    tables = annotation.annotate(
        file,
        raters=rater or (),
        votes=votes or (),
        text_column=text_column,
        id_column=id_column,
        encoding=encoding,
        columns=columns,
    )
    publish(annotation_findings(file.name, tables), out, "annotation")
