"""`affront distill`."""

from pathlib import Path
from typing import Any

import affront
from affront.cli import options
from affront.cli.commands import argument, flag, takes
from affront.cli.output import Output


@takes(
    argument("run", Path, "The teacher: a run's folder."),
    flag("--unlabelled FILE...", "Texts for it to label.", Path),
    flag("--out DIR", "The folder to write. By default, runs/student-RUN.", Path),
    flag("--member NAME", "Learn from this member alone, which is faster."),
    flag("--student KIND", "The kind of student: linear or encoder.", str, "linear"),
    flag("--extra SOURCE...", "Rows that keep their labels."),
    options.settings("KEY=VALUE", "A setting of the student."),
    options.STORE,
    options.PLUGIN,
    *options.reading("text"),
)
def distill(**given: Any) -> None:
    """Train a small, fast model on a run's soft labels."""
    Output(given["out"], "run").publish_run(affront.distill(**given))
