"""What the public functions' arguments may be."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

# A file's path, a pandas or polars DataFrame, a dict of columns, or a list of rows as dicts.
TableLike: TypeAlias = Any
Names: TypeAlias = str | Sequence[str] | None
PathLike: TypeAlias = str | Path


def as_list(value: Any) -> list[Any]:
    """An argument that takes one item or several."""
    if value is None:
        return []
    return [value] if isinstance(value, str | dict) else list(value)
