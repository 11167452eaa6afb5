"""Options that several commands take."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option


def repeated(metavar: str, text: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=f"{text} Repeatable.")


Unlabelled = Annotated[list[str] | None, repeated("FILE", "Texts for fastText and +Twd.")]
TextColumn = Annotated[str | None, Option(metavar="NAME", help="The column that holds the texts.")]
IdColumn = Annotated[str | None, Option(metavar="NAME", help="The column that holds the ids.")]
LabelColumns = Annotated[
    list[str] | None, Option(metavar="NAME", help="A column of labels. Repeat it for more tasks.")
]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="For files not in UTF-8, UTF-16 or Windows-1252.")
]
ModelFolder = Annotated[Path, Option(metavar="DIR", help="A run's folder, or the model in it.")]
StoreFolder = Annotated[
    Path | None, Option(metavar="DIR", help="Where fits are kept. By default, in the user's cache.")
]
Workers = Annotated[
    int | None,
    Option(min=1, metavar="N", help="Processes for classical members. By default, one per core."),
]
