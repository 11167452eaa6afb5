"""Dotted names, such as `snippet.text`, which lead into objects and through lists."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from affront._base.errors import AffrontError
from affront.tables.table import Hints, Table

JsonObject = dict[str, Any]

_SAMPLED_ROWS = 50
_DEEPEST = 12


def with_objects(table: Table, rows: Sequence[JsonObject], lines: Sequence[int]) -> Table:
    """The table with these rows in place of its own. Each key is a column."""
    header = list(dict.fromkeys(chain.from_iterable(rows)))
    cells: list[Sequence[Any]] = [[row.get(name) for row in rows] for name in header]
    return replace(table, header=header, cells=cells, lines=lines)


def with_fields(table: Table, hints: Hints) -> Table:
    """Add a column for each wanted dotted name that has values, and name the numbered classes."""
    dotted = [name for name in dict.fromkeys(hints.fields) if "." in name]
    if table.as_text and (dotted := [name for name in dotted if name not in table.header]):
        by_row = zip(*table.cells, strict=True)
        rows, lines = [dict(zip(table.header, row, strict=True)) for row in by_row], table.lines
        for name in (name for name in dotted if name in hints.rows_at):
            spread = [_items(row, name, hints.fields) for row in rows]
            lines = [line for line, items in zip(lines, spread, strict=False) for _ in items]
            rows = list(chain.from_iterable(spread))
        table = with_objects(table, rows, lines) if rows else table.take([])
        found = {name: [_field(row, name) for row in rows] for name in dotted}
        found = {n: cells for n, cells in found.items() if any(c is not None for c in cells)}
        table = replace(
            table, header=[*table.header, *found], cells=[*table.cells, *found.values()]
        )
    for name in table.class_names.keys() & table.header:
        index, names = table.header.index(name), table.class_names[name]
        classes = dict(enumerate(range(len(names)) if name in hints.numbered else names))
        try:
            table.cells[index] = [_named(cell, classes) for cell in table.cells[index]]
        except KeyError as error:
            raise AffrontError(
                f"{table.path}: {name} holds {error}, and the file names only {len(names)} classes."
            ) from None
    return table


def _named(number: Any, classes: dict[int, Any]) -> Any:
    """In a column whose classes have names, -1 is no label."""
    if isinstance(number, list):
        return [_named(item, classes) for item in number]
    return None if number is None or number == -1 else classes[number]


def _step(row: JsonObject, name: str) -> tuple[str, str] | None:
    """The key with which a dotted name starts, and the rest of the name. A key may hold dots."""
    keys = (name[:dot] for dot, character in enumerate(name) if character == ".")
    key = next((key for key in keys if isinstance(row.get(key), dict | list)), None)
    return None if key is None else (key, name[len(key) + 1 :])


def _field(value: Any, name: str) -> Any:
    """The value under a dotted name. Through lists, it is a flat list of the items' values."""
    if isinstance(value, list):
        found = (_field(item, name) for item in value if isinstance(item, dict))
        lists = (item if isinstance(item, list) else [item] for item in found if item is not None)
        return list(chain.from_iterable(lists)) or None
    if name in value:
        return value[name]
    return (step := _step(value, name)) and _field(value[step[0]], step[1])


def _items(row: JsonObject, name: str, wanted: Sequence[str]) -> list[JsonObject]:
    """A row for each item of the lists through which `name` passes, with that item's own keys."""
    if name in row or not (step := _step(row, name)):
        return [row]
    key, rest = step
    if isinstance(row[key], dict):
        return [row | {key: inner} for inner in _items(row[key], rest, ())]
    items = [i for item in row[key] if isinstance(item, dict) for i in _items(item, rest, ())]
    named = {other: value for other, value in row.items() if other in wanted}
    return [row | item | named | {key: item} for item in items]


def field_names(table: Table) -> list[str]:
    """The dotted names of the values within the first rows' objects and lists."""
    sampled = (
        (name, cell)
        for name, cells in zip(table.header, table.cells, strict=True)
        for cell in cells[:_SAMPLED_ROWS]
    )
    return list(dict.fromkeys(chain.from_iterable(_names_in(*each) for each in sampled)))


def listed_names(table: Table) -> str:
    """The columns and the fields within them, for a message. Each name can be pasted."""
    names = [name for name in dict.fromkeys([*table.header, *field_names(table)]) if name]
    # A first row that was taken for the header may hold a whole post.
    return ", ".join(repr(name[:40] if name.count(" ") > 25 else name[:500]) for name in names)


def _names_in(name: str, value: Any, depth: int = 0) -> Iterator[str]:
    items = value if isinstance(value, list) else [value]
    objects = [item for item in items if isinstance(item, dict) and depth < _DEEPEST]
    if depth and not objects:
        yield name
    for item in objects[:_SAMPLED_ROWS]:
        for key, inner in item.items():
            yield from _names_in(f"{name}.{key}", inner, depth + 1)
