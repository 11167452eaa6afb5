"""Cutting CSV and TSV text into records: the separator and the quoting."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

from affront._base.errors import AffrontError
from affront.tables import decoding
from affront.tables.decoding import line_end, look_ahead, numbered_lines, split_lines
from affront.tables.grids import Cuts, GridRow, Shape, find_shape, grid_tables
from affront.tables.table import Hints, Table

HEAD_LINES = 30
HEAD_CHARACTERS = 200_000
_SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')
# A lone column has no separator, and the csv module needs one.
_NO_SEPARATOR = "\x1f"


@contextmanager
def long_cells() -> Iterator[None]:
    """Within the block, raise the csv module's global limit, which a long post may pass."""
    before = csv.field_size_limit(decoding.MAX_LINE_LENGTH)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def head_lines(head: str) -> list[str]:
    return split_lines(head[:HEAD_CHARACTERS])[:HEAD_LINES]


@long_cells()
def shape_of(head: str, hints: Hints, path: Path) -> Shape:
    def cells(line: str, separator: str) -> list[str]:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))

    def records(separator: str) -> list[list[str]]:
        quoting: Any = csv.QUOTE_NONE if separator == "\t" else csv.QUOTE_MINIMAL
        lines = io.StringIO(head[:HEAD_CHARACTERS], newline="")
        return list(csv.reader(lines, delimiter=separator, quoting=quoting))

    lines = [line.replace("\r", " ") for line in head_lines(head)]
    cuts: Cuts = {mark: [cells(line, mark) for line in lines] for mark in _SEPARATORS}
    return find_shape(cuts, lambda: {mark: records(mark) for mark in _SEPARATORS}, hints, path)


def delimited_tables(
    pieces: Iterator[str], shape: Shape, hints: Hints, path: Path
) -> Iterator[Table]:
    records = _records(_from_line(pieces, shape.first_line), shape, path)
    kind = _SEPARATORS.get(shape.separator or "", "one column")
    return grid_tables(iter(lambda: _batch(records), []), shape, hints, path, f"{kind}, ")


def _from_line(pieces: Iterator[str], line: int) -> Iterator[str]:
    for piece in pieces:
        if line > 1:
            *above, piece = piece.split(line_end(piece) or "\n", line - 1)
            line -= len(above)
        yield piece


@long_cells()
def _batch(records: Iterator[GridRow]) -> list[GridRow]:
    batch, room = list[GridRow](), decoding.PIECE_BYTES
    for line, cells in records:
        # The garbage collector would walk through each list again and again, but not a tuple.
        batch.append((line, tuple(cells)))
        if (room := room - sum(map(len, cells), len(cells) + 1)) <= 0:
            break
    return batch


@long_cells()
def _records(pieces: Iterator[str], shape: Shape, path: Path) -> Iterator[GridRow]:
    """Commas and semicolons need quoting. Tabs and a lone column may do without any."""
    separator, line = shape.separator, shape.first_line
    if separator not in ("\t", None):
        return _quoted(pieces, separator, line, path)
    ahead, pieces = look_ahead(pieces, decoding.WHOLE_BYTES)
    has_more = sum(map(len, ahead)) > decoding.WHOLE_BYTES
    lines = chain.from_iterable(zip(*each, strict=True) for each in numbered_lines(pieces, line))
    if separator is None:
        # A spreadsheet quotes the cells of a lone column. A person does not, commas or no.
        if _quoted_misfits(ahead, _NO_SEPARATOR, has_more) is None:
            return ((number, [text]) for number, text in lines)
        records = _quoted(pieces, _NO_SEPARATOR, line, path)
        return ((number, [_NO_SEPARATOR.join(cells)]) for number, cells in records)
    # Most shared tasks' TSVs have no quoting, so quotes count only if the whole file agrees.
    quoted_cells = (cell for row in _rows_of_tsv(ahead, '"') for cell in row if '"' in cell)
    if any('"' in piece for piece in ahead):
        if all(map(_QUOTED_CELL.fullmatch, quoted_cells)):
            return ((number, _unquoted(text)) for number, text in lines)
        # Quoted cells that hold tabs or line breaks look like ragged rows until they are joined.
        plain = _misfits(_rows_of_tsv(ahead, ""))
        joined = _quoted_misfits(ahead, "\t", has_more) if plain else None
        if joined is not None and joined < plain:
            return _quoted(pieces, "\t", line, path)
    return ((number, text.split("\t")) for number, text in lines)


def _rows_of_tsv(pieces: list[str], holding: str) -> Iterator[list[str]]:
    return (line.split("\t") for piece in pieces for line in split_lines(piece) if holding in line)


def _unquoted(line: str) -> list[str]:
    cells = line.split("\t")
    if '"' not in line:
        return cells
    return [c[1:-1].replace('""', '"') if _QUOTED_CELL.fullmatch(c) else c for c in cells]


def _misfits(rows: Iterable[list[str]]) -> int:
    """How many of the rows that are not blank differ in width from the first."""
    widths = [len(cells) for cells in rows if any(map(str.strip, cells))]
    return len(widths) - widths.count(widths[0]) if widths else 0


def _quoted_misfits(pieces: list[str], separator: str, has_more: bool) -> int | None:
    """The misfits if quotes are quoting, or None if they cannot be."""
    # A quote that is still open where the pieces end may be closed in the rest of the file.
    for ending in ["", '"'][: 1 + has_more]:
        try:
            return _misfits(_reader(iter([*pieces, ending]), separator))
        except csv.Error:
            continue
    return None


def _reader(pieces: Iterator[str], separator: str) -> Any:
    lines = chain.from_iterable(io.StringIO(piece, newline="") for piece in pieces)
    first = list(islice(lines, 1))
    spaced = f"{separator} " in "".join(first)
    # Without `strict`, a quote that is never closed swallows the rows after it.
    return csv.reader(
        chain(first, lines), delimiter=separator, strict=True, skipinitialspace=spaced
    )


def _quoted(pieces: Iterator[str], separator: str, first: int, path: Path) -> Iterator[GridRow]:
    reader, line = _reader(pieces, separator), first
    try:
        for cells in reader:
            yield line, cells
            line = first + reader.line_num
    except csv.Error:
        raise AffrontError(
            f"{path}, line {line}: a cell opens with a quote and does not end with one. "
            'Put the whole cell in quotes, and write each quote inside it twice ("").'
        ) from None
