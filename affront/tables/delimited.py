"""Cutting CSV and TSV text into records: the separator, the quoting and the header's line."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Set
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

from affront._base.errors import AffrontError
from affront._base.progress import log
from affront.tables.decoding import MAX_LINE_LENGTH, line_end, split_lines
from affront.tables.names import name_key

# The line on which a record starts, and its cells.
NumberedCells = tuple[int, list[str]]

_SEPARATORS = "\t,;|"
_HEAD_LINES = 30
_HEAD_CHARACTERS = 200_000
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')

# A lone column has no separator, and the csv module needs one.
_NO_SEPARATOR = "\x1f"


@contextmanager
def long_cells() -> Iterator[None]:
    """Within the block, lift the csv module's global limit, which a long post may pass."""
    before = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(before)


@dataclass(frozen=True)
class Shape:
    """How a table is laid out. `separator` is None where it has a single column."""

    separator: str | None
    first_line: int
    known_names: int


def head_lines(text: str) -> list[str]:
    return split_lines(text[:_HEAD_CHARACTERS])[:_HEAD_LINES]


@long_cells()
def find_shape(text: str, names: Set[str]) -> Shape:
    """The header is the first line that holds one of `names`, unless that line is a title."""
    head = head_lines(text)
    cuts = {separator: [_cells(line, separator) for line in head] for separator in _SEPARATORS}
    best = None
    for index in range(len(head)):
        known, width, separator = max(
            (len(names & set(map(name_key, rows[index]))), len(rows[index]), separator)
            for separator, rows in cuts.items()
        )
        *above, filled = map(_filled, cuts[separator][: index + 1])
        # A post may be the one word "comment". That makes no title of the rows above it.
        believable = (
            all(cells < filled for cells in above)
            or (known > 1 and above[best.first_line - 1 if best else 0] < filled)
            or (known == filled > 1 and not best)
        )
        if believable and known > (best.known_names if best else 0):
            best = Shape(separator if width > 1 else None, index + 1, known)
    if best:
        return best
    separator = max(cuts, key=lambda separator: _regularity(cuts[separator]))
    widths = Counter(len(cells) for cells in cuts[separator] if _filled(cells))
    if not widths or widths.most_common(1)[0][0] == 1:
        return Shape(None, 1, 0)
    return Shape(separator, 1, 0)


@long_cells()
def separator_for(text: str, width: int) -> str | None:
    """The one that cuts most of the first rows into `width` cells, if any does."""

    def share_that_fits(separator: str) -> float:
        quoting: Any = csv.QUOTE_NONE if separator == "\t" else csv.QUOTE_MINIMAL
        head = io.StringIO(text[:_HEAD_CHARACTERS], newline="")
        rows = [row for row in csv.reader(head, delimiter=separator, quoting=quoting) if row]
        return sum(filled_width(row) <= width <= len(row) for row in rows) / max(len(rows), 1)

    best = max(_SEPARATORS, key=share_that_fits)
    return best if share_that_fits(best) >= 0.5 else None


def split_records(
    pieces: Iterator[str], shape: Shape, path: Path, has_header: bool = True
) -> Iterator[list[NumberedCells]]:
    """The records from the shape's first line on, a list for each piece of whole lines.

    Every list starts with the header, if there is one. Empty rows are left out of a table.
    """
    text, line = next(pieces), shape.first_line
    end = line_end(text)
    if line > 1:
        log.warning("%s: the header is on line %d; skipped what is above.", path, line)
        text = text.split(end, line - 1)[-1]
    for piece in pieces:
        stops = _record_ends(text, shape.separator or _NO_SEPARATOR, end)
        blank = f" \r\n{shape.separator or ''}"
        if header := next((text[:stop] for stop in stops if text[:stop].strip(blank)), ""):
            yield _records(text[: stops[-1]], shape.separator, line, path)
            header = header if has_header else ""
            line += text.count(end, len(header), stops[-1])
            text = header + text[stops[-1] :]
        text += piece
    yield _records(text, shape.separator, line, path)


