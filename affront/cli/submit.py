"""`affront submit`."""

from pathlib import Path
from typing import Any, Literal

from affront.cli import options
from affront.cli.commands import REQUIRED, argument, flag, takes

_FORMATS = Literal["offenseval", "hateval", "tweeteval", "edos", "kaggle", "hasoc", "table"]


@takes(
    argument("file", Path, "A table, or one text per line."),
    flag("--model DIR", "A run's folder, the model in it, or fast.", str, REQUIRED),
    flag("--format", "The competition.", _FORMATS, REQUIRED, case_sensitive=False),
    flag("--out FILE", "The file or .zip to write, or a folder for all tasks.", Path, REQUIRED),
    flag("--task NAME", "The task to answer. By default, all."),
    flag("--language", "The language in HatEval's file name.", Literal["en", "es"], "en"),
    flag("--sample FILE", "Kaggle's or HASOC's sample submission.", Path),
    flag("--description FILE", "A description for OffensEval's archive.", Path),
    *options.SHARES,
    options.PREDICTIONS,
    options.PLUGIN,
    *options.reading("text", "id", "context"),
)
def submit(file: Path, model: str, **others: Any) -> None:
    """Write and check a competition's submission file."""
    from affront.api.model import as_model

    as_model(model).submit(file, **others)
