"""Options that several commands take."""

import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from affront._base.errors import AffrontError


def repeated(metavar: str, text: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=f"{text} Repeatable.")


def _load_plugins(files: list[Path] | None) -> None:
    if files:
        from affront.models.registry import load_plugin

        for file in files:
            load_plugin(file)


# The option does its own work, so a command only has to list it.
Plugins = Annotated[
    list[Path] | None,
    Option(
        metavar="FILE.py", callback=_load_plugins, help="Registers your own members. Repeatable."
    ),
]
GivenPredictions = Annotated[
    list[str] | None, repeated("[MEMBER=]FILE", "What a File member says about these rows.")
]
Unlabelled = Annotated[list[str] | None, repeated("FILE", "Texts for fastText and +Twd.")]
DevSource = Annotated[str | None, Option(metavar="SOURCE", help="The official development rows.")]
PredictionColumn = Annotated[
    str | None, Option(metavar="NAME", help="The column that holds the predictions.")
]
# Strings, since a Path would not tell ./fast from fast.
ModelFolder = Annotated[
    str, Option(metavar="DIR", help="A run's folder, the model in it, or fast.")
]
ModelOrBundled = Annotated[
    str | None,
    Option(metavar="DIR", help="A run's folder, or fast. Without it, the default model answers."),
]
ClassName = Annotated[
    str | None,
    Option(
        "--class",
        metavar="[TASK.]CLASS",
        help="The class that counts as flagged. By default, the first task's offensive one.",
    ),
]
Out = Annotated[
    Path | None,
    Option(
        metavar="DIR", help="The folder for the tables, plots and page. By default, it is in runs/."
    ),
]
StoreFolder = Annotated[
    Path | None, Option(metavar="DIR", help="Where fits are kept. By default, in the user's cache.")
]
Workers = Annotated[
    int | None,
    Option(min=1, metavar="N", help="Processes for classical members. By default, one per core."),
]
MatchShares = Annotated[
    bool,
    Option("--match-shares", help="Set the thresholds so that classes get the training shares."),
]
Shares = Annotated[
    list[str] | None, repeated("[TASK.]CLASS=SHARE", "A share to match instead.", "--share")
]


def each_once(flag: str, pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found and found[key] != value:
            raise AffrontError(f"{flag} gives {key} both {found[key]} and {value}. Keep one.")
        found[key] = value
    return found


def stated_shares(written: list[str] | None) -> dict[str, float]:
    try:
        pairs = [(name, float(share)) for name, share in (s.rsplit("=", 1) for s in written or ())]
    except ValueError:
        raise AffrontError("--share takes CLASS=SHARE, such as --share OFF=0.3.") from None
    return each_once("--share", pairs)


def stated_predictions(written: list[str] | None) -> Path | dict[str, Path] | None:
    if not written:
        return None
    if len(written) == 1 and ("=" not in written[0] or Path(written[0]).exists()):
        return Path(written[0])
    if not all("=" in each for each in written):
        raise AffrontError("With several files, --predictions takes MEMBER=FILE for each.")
    pairs = (each.split("=", 1) for each in written)
    return each_once("--predictions", ((member, Path(file)) for member, file in pairs))


def by_task(flag: str, form: str, written: list[str] | None) -> dict[str, Any]:
    """Parse the values of a flag whose `form` is TASK=VALUE or TASK=TASK:CLASS."""
    pairs = []
    for each in written or ():
        task, _, value = each.partition("=")
        other, _, label = value.partition(":")
        if not (task and value) or (":" in form and not label):
            raise AffrontError(f"{flag} takes {form}, not {each!r}.")
        pairs.append((task, {other: label} if ":" in form else value))
    return each_once(flag, pairs)


def stated_settings(written: list[str] | None) -> dict[str, Any]:
    return each_once("--set", map(_key_and_value, written or ()))


def _key_and_value(setting: str) -> tuple[str, Any]:
    key, equals, text = setting.partition("=")
    if not equals:
        raise AffrontError(f"--set takes KEY=VALUE, such as --set trees=500, not {setting!r}.")
    try:
        return key.strip(), tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        # A name or a path needs no quotes.
        return key.strip(), text.strip()
