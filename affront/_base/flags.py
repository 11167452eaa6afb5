"""Errors are worded for the command line. In Python, they name arguments instead of flags."""

import inspect
import re
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from affront._base.errors import AffrontError

P = ParamSpec("P")
R = TypeVar("R")

_FLAG = re.compile(r"(?:(?<!\S)|(?<=\()(?=--\w+-column))--([a-z][a-z-]*)")
# A function has one name of each pair in its signature, and takes the other too.
_COLUMNS = {"text_column": "text", "id_column": "id", "label_column": "labels"}
_COLUMNS |= {f"{name}_column": name for name in ("split", "context", "group")}
_USUAL = {"class": "class_name", "set": "settings", "share": "shares", "plugin": "affront.register"}


def names_arguments(**renamed: str) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Make a public function's errors name its arguments in place of the command's flags.

    `--hold-out` becomes `hold_out`, unless `renamed` gives it another name.
    """

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        own = inspect.signature(function).parameters
        pairs = [*_COLUMNS.items(), *((short, long) for long, short in _COLUMNS.items())]
        synonyms = {other: name for other, name in pairs if name in own and other not in own}
        names = _USUAL | synonyms | renamed

        def as_argument(flag: re.Match[str]) -> str:
            name = flag[1].replace("-", "_")
            return f"`{names.get(name, name)}`"

        @wraps(function)
        def call(*arguments: Any, **keywords: Any) -> R:
            for other in keywords.keys() & synonyms.keys():
                if synonyms[other] in keywords:
                    raise AffrontError(f"`{other}` and `{synonyms[other]}` are the same. Keep one.")
                keywords[synonyms[other]] = keywords.pop(other)
            try:
                return function(*arguments, **keywords)
            except AffrontError as error:
                written = vars(error).setdefault("with_flags", str(error))
                error.args = (_FLAG.sub(as_argument, written),)
                raise

        return call

    return decorate


def with_flags(error: AffrontError) -> str:
    """The message as it was written, for a command that called such a function."""
    return vars(error).get("with_flags", str(error))
