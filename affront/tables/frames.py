"""Tables that a Python caller passes in place of a file: DataFrames, dicts and lists."""

import json
import os
import re
from collections.abc import Iterable, Mapping, Set
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from pydantic import BeforeValidator, PlainSerializer, ValidationInfo

from affront._base.errors import AffrontError
from affront._base.files import digest
from affront.tables.cells import as_shown
from affront.tables.names import ID_KEYS, name_key
from affront.tables.sources import SUFFIXES

# How NumPy and pandas print a value that is missing.
_GAPS = ("nan", "<NA>", "NaT")
# What `Frame.file` gives.
SAVED_FRAME = re.compile(r"(?:^|/)tables/(\w+)-[0-9a-f]{8}\.json$")


class Frame:
    """It is read as the JSON file of its `document` would be. `name` is that of its argument.

    `index` has the labels that pandas gave its rows.
    """

    index: list[str] | None = None

    def __init__(self, name: str, document: Any, index: list[str] | None = None) -> None:
        self.name = name
        self.document = document
        self.index = index

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"<the table {self.name}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Frame) and self.file == other.file

    def __hash__(self) -> int:
        return hash(self.file)

    @cached_property
    def digest(self) -> str:
        return digest(json.dumps(self.document))

    @property
    def file(self) -> str:
        """Where a run's folder keeps it, if the run's recipe names it."""
        return f"tables/{self.name}-{self.digest[:8]}.json"


# What a table is read from.
Source: TypeAlias = Path | Frame


def as_source(value: Any, name: str) -> str | Source:
    """The argument `name` as a table. A string stays one, since it may name a corpus."""
    if isinstance(value, str | Frame | Path):
        return value
    if isinstance(value, os.PathLike):
        return Path(value)
    document = _document(value, name)
    if not document:
        raise AffrontError(f"The table {name} has no rows.")
    return Frame(name, document, _index_of(value))


def _index_of(value: Any) -> list[str] | None:
    # A list has an `index` too, which is a method.
    index = getattr(value, "index", None)
    return [as_shown(label) for label in index] if isinstance(index, Iterable) else None


def as_file(value: Any, name: str) -> Source:
    """The argument `name` as a table, where a string can only be a path."""
    return located_file(as_source(value, name))


def located_file(source: str | Source) -> Source:
    return Path(source).expanduser() if isinstance(source, str) else source


def as_sources(value: Any, name: str) -> list[str | Source]:
    """An argument that takes none, one or several tables. Several are numbered from 1."""
    if value is None:
        return []
    if not isinstance(value, list | tuple) or any(map(_is_row, value)):
        return [as_source(value, name)]
    names = [name] if len(value) == 1 else [f"{name}_{n}" for n in range(1, len(value) + 1)]
    return list(map(as_source, value, names))


def as_sources_or_texts(value: Any, name: str) -> list[str | Source]:
    """As `as_sources`, but the strings that name no file are texts, and make one more table."""
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list | tuple) or any(map(_is_row, items)):
        return as_sources(value, name)
    tables, texts = [], []
    for item in items:
        # Unlike a Path, these functions take any string, however long.
        if not isinstance(item, str) or os.path.isfile(os.path.expanduser(item)):  # noqa: PTH111, PTH113
            tables.append(item)
        elif item.lower().endswith(SUFFIXES):
            raise AffrontError(
                f"There is no file {item:.200}. Check the path. If it is a text, give {name} as "
                "{'text': [...]}."
            )
        else:
            texts.append(item)
    return as_sources([*tables, *([texts] if texts else [])], name)


def is_table(value: Any) -> bool:
    """Whether it has columns with names, as a list or a Series of texts has not."""
    if isinstance(value, list | tuple):
        return any(isinstance(row, Mapping) for row in value[:1])
    return isinstance(value, Mapping | os.PathLike | Frame) or hasattr(type(value), "columns")


