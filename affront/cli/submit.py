"""`affront submit`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from affront.cli.options import (
    GivenPredictions,
    MatchShares,
    ModelFolder,
    Plugins,
    Shares,
    stated_predictions,
    stated_shares,
)
from affront.cli.reading import reads

InputFile = Annotated[Path, Argument(help="A table, or one text per line.")]


@reads("text", "id", "context")
def submit(
    file: InputFile,
    model: ModelFolder,
    format: Annotated[
        Literal["offenseval", "hateval", "tweeteval", "edos", "kaggle", "hasoc", "table"],
        Option(case_sensitive=False, help="The competition."),
    ],
    out: Annotated[
        Path,
        Option(metavar="FILE", help="The file or .zip to write, or a folder for all tasks."),
    ],
    task: Annotated[
        str | None, Option(metavar="NAME", help="The task to answer. By default, all.")
    ] = None,
    language: Annotated[
        Literal["en", "es"], Option(help="The language in HatEval's file name.")
    ] = "en",
    sample: Annotated[
        Path | None, Option(metavar="FILE", help="Kaggle's or HASOC's sample submission.")
    ] = None,
    description: Annotated[
        Path | None, Option(metavar="FILE", help="A description for OffensEval's archive.")
    ] = None,
    match_shares: MatchShares = False,
    share: Shares = None,
    predictions: GivenPredictions = None,
    plugin: Plugins = None,
    **reading: Any,
) -> None:
    """Write and check a competition's submission file."""
    from affront.api.model import as_model

    as_model(model).submit(
        file,
        out,
        task=task,
        format=format,
        language=language,
        sample=sample,
        description=description,
        match_shares=match_shares,
        shares=stated_shares(share),
        predictions=stated_predictions(predictions),
        **reading,
    )
