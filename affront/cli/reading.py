"""The options that say how to read a table, which a command gets as its `**reading`."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from typer import Option

from affront._base.errors import AffrontError

_NAME = "NAME"
# By its name in Python, each option's flag, its value, its help, and whether it is repeatable.
_OPTIONS = {
    "text": ("--text-column", _NAME, "The texts' column. Several are joined.", True),
    "id": ("--id-column", _NAME, "The column that holds the ids.", False),
    "labels": ("--label-column", _NAME, "A column of labels, which is a task.", True),
    "split": ("--split-column", _NAME, "The column that says train, dev or test.", False),
    "context": (
        "--context-column",
        _NAME,
        "The column of a second text, such as the parent post.",
        False,
    ),
    "group": (
        "--group-column",
        _NAME,
        "The column of authors or threads, which stay together.",
        False,
    ),
    "data": ("--data", "FILE", "A TOML file with [data] and [task.NAME].", False),
    "where": ("--where", "COLUMN=VALUE", "Read only such rows.", True),
    "missing": ("--missing", "CELL", "A cell that means no label.", True),
    "encoding": (
        "--encoding",
        _NAME,
        "The encoding, if it is not UTF-8, UTF-16 or Windows-1252.",
        False,
    ),
    "columns": ("--columns", "NAME,NAME", "The columns of a file that has no header.", False),
}
_OF_EVERY_TABLE = ("data", "where", "missing", "encoding", "columns")
Command = Callable[..., None]


def reads(*roles: str) -> Callable[[Command], Command]:
    """Add the options that name the columns in these roles, and those that every table takes."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def call(**given: Any) -> None:
            command(**given | {"where": _by_column(given["where"] or [])})

        *listed, _ = inspect.signature(command).parameters.values()
        parameters = [*listed, *map(_parameter, (*roles, *_OF_EVERY_TABLE))]
        vars(call)["__signature__"] = inspect.Signature(parameters)
        call.__annotations__ = {each.name: each.annotation for each in parameters}
        return call

    return decorate


def _parameter(name: str) -> inspect.Parameter:
    flag, value, text, repeats = _OPTIONS[name]
    option = Option(flag, metavar=value, help=text + " Repeatable." * repeats)
    kind = Annotated[list[str] | None, option] if repeats else Annotated[str | None, option]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)


def _by_column(conditions: list[str]) -> dict[str, list[str]] | None:
    found: dict[str, list[str]] = {}
    for condition in dict.fromkeys(conditions):
        column, equals, value = condition.partition("=")
        if not (column and equals):
            raise AffrontError(f"--where takes COLUMN=VALUE, not {condition!r}.")
        found.setdefault(column.strip(), []).append(value)
    return found or None
