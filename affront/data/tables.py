"""Tables of strings from CSV, TSV, JSON Lines or one text per line, whole or in parts."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from affront._base.errors import AffrontError
from affront._base.progress import log
from affront.data.decoding import PIECE_BYTES, read_pieces, read_text, split_lines
from affront.data.delimited import Record, Shape, filled_width, find_shape, split_records
from affront.data.names import KNOWN_NAMES, name_key

_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_SEPARATED_BY = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars", None: "one column"}
_OPENS_AN_OBJECT = re.compile(r'\s*\{\s*"[^"\n]*"\s*:')
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")
# Numbers stay as written: a tweet's id does not fit in a float.
_JSON = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda name: None)


@dataclass(frozen=True)
class ReadOptions:
    """What the user says about a file. Whatever is left unsaid is found from the file."""

    text_column: str | None = None
    id_column: str | None = None
    label_columns: tuple[str, ...] = ()
    encoding: str | None = None

    @property
    def column_names(self) -> list[str]:
        return [name for name in (self.text_column, self.id_column, *self.label_columns) if name]


NO_OPTIONS = ReadOptions()


@dataclass(frozen=True)
class Table:
    """Rows as wide as the header, and the line on which each starts.

    `short` gives the number of cells that a row had before it was filled with empty ones.
    `layout` says in words how the file was cut.
    """

    path: Path
    header: list[str]
    rows: list[list[str]]
    lines: list[int]
    short: dict[int, int] = field(default_factory=dict)
    layout: str = ""

    def column(self, index: int) -> list[str]:
        return [row[index] for row in self.rows]

    def find(self, name: str) -> int | None:
        """The column with this name, spelled exactly so or else apart from case and spacing."""
        found = [index for index, own in enumerate(self.header) if own == name] or [
            index for index, own in enumerate(self.header) if name_key(own) == name_key(name)
        ]
        if len(found) > 1:
            raise AffrontError(f"{self.path} has {len(found)} columns named {name!r}. Rename one.")
        return found[0] if found else None


def read_table(path: Path, encoding: str | None = None, names: Iterable[str] = ()) -> Table:
    """Read a table. `names` are columns to expect, besides the usual, when finding the header."""
    return next(_tables(iter([read_text(path, encoding)]), path, names))


def stream_table(path: Path, encoding: str | None, names: Iterable[str]) -> Iterator[Table]:
    """Likewise, in parts of bounded size. In JSON Lines, a later part may bring more columns."""
    return _tables(read_pieces(path, encoding, PIECE_BYTES), path, names)


def _tables(pieces: Iterator[tuple[str, str]], path: Path, names: Iterable[str]) -> Iterator[Table]:
    head, suffix = next(pieces, ("", ""))
    if not head.strip():
        raise AffrontError(f"{path} is empty.")
    texts = chain([head], (text for text, _ in pieces))
    in_json, expected = is_json(head, suffix), {name_key(name) for name in names}
    shape = find_shape(head, KNOWN_NAMES | expected)
    if not in_json and (suffix in (".csv", ".tsv") or _surely_a_header(shape, bool(expected))):
        layout = f"{_SEPARATED_BY[shape.separator]}, header on line {shape.first_line}"
        for records in split_records(texts, shape, path):
            yield replace(delimited_table(records, path), layout=layout)
        return
    table, first = Table(path, [], [], []), 1
    for lines in map(split_lines, texts):
        numbers = list(range(first, first := first + len(lines)))
        if in_json:
            table = json_table(zip(numbers, lines, strict=True), path, table.header)
        else:
            table = Table(path, ["text"], [[line] for line in lines], numbers)
        yield replace(table, layout="JSON Lines" if in_json else "a text on each line")


def is_json(text: str, suffix: str) -> bool:
    return suffix in _JSON_SUFFIXES or bool(_OPENS_AN_OBJECT.match(text))


def _surely_a_header(shape: Shape, columns_named: bool) -> bool:
    """A `.txt` holds one text per line, unless it is a spreadsheet's export."""
    if shape.separator == "\t" or columns_named:
        return shape.known_names > 0
    return shape.known_names > 1 and shape.first_line == 1


def delimited_table(records: list[Record], path: Path, header: list[str] | None = None) -> Table:
    """A table whose header is the first record, or `header` where the file has none."""
    if not records:
        raise AffrontError(f"{path} is empty.")
    if header is None:
        header = [name.strip() for name in records[0][1]]
        records = _without_repeated_header(records[1:], header, path)
    width = filled_width(header) or len(header)
    rows, short = [], {}
    for row, (line, cells) in enumerate(records):
        if len(cells) < width:
            short[row] = len(cells)
            cells = cells + [""] * (width - len(cells))
        elif len(cells) > width:
            if filled_width(cells) > width:
                raise AffrontError(
                    f"{path}, line {line}: more cells than the table's {width} columns. "
                    "Put a text that holds the separator in quotes, and name every column."
                )
            cells = cells[:width]
        rows.append(cells)
    return Table(path, header[:width], rows, [line for line, _ in records], short)


def _without_repeated_header(records: list[Record], header: list[str], path: Path) -> list[Record]:
    if len(header) == 1:  # There, a post may well be the word "text".
        return records
    kept = []
    for line, cells in records:
        # A file that was appended brings its byte-order mark along.
        first = cells[0].lstrip("\ufeff").strip(' "')
        if first == header[0] and [cell.strip() for cell in cells[1:]] == header[1:]:
            log.warning("%s, line %d repeats the header; skipped it.", path, line)
        else:
            kept.append((line, cells))
    return kept


def json_table(lines: Iterable[tuple[int, str]], path: Path, known: Iterable[str] = ()) -> Table:
    """From numbered lines, a table with the `known` columns and every key that any line has."""
    objects = {}
    for number, line in lines:
        if not line.strip():
            continue
        try:
            value = _JSON.decode(line.lstrip("\ufeff"))
        except (json.JSONDecodeError, RecursionError):
            value = None
        if not isinstance(value, dict):
            raise AffrontError(
                f"{path}, line {number} is not a JSON object. "
                'Write one to a line, such as {"id": 1, "text": "hello"}.'
            )
        objects[number] = value
    header = list(dict.fromkeys(chain(known, *objects.values())))
    rows = [[_json_cell(value.get(key)) for key in header] for value in objects.values()]
    return Table(path, header, rows, list(objects))


def _json_cell(value: object) -> str:
    if isinstance(value, str):
        # A post that was cut in the middle of an emoji cannot be written as UTF-8.
        return _HALF_A_CHARACTER.sub("\ufffd", value)
    return "" if value is None else json.dumps(value)
