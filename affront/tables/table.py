"""A table of typed cells, and what its reader may be told about it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

from affront._base.errors import AffrontError
from affront.tables.frames import Source, place
from affront.tables.names import name_key


@dataclass(frozen=True)
class Hints:
    """What the caller expects of a file.

    `known` has the keys of the names by which a header is recognised, and `essential` those of the
    texts and ids among them. `columns` names those of a file without a header, which may have only
    the essential ones if it `may_be_blind`. `fields` are the wanted names, which may be dotted, and
    `rows_at` those of them whose every value is a row. `is_named` says that the user named one.
    The columns in `numbered` keep their numbers where the file has names for those.

    With `header_for`, even a text file is a table. It gets the first rows if no header was
    recognised, and returns the columns' names, or None if the first row has them. `lone` names the
    column of a list of bare values.
    """

    known: frozenset[str] = frozenset()
    essential: frozenset[str] = frozenset()
    encoding: str | None = None
    columns: tuple[str, ...] = ()
    may_be_blind: bool = False
    fields: tuple[str, ...] = ()
    rows_at: tuple[str, ...] = ()
    is_named: bool = False
    numbered: tuple[str, ...] = ()
    header_for: Callable[[Source, list[list[str]]], list[str] | None] | None = None
    lone: str = "text"


@dataclass(frozen=True, eq=False)
class Table:
    """`cells` has a sequence for each column. `as_text` spells a cell, unless all are strings.

    Each row has the line on which it starts, and its place among the file's rows in `numbers`, both
    from 1. `short` gives, by line, the cells that a row had before it was filled with empty ones.
    `layout` says in words how the file was cut. `class_names` has the names, in the order of their
    numbers, of each column that the file stores as numbers.
    """

    path: Source
    header: list[str]
    cells: list[Sequence[Any]]
    lines: Sequence[int]
    layout: str
    as_text: Callable[[Any], str] | None = None
    numbers: Sequence[int] = ()
    short: Mapping[int, int] = field(default_factory=dict)
    encoding: str | None = None
    class_names: Mapping[str, list[str]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.lines)

    def column(self, index: int) -> list[str]:
        cells = self.cells[index]
        return list(map(self.as_text, cells) if self.as_text else cells)

    def is_nested(self, index: int) -> bool:
        """Whether the column holds objects or lists."""
        return bool(self.as_text) and not {dict, list}.isdisjoint(map(type, self.cells[index]))

    def find(self, name: str) -> int | None:
        """The column with this name, spelled exactly so or else apart from case and spacing."""
        found = [index for index, other in enumerate(self.header) if other == name] or [
            index for index, other in enumerate(self.header) if name_key(other) == name_key(name)
        ]
        if len(found) > 1:
            raise AffrontError(f"{self.path} has {len(found)} columns named {name!r}. Rename one.")
        return found[0] if found else None

    def place(self, row: int) -> str:
        return place(self.path, self.lines[row])

    def take(self, rows: Sequence[int] | slice) -> "Table":
        lines, numbers, *cells = (
            column[rows] if isinstance(rows, slice) else [column[row] for row in rows]
            for column in (self.lines, self.numbers, *self.cells)
        )
        short = {line: self.short[line] for line in sorted(self.short.keys() & lines)}
        return replace(self, cells=[*cells], lines=lines, numbers=numbers, short=short)

    def with_header(self, header: list[str]) -> "Table":
        """The table with these columns, of which those that it lacks are empty."""
        if header == self.header:
            return self
        by_name = dict(zip(self.header, self.cells, strict=True))
        cells = [by_name.get(name, [None if self.as_text else ""] * len(self)) for name in header]
        return replace(self, header=header, cells=cells)


def joined(parts: Sequence[Table]) -> Table:
    """One table from its parts, the last of which has all the columns."""
    if len(parts) == 1:
        return parts[0]
    parts = [part.with_header(parts[-1].header) for part in parts]

    def chained(sequences: Iterable[Sequence[Any]]) -> Sequence[Any]:
        return list(chain.from_iterable(sequences))

    return replace(
        parts[0],
        cells=[*map(chained, zip(*(part.cells for part in parts), strict=True))],
        lines=chained(part.lines for part in parts),
        numbers=chained(part.numbers for part in parts),
        short={line: cells for part in parts for line, cells in part.short.items()},
    )