def is_column(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def is_same(one: Source, other: Source) -> bool:
    if isinstance(one, Path) and isinstance(other, Path):
        return one.resolve() == other.resolve()
    return isinstance(one, Frame) and isinstance(other, Frame) and one.digest == other.digest


def place(source: Source, line: int) -> str:
    """A row's place as a message gives it. The rows of a table in memory count from 1."""
    return f"{source}, {'row' if isinstance(source, Frame) else 'line'} {line}"


def _named_sources(value: Any, info: ValidationInfo) -> tuple[str | Frame, ...]:
    return tuple(map(as_written, as_sources(value, info.field_name or "table")))


def as_written(source: str | Source) -> str | Frame:
    """The source as a recipe holds it. A path stays a path even if a corpus has its name."""
    return str(source.absolute()) if isinstance(source, Path) else source


def as_file_names(value: Any) -> Any:
    """Replace each table in memory with the name of its file, for TOML and JSON."""
    if isinstance(value, Mapping):
        return {key: as_file_names(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_file_names(item) for item in value]
    return value.file if isinstance(value, Frame) else value


def frames_in(value: Any) -> list[Frame]:
    """The tables in memory that nested dicts and lists hold."""
    if isinstance(value, Mapping | list | tuple):
        items = value.values() if isinstance(value, Mapping) else value
        return [frame for item in items for frame in frames_in(item)]
    return [value] if isinstance(value, Frame) else []


# A setting that names corpora or files. From Python, it may hold tables too.
Sources = Annotated[
    tuple[Any, ...],
    BeforeValidator(_named_sources),
    PlainSerializer(as_file_names, when_used="json"),
]


def _document(value: Any, name: str) -> Any:
    index_name = getattr(getattr(value, "index", None), "name", None)
    if len(getattr(value, "shape", ())) == 1 and name_key(str(index_name)) in ID_KEYS:
        # A pandas Series by id, which must not be paired by position.
        value = value.to_frame(value.name if isinstance(value.name, str) else "value")
    if hasattr(type(value), "columns"):
        return _rows_of_frame(value, name)
    if isinstance(value, Mapping):
        indexes = [index for column in value.values() if (index := _index_of(column))]
        if any(index != indexes[0] and sorted(index) == sorted(indexes[0]) for index in indexes):
            raise AffrontError(
                f"The Series in {name} have their rows in different orders. Make one DataFrame of "
                "them, which aligns them by their indexes."
            )
    # A set has no order in which to answer.
    if isinstance(value, Mapping) or (is_column(value) and not isinstance(value, Set)):
        return _as_json(value)
    raise AffrontError(
        f"{name} must be a path, a DataFrame, a dict of columns or a list of rows, "
        f"not this {type(value).__name__}."
    )


def _rows_of_frame(native: Any, name: str) -> list[dict[str, Any]]:
    import narwhals

    try:
        frame = narwhals.from_native(native, eager_only=True)
        columns = frame.to_dict(as_series=False)
    except (TypeError, ValueError) as error:
        reason = " ".join(str(error).split())
        raise AffrontError(f"Cannot read {name} as a DataFrame in memory: {reason}") from None
    # `set_index("id")` moves a column into pandas' index. One without a name only counts the rows.
    index: Any = narwhals.maybe_get_index(frame)
    levels = [n for n in getattr(index, "names", ()) if n is not None and n not in columns]
    columns = _as_json({level: index.get_level_values(level) for level in levels} | columns)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _as_json(value: Any) -> Any:
    """A copy in which each single value is the text that a file would hold, or None if missing."""
    if isinstance(value, str) or value is None:
        return value
    if isinstance(value, Mapping):
        return {as_shown(key): _as_json(item) for key, item in value.items()}
    if is_column(value):
        return [_as_json(item) for item in value]
    return None if str(value) in _GAPS else as_shown(value)


def _is_row(item: Any) -> bool:
    """Whether it is one row, and not a dict of columns, which is a whole table."""
    return isinstance(item, Mapping) and not all(map(is_column, item.values()))
