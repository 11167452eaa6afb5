"""Rows from JSON as people save it: a line each, an array, objects by id, or pandas' forms."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Set
from pathlib import Path
from typing import Any

from affront._base.errors import AffrontError, option
from affront.tables.cells import as_json
from affront.tables.decoding import numbered_lines
from affront.tables.frames import Source
from affront.tables.names import ID_KEYS, name_key
from affront.tables.nested import JsonObject, with_objects
from affront.tables.table import Hints, Table

_SUFFIXES = (".jsonl", ".ndjson", ".json")
_OPENS_AN_OBJECT = re.compile(r'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:')
_FIRST_LINE = re.compile(r"\s*([^\r\n]*)\s*")
# Numbers stay as written: a tweet's id does not fit in a float, and 1.10 may name a class.
_AS_WRITTEN: dict[str, Any] = {"parse_float": str, "parse_constant": lambda _: None}
_LINE = json.JSONDecoder(**_AS_WRITTEN)


def is_json(text: str, suffix: str) -> bool:
    return suffix in _SUFFIXES or bool(_OPENS_AN_OBJECT.match(text))


def _is_json_lines(head: str, suffix: str) -> bool:
    """Whether the first line is a whole object, and more follow or the suffix promises lines."""
    first = _FIRST_LINE.match(head)
    assert first, "the pattern matches any text"
    is_alone = first.end() == len(head) and suffix not in (".jsonl", ".ndjson")
    return not is_alone and _object(first[1]) is not None


def json_tables(
    head: str, pieces: Iterator[str], suffix: str, path: Path, hints: Hints
) -> Iterator[Table]:
    """`pieces` start with `head`. A document is one part."""
    if not _is_json_lines(head, suffix):
        yield document_table(_parsed("".join(pieces), path), path, hints, "JSON")
        return
    for numbers, lines in numbered_lines(pieces):
        rows = {}
        for number, line in zip(numbers, lines, strict=True):
            if (row := _object(line)) is not None:
                rows[number] = row
            elif line.strip():
                raise AffrontError(
                    f"{path}, line {number} is not a JSON object. "
                    'Write one to a line, such as {"id": 1, "text": "hello"}.'
                )
        empty = Table(path, [], [], (), "JSON Lines", as_json)
        yield with_objects(empty, [*rows.values()], list(rows))


def document_table(document: Any, source: Source, hints: Hints, layout: str) -> Table:
    rows = _rows(document, source, hints)
    return with_objects(Table(source, [], [], (), layout, as_json), rows, range(1, len(rows) + 1))


def _parsed(text: str, path: Path) -> Any:
    def without_repeats(pairs: list[tuple[str, Any]]) -> JsonObject:
        if len(found := dict(pairs)) < len(pairs):
            ((key, times),) = Counter(key for key, _ in pairs).most_common(1)
            raise AffrontError(f"{path}: an object has the key {key!r} {times} times. Keep one.")
        return found

    try:
        return json.loads(text, object_pairs_hook=without_repeats, **_AS_WRITTEN)
    except json.JSONDecodeError as error:
        raise AffrontError(f"{path}, line {error.lineno} is not JSON: {error.msg}.") from None
    except RecursionError:
        raise AffrontError(f"{path} is nested too deeply to be a table.") from None
    except AffrontError:
        raise
    except ValueError as error:
        raise AffrontError(f"Cannot read {path}: {error}") from None


def _object(line: str) -> JsonObject | None:
    try:
        value = _LINE.decode(line.lstrip("\ufeff"))
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _rows(document: Any, path: Source, hints: Hints) -> list[JsonObject]:
    known, unnamed = hints.known, list(hints.columns or [hints.lone])
    if isinstance(document, list):
        return [_row(item, unnamed, path) for item in document]
    if not isinstance(document, dict):
        raise AffrontError(f'{path} holds no rows. Write them as [{{"text": "hello"}}, ...].')
    if _all_are(list, [document.get("columns"), document.get("data")]):
        rows = [
            _row(item, list(map(as_json, document["columns"])), path) for item in document["data"]
        ]
        return _indexed(rows, document.get("index"))
    values, has_names = list(document.values()), _has_any(document, known)
    if tables := [key for key, value in document.items() if _is_table(value)]:
        # A dotted name for the texts may say which list has the rows.
        if any(name.startswith(f"{key}.") for key in tables for name in hints.rows_at):
            return [document]
        if len(tables) > 1:
            raise AffrontError(
                f"{path} holds several tables: {', '.join(tables)}. Save each alone."
            )
        # A post may have a list of replies or links, which are not the rows.
        if not _has_any(document.keys() - tables, known):
            return document[tables[0]]
    if _all_are(list, values):
        return [_row(list(item), list(document), path) for item in _across(values, path)]
    if not _all_are(dict, values):
        if has_names or not all(any(map(str.isdigit, key)) for key in document):
            return [document]
        return _with_ids([_row(value, unnamed, path) for value in values], document)
    if has_names == any(_has_any(value, known) for value in values):
        raise AffrontError(
            f"{path}: cannot tell whether its keys, such as {next(iter(document))[:40]!r}, are "
            f"columns or ids. Name a field with {option('--text-column')} or "
            f"{option('--label-column')}."
        )
    if not has_names:
        return _with_ids(values, document)
    index = list(dict.fromkeys(key for column in values for key in column))
    return _indexed([{n: cells.get(key) for n, cells in document.items()} for key in index], index)


def _row(item: Any, names: list[str], path: Source) -> JsonObject:
    if isinstance(item, dict):
        return item
    values = item if isinstance(item, list) else [item]
    if len(values) != len(names):
        raise AffrontError(
            f"{path}: a row has {len(values)} values, for the columns {', '.join(names)}. "
            f"Name the columns with {option('--columns')}, or write each row as an object."
        )
    return dict(zip(names, values, strict=True))


def _across(columns: list[list[Any]], path: Source) -> Iterator[tuple[Any, ...]]:
    if len(set(map(len, columns))) > 1:
        raise AffrontError(f"{path}: its lists differ in length, so they are no table's columns.")
    return zip(*columns, strict=True)


def _indexed(rows: list[JsonObject], index: Any) -> list[JsonObject]:
    """pandas' own index only counts the rows. Any other holds their ids."""
    if not isinstance(index, list) or len(index) != len(rows):
        return rows
    return rows if [*map(str, index)] == [*map(str, range(len(rows)))] else _with_ids(rows, index)


def _with_ids(rows: list[JsonObject], ids: Iterable[Any]) -> list[JsonObject]:
    if any(_has_any(row, ID_KEYS) for row in rows):
        return rows
    return [{"id": id_, **row} for id_, row in zip(ids, rows, strict=True)]


def _has_any(names: Iterable[str], keys: Set[str]) -> bool:
    return any(name_key(name) in keys for name in names)


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and _all_are(dict, value)


def _all_are(kind: type, values: list[Any]) -> bool:
    return bool(values) and all(isinstance(value, kind) for value in values)
