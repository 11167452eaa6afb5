"""`affront distill`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import affront
from affront.cli.options import Plugins, StoreFolder, repeated, stated_settings
from affront.cli.output import Output
from affront.cli.reading import reads


@reads("text")
def distill(
    run: Annotated[Path, Argument(help="The teacher: a run's folder.")],
    unlabelled: Annotated[list[Path] | None, repeated("FILE", "Texts for it to label.")] = None,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="The folder to write. By default, runs/student-RUN."),
    ] = None,
    member: Annotated[
        str | None, Option(metavar="NAME", help="Learn from this member alone, which is faster.")
    ] = None,
    student: Annotated[
        str, Option(metavar="KIND", help="The kind of student: linear or encoder.")
    ] = "linear",
    extra: Annotated[list[str] | None, repeated("SOURCE", "Rows that keep their labels.")] = None,
    setting: Annotated[
        list[str] | None, repeated("KEY=VALUE", "A setting of the student.", "--set")
    ] = None,
    store: StoreFolder = None,
    plugin: Plugins = None,
    **reading: Any,
) -> None:
    """Train a small, fast model on a run's soft labels."""
    output = Output(out, "run")
    taught = affront.distill(
        run,
        unlabelled,
        member=member,
        student=student,
        extra=extra,
        settings=stated_settings(setting),
        store=store,
        out=out,
        **reading,
    )
    output.publish_run(taught)
