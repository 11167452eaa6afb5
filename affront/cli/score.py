"""`affront score`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import affront
from affront.cli.options import (
    Columns,
    DataFile,
    Encoding,
    GroupColumn,
    IdColumn,
    LabelColumns,
    PredictionColumn,
)


def score(
    gold: Annotated[Path, Argument(help="The true labels.")],
    predictions: Annotated[Path, Argument(help="A submission, or what `predict` wrote.")],
    task: Annotated[str | None, Option(metavar="NAME", help="Score this task only.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print the form of scores.json.")] = False,
    id_column: IdColumn = None,
    label_column: LabelColumns = None,
    data: DataFile = None,
    group_column: GroupColumn = None,
    encoding: Encoding = None,
    columns: Columns = None,
    prediction_column: PredictionColumn = None,
) -> None:
    """Score predictions against gold labels, joined by id."""
    from affront.reports.terminal import print_class_figures, print_scores

    scores = affront.score(
        gold,
        predictions,
        task=task,
        id=id_column,
        labels=label_column,
        prediction_column=prediction_column,
        data=data,
        group=group_column,
        encoding=encoding,
        columns=columns,
    )
    if as_json:
        print(json.dumps(scores, indent=2))
    else:
        print_scores(scores)
        print_class_figures(scores)