def filled_width(cells: list[str]) -> int:
    """The width without the empty columns that spreadsheets export to the right of a table."""
    return max((index + 1 for index, cell in enumerate(cells) if cell.strip()), default=0)


@long_cells()
def _records(text: str, separator: str | None, first_line: int, path: Path) -> list[NumberedCells]:
    if separator is None:
        return _single_column(text, first_line, path)
    if separator == "\t":
        return _tab_separated(text, first_line, path)
    return _not_empty(_quoted(text, separator, first_line, path))


@long_cells()
def _record_ends(text: str, separator: str, end: str) -> list[int]:
    """Where the text can be cut without cutting a quoted cell, which the next piece may close."""
    stream, stops = io.StringIO(text, newline=""), [0]
    try:
        for _ in _reader(stream, separator):
            stops.append(stream.tell())
    except csv.Error:
        if stream.tell() < len(text) or len(text) - stops[-1] > MAX_LINE_LENGTH:
            return list(accumulate(len(line) + 1 for line in text.split(end)[:-1]))
    return [stop for stop in stops[1:] if text[stop - 1] == end]


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line.replace("\r", " ")], delimiter=separator, skipinitialspace=True))


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _regularity(rows: list[list[str]]) -> int:
    """How many rows agree on a width of two cells or more."""
    return max(Counter(len(cells) for cells in rows if len(cells) > 1).values(), default=0)


def _not_empty(records: Iterator[NumberedCells]) -> list[NumberedCells]:
    return [record for record in records if any(map(str.strip, record[1]))]


def _reader(stream: io.StringIO, separator: str) -> Any:
    spaced = f"{separator} " in stream.readline()
    stream.seek(0)
    # Without `strict`, a quote that is never closed swallows the rows after it.
    return csv.reader(stream, delimiter=separator, strict=True, skipinitialspace=spaced)


def _quoted(text: str, separator: str, first_line: int, path: Path) -> Iterator[NumberedCells]:
    reader = _reader(io.StringIO(text, newline=""), separator)
    line = first_line
    try:
        for cells in reader:
            yield line, cells
            line = first_line + reader.line_num
    except csv.Error:
        raise AffrontError(
            f"{path}, line {line}: a cell opens with a quote and does not end with one. "
            'Put the whole cell in quotes, and write each quote inside it twice ("").'
        ) from None


def _tab_separated(text: str, first_line: int, path: Path) -> list[NumberedCells]:
    """Most shared tasks' TSVs have no quoting, so quotes count only if the whole file agrees."""
    lines = enumerate(split_lines(text), first_line)
    plain = _not_empty((number, line.split("\t")) for number, line in lines)
    with_quotes = (cell for _, cells in plain for cell in cells if '"' in cell)
    all_well_formed = all(_QUOTED_CELL.fullmatch(cell) for cell in with_quotes)
    if '"' not in text or not (all_well_formed or _misfits(plain)):
        return plain
    if all_well_formed:
        return [(line, [_unquote(cell) for cell in cells]) for line, cells in plain]
    try:
        quoted = _not_empty(_quoted(text, "\t", first_line, path))
    except AffrontError:
        return plain
    # Quoted cells that hold tabs or line breaks look like ragged rows until they are joined.
    return quoted if _misfits(quoted) < _misfits(plain) else plain


def _single_column(text: str, first_line: int, path: Path) -> list[NumberedCells]:
    """A spreadsheet quotes the cells of a lone column. A person does not, commas or no."""
    try:
        quoted = _quoted(text, _NO_SEPARATOR, first_line, path)
        return [(line, [_NO_SEPARATOR.join(cells)]) for line, cells in quoted]
    except AffrontError:
        return [(number, [line]) for number, line in enumerate(split_lines(text), first_line)]


def _misfits(records: list[NumberedCells]) -> int:
    return sum(len(cells) != len(records[0][1]) for _, cells in records)


def _unquote(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if cell.startswith('"') else cell
