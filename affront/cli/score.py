"""`affront score`."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import affront
from affront.cli.options import PredictionColumn
from affront.cli.reading import reads


@reads("id", "labels", "group")
def score(
    gold: Annotated[Path, Argument(help="The true labels.")],
    predictions: Annotated[Path, Argument(help="A submission, or what `predict` wrote.")],
    task: Annotated[str | None, Option(metavar="NAME", help="Score this task only.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print the form of scores.json.")] = False,
    prediction_column: PredictionColumn = None,
    **reading: Any,
) -> None:
    """Score predictions against gold labels, joined by id."""
    from affront.reports.terminal import print_class_figures, print_scores

    scores = affront.score(
        gold,
        predictions,
        task=task,
        prediction_column=prediction_column,
        **reading,
    )
    if as_json:
        print(json.dumps(scores, indent=2))
    else:
        print_scores(scores)
        print_class_figures(scores)
