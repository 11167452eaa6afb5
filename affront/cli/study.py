"""`affront study`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import affront
from affront._base.progress import log
from affront.cli.options import DevSource, Out, Plugins, StoreFolder, Unlabelled, Workers, repeated
from affront.cli.output import Output
from affront.cli.reading import reads


@reads("text", "id", "labels", "split", "context", "group")
def study(
    spec: Annotated[str, Argument(help="A bundled spec's name, or a TOML file.")],
    out: Out = None,
    train: Annotated[list[str] | None, repeated("SOURCE", "Replaces the spec's data.")] = None,
    dev: DevSource = None,
    test: Annotated[list[str] | None, repeated("SOURCE", "A test set to report.")] = None,
    unlabelled: Unlabelled = None,
    ray: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on Ray: local, auto or HOST:PORT.")
    ] = None,
    workers: Workers = None,
    store: StoreFolder = None,
    plugin: Plugins = None,
    **reading: Any,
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
        dev=dev,
        test=test,
        store=store,
        workers=workers,
        ray=ray,
        **reading,
    )
    page = study_page(file.spec.title or file.name, tables, file.spec.across)
    out = output.publish(page, file.name, spec, train, dev, test, unlabelled, *reading.values())
    if failed := sum(bool(row["error"]) for row in tables["cells"]):
        log.error(
            "%d cells failed: see %s. A rerun tries only those.", failed, out / "failures.csv"
        )
        raise Exit(1)
