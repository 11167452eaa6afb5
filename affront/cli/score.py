"""`affront score`."""

import json
from pathlib import Path
from typing import Any

import affront
from affront.cli import options
from affront.cli.commands import argument, flag, takes


@takes(
    argument("gold", Path, "The true labels."),
    argument("predictions", Path, "A submission, or what `predict` wrote."),
    flag("--task NAME", "Score this task only."),
    flag("--json", "Print the form of scores.json.", name="as_json"),
    options.PREDICTION_COLUMN,
    *options.reading("id", "labels", "group"),
)
def score(as_json: bool, **others: Any) -> None:
    """Score predictions against gold labels, joined by id."""
    from affront.reports.terminal import print_class_figures, print_scores

    scores = affront.score(**others)
    if as_json:
        print(json.dumps(scores, indent=2))
    else:
        print_scores(scores)
        print_class_figures(scores)
