"""Mistakes that the user can mend, and the wording they share."""

import shlex
from collections.abc import Iterable, Mapping
from contextvars import ContextVar
from difflib import get_close_matches
from importlib.util import find_spec
from typing import TypeVar

T = TypeVar("T")

on_command_line = ContextVar("on_command_line", default=False)
# The flags whose arguments in Python are not simply named after them.
_ARGUMENTS = {
    **{f"--{role}-column": role for role in ("text", "id", "split", "context", "group")},
    "--label-column": "labels",
    "--class": "class_name",
    **{f"--{one}": f"{one}s" for one in ("rater", "share")},
    "--set": "settings",
    "--plugin": "affront.register",
    "--no-hatecheck": "hatecheck=False",
}


class AffrontError(ValueError):
    """Bad input. It is a `ValueError`, whose message names the cause and the fix.

    Examples
    --------
    >>> import affront
    >>> try:
    ...     affront.run("quik")
    ... except affront.AffrontError as error:
    ...     print(str(error)[:44])
    Unknown recipe 'quik'. Did you mean 'quick'?
    """


def argument_of(flag: str) -> str:
    return _ARGUMENTS.get(flag) or flag[2:].replace("-", "_")


def option(flag: str, *values: str, argument: str = "", given: object = None) -> str:
    """An option as the user would write it: a command's flag, or an argument in Python.

    `argument` and `given` are its name and its value in Python, where those differ.
    """
    if on_command_line.get():
        return " ".join(f"{flag} {shlex.quote(value)}" for value in values) or flag
    argument = argument or argument_of(flag)
    shown = given or (values[0] if len(values) == 1 else list(values))
    return f"`{argument}={shown!r}`" if values else f"`{argument}`"


def unknown(kind: str, name: str, choices: Iterable[str]) -> AffrontError:
    """The error for a name that is not among `choices`, with the nearest spelling."""
    valid = list(choices)
    by_folded = {choice.casefold(): choice for choice in valid}
    nearest = get_close_matches(name.casefold(), by_folded, n=1)
    hint = f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
    return AffrontError(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(valid)}.")


def look_up(kind: str, name: str, table: Mapping[str, T]) -> T:
    if name not in table:
        raise unknown(kind, str(name), table)
    return table[name]


def has_extra(extra: str, also: Iterable[str] = ()) -> bool:
    return all(find_spec(module) for module in [*_EXTRA_MODULES[extra], *also])


def require_extra(extra: str, needed_by: str, also: Iterable[str] = ()) -> None:
    """Fail, naming the extra to install, unless its packages are there. Imports none of them.

    `also` names those of its packages that only this use needs.
    """
    if not has_extra(extra, also):
        raise AffrontError(
            f"{needed_by} needs the extra {extra!r}. "
            f"In affront's source folder, run: pip install '.[{extra}]'"
        )


_EXTRA_MODULES = {
    "neural": ("torch", "transformers", "h5py", "fasttext"),
    "use": ("tensorflow", "tensorflow_hub"),
    "ray": ("ray",),
}
