"""Errors are worded for the command line. In Python, they name arguments instead of flags."""

import re
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from affront._base.errors import AffrontError

P = ParamSpec("P")
R = TypeVar("R")

_FLAG = re.compile(r"(?<!\S)--([a-z][a-z-]*)")


def names_arguments(**renamed: str) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """For public functions: `--id-column` becomes `id_column`, or whatever `renamed` calls that."""

    def as_argument(flag: re.Match[str]) -> str:
        name = flag[1].replace("-", "_")
        return f"`{renamed.get(name, name)}`"

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        @wraps(function)
        def call(*arguments: P.args, **keywords: P.kwargs) -> R:
            try:
                return function(*arguments, **keywords)
            except AffrontError as error:
                vars(error).setdefault("with_flags", str(error))
                error.args = (_FLAG.sub(as_argument, str(error)),)
                raise

        return call

    return decorate


def with_flags(error: AffrontError) -> str:
    """The message as it was written, for a command that called such a function."""
    return vars(error).get("with_flags", str(error))
