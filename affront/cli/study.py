"""`affront study`."""

from pathlib import Path
from typing import Any

from typer import Exit

import affront
from affront._base.progress import log
from affront.cli import options
from affront.cli.commands import argument, flag, takes
from affront.cli.output import Output


@takes(
    argument("spec", str, "A bundled spec's name, or a TOML file."),
    options.OUT,
    flag("--train SOURCE...", "Replaces the spec's data."),
    options.DEV,
    flag("--test SOURCE...", "A test set to report."),
    options.UNLABELLED,
    flag("--ray ADDRESS", "Run on Ray: local, auto or HOST:PORT."),
    options.WORKERS,
    options.STORE,
    options.PLUGIN,
    *options.reading(*options.EVERY_COLUMN),
)
def study(
    spec: str,
    out: Path | None,
    ray: str | None,
    workers: int | None,
    store: Path | None,
    **data: Any,
) -> None:
    """Score a grid of members, regimes, settings, training sizes and data."""
    from affront.reports.study_page import study_page
    from affront.studies.spec import load_spec

    file = load_spec(spec)
    output = Output(out, "study")
    tables = affront.study(spec, ray=ray, workers=workers, store=store, **data)
    page = study_page(file.spec.title or file.name, tables, file.spec.across)
    out = output.publish(page, file.name, spec, *data.values())
    if failed := sum(bool(row["error"]) for row in tables["cells"]):
        log.error(
            "%d cells failed: see %s. A rerun tries only those.", failed, out / "failures.csv"
        )
        raise Exit(1)
