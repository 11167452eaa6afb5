"""Options that several commands take."""

import tomllib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from affront._base.errors import AffrontError
from affront.cli.commands import Declared, flag


def _load_plugins(files: Iterable[Path]) -> Any:
    """The option does its own work, so the command gets nothing."""
    for file in files:
        from affront.models.registry import load_plugin

        load_plugin(file)
    return ...


def _each_once(flag: str, pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found and found[key] != value:
            raise AffrontError(f"{flag} gives {key} both {found[key]} and {value}. Keep one.")
        found[key] = value
    return found


def _shares(written: Sequence[str]) -> dict[str, float]:
    try:
        pairs = [(name, float(share)) for name, share in (s.rsplit("=", 1) for s in written)]
    except ValueError:
        raise AffrontError("--share takes CLASS=SHARE, such as --share OFF=0.3.") from None
    return _each_once("--share", pairs)


def _predictions(written: Sequence[str]) -> Path | dict[str, Path] | None:
    if not written:
        return None
    if len(written) == 1 and ("=" not in written[0] or Path(written[0]).exists()):
        return Path(written[0])
    if not all("=" in each for each in written):
        raise AffrontError("With several files, --predictions takes MEMBER=FILE for each.")
    pairs = (each.split("=", 1) for each in written)
    return _each_once("--predictions", ((member, Path(file)) for member, file in pairs))


def by_task(usage: str, help: str) -> Declared:
    """An option whose values are TASK=VALUE or TASK=TASK:CLASS."""
    name, form = usage.split()

    def entry(written: str) -> tuple[str, Any]:
        task, _, value = written.partition("=")
        other, _, label = value.partition(":")
        if not (task and value) or (":" in form and not label):
            raise AffrontError(f"{name} takes {form}, not {written!r}.")
        return task, {other: label} if ":" in form else value

    return flag(f"{usage}...", help, parse=lambda written: _each_once(name, map(entry, written)))


def settings(form: str, help: str) -> Declared:
    return flag(
        f"--set {form}...", help, parse=lambda w: _each_once("--set", map(_key_and_value, w))
    )


def _key_and_value(setting: str) -> tuple[str, Any]:
    key, equals, text = setting.partition("=")
    if not equals:
        raise AffrontError(f"--set takes KEY=VALUE, such as --set trees=500, not {setting!r}.")
    try:
        return key.strip(), tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        # A name or a path needs no quotes.
        return key.strip(), text.strip()


def _by_column(conditions: Sequence[str]) -> dict[str, list[str]] | None:
    found: dict[str, list[str]] = {}
    for condition in dict.fromkeys(conditions):
        column, equals, value = condition.partition("=")
        if not (column and equals):
            raise AffrontError(f"--where takes COLUMN=VALUE, not {condition!r}.")
        found.setdefault(column.strip(), []).append(value)
    return found or None


def reading(*roles: str) -> list[Declared]:
    """The options that name the columns in these roles, and those that every table takes."""
    columns = [
        flag("--text-column NAME...", "The column that holds the texts. Several are joined."),
        flag("--id-column NAME", "The column that holds the ids."),
        flag("--label-column NAME...", "A column of labels, which is a task."),
        flag("--split-column NAME", "The column that says train, dev or test."),
        flag("--context-column NAME", "The column of a second text, such as the parent post."),
        flag("--group-column NAME", "The column of authors or threads, which stay together."),
    ]
    return [
        *(column for column in columns if column.parameter.name in roles),
        flag("--data FILE", "A TOML file with [data] and [task.NAME]."),
        flag("--where COLUMN=VALUE...", "Read only such rows.", parse=_by_column),
        flag("--missing CELL...", "A cell that means no label."),
        flag("--encoding NAME", "The encoding, if it is not UTF-8, UTF-16 or Windows-1252."),
        flag("--columns NAME,NAME", "The columns of a file that has no header."),
    ]


EVERY_COLUMN = ("text", "id", "labels", "split", "context", "group")
PLUGIN = flag(
    "--plugin FILE.py...", "Registers your own members.", Path, None, "plugin", _load_plugins
)
PREDICTIONS = flag(
    "--predictions [MEMBER=]FILE...",
    "What a File member says about these rows.",
    parse=_predictions,
)
UNLABELLED = flag("--unlabelled FILE...", "Texts for fastText and +Twd.", Path)
DEV = flag("--dev SOURCE", "The official development rows.")
PREDICTION_COLUMN = flag("--prediction-column NAME", "The column that holds the predictions.")
# A string, since a Path would not tell ./fast from fast.
MODEL = flag("--model DIR", "A run's folder, or fast. Without it, the default model answers.")
CLASS = flag(
    "--class [TASK.]CLASS",
    "The class that counts as flagged. By default, the first task's offensive one.",
)
OUT = flag(
    "--out DIR", "The folder for the tables, plots and page. By default, it is in runs/.", Path
)
STORE = flag("--store DIR", "Where fits are kept. By default, in the user's cache.", Path)
WORKERS = flag("--workers N", "Processes for light members. By default, one per core.", int, min=1)
SHARES = (
    flag("--match-shares", "Set the thresholds so that classes get the training shares."),
    flag("--share [TASK.]CLASS=SHARE...", "A share to match instead.", parse=_shares),
)
