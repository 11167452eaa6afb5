"""`affront distill`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from affront._base.errors import AffrontError
from affront.cli.options import (
    Columns,
    Encoding,
    StoreFolder,
    TextColumn,
    repeated,
    stated_settings,
)
from affront.cli.output import publish_run


def distill(
    run: Annotated[Path, Argument(help="The teacher: a run's folder.")],
    unlabelled: Annotated[list[Path] | None, repeated("FILE", "Texts for it to label.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="By default, runs/student-RUN.")] = None,
    member: Annotated[
        str | None, Option(metavar="NAME", help="Learn from this member alone, which is faster.")
    ] = None,
    extra: Annotated[list[str] | None, repeated("SOURCE", "Rows that keep their labels.")] = None,
    setting: Annotated[
        list[str] | None, repeated("KEY=VALUE", "A setting of the student.", "--set")
    ] = None,
    store: StoreFolder = None,
    text_column: TextColumn = None,
    encoding: Encoding = None,
    columns: Columns = None,
) -> None:
    """Train a small, fast model on a run's soft labels."""
    from affront._base.folders import check_replaceable
    from affront.corpora.loading import load_texts
    from affront.files.tables import read_options
    from affront.recipes.overrides import override
    from affront.training import distillation
    from affront.training.store import Store

    out = out or Path("runs", f"student-{run.resolve().name}")
    if out.resolve() == run.resolve():
        raise AffrontError(f"{out} is the teacher, and would be lost. Give --out another name.")
    check_replaceable(out, "run")
    student = override(distillation.STUDENT, stated_settings(setting), extra=extra)
    options = read_options(text_column, encoding=encoding, columns=columns)
    texts = [load_texts(file, options) for file in unlabelled or ()]
    publish_run(distillation.distill(run, texts, Store(store), member, student), out)
