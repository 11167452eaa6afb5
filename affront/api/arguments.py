"""What the public functions' arguments may be."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from affront.labels.options import NO_OPTIONS, ReadOptions

# A file's path, a pandas or polars DataFrame, a dict of columns, or a list of rows as dicts.
TableLike: TypeAlias = Any
Names: TypeAlias = str | Sequence[str] | None
PathLike: TypeAlias = str | Path
# A declaration: a TOML file, its keys, or a corpus's name.
Declared: TypeAlias = PathLike | Mapping[str, Any] | None
Where: TypeAlias = Mapping[str, Any] | None


def as_list(value: Any) -> list[Any]:
    """An argument that takes one item or several."""
    if value is None:
        return []
    return [value] if isinstance(value, str | dict) else list(value)


def reading_keys(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a public function's arguments that say how to read a table."""
    keys = ("text", "id", "labels", "split", "context", "group", "missing", "where")
    return {key: arguments[key] for key in (*keys, "encoding", "columns") if key in arguments}


def usual_options(data: Declared) -> ReadOptions:
    """How a declaration reads a file. It holds for the columns that a file of texts has."""
    if data is None:
        return NO_OPTIONS
    # It brings scikit-learn and all members along, which a bundled model does not need.
    from affront.recipes.data_flags import declared_options

    return declared_options(data)
