"""The one reader of tables. It gives parts, and a whole table is those parts joined."""

import codecs
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from affront._base.errors import AffrontError
from affront._base.progress import log, progress
from affront.tables import decoding, json_rows, lines
from affront.tables.delimited import HEAD_CHARACTERS, delimited_tables, shape_of
from affront.tables.frames import Frame, Source
from affront.tables.grids import Shape
from affront.tables.nested import with_fields
from affront.tables.sources import FOLLOWED_INPUT, STANDARD_INPUT, WORKBOOKS, opened, shards_in
from affront.tables.table import Hints, Table
from affront.tables.typed import parquet_tables, workbook_tables


def read_parts(source: Source, hints: Hints) -> Iterator[Table]:
    """Read a table in parts of bounded size. Each has the columns of all parts before it."""
    header: list[str] = []
    rows = 0
    for part in _parts(source, hints):
        part = with_fields(part, hints)
        if part.header != header:
            header = [*header, *(name for name in part.header if name not in header)]
        yield replace(part.with_header(header), numbers=range(rows + 1, rows + len(part) + 1))
        rows += len(part)


def _parts(source: Source, hints: Hints) -> Iterator[Table]:
    if isinstance(source, Frame):
        yield json_rows.document_table(source.document, source, hints, "a table in memory")
    elif source is FOLLOWED_INPUT:
        yield from _followed(decoding.text_encoding(hints.encoding or "utf-8"))
    else:
        is_folder = source is not STANDARD_INPUT and source.is_dir()
        for path in shards_in(source) if is_folder else [source]:
            with opened(path) as (file, suffix):
                if suffix in WORKBOOKS:
                    yield from workbook_tables(file, path, hints)
                elif suffix == ".parquet":
                    yield from parquet_tables(file, path)
                else:
                    yield from _of_text_file(file, suffix, path, hints)


def _of_text_file(file: IO[bytes], suffix: str, path: Path, hints: Hints) -> Iterator[Table]:
    pieces, encoding, size = decoding.decode(file, path, hints.encoding, suffix == ".json")
    done = 0
    with progress(path.name, size) as advance:
        for part in _of_text(pieces, suffix, path, hints):
            yield replace(part, encoding=encoding)
            advance(-done + (done := part.lines[-1] if len(part) else done))


def _of_text(pieces: Iterator[str], suffix: str, path: Path, hints: Hints) -> Iterator[Table]:
    first, pieces = decoding.look_ahead(pieces, HEAD_CHARACTERS)
    if not (head := "".join(first)).strip():
        raise AffrontError(f"{path} is empty.")
    if json_rows.is_json(head, suffix):
        return json_rows.json_tables(head, pieces, suffix, path, hints)
    if lines.is_fasttext(head) and not hints.columns:
        return lines.fasttext_tables(pieces, path)
    shape = shape_of(head, hints, path)
    has_columns = len(shape.header) > 1 if shape.header else _surely_a_header(shape, hints)
    is_table = has_columns or hints.header_for or suffix in (".csv", ".tsv")
    # A blind file that seems to lack columns may only have others than were named.
    if len(shape.header) < min(2, len(hints.columns)) if shape.header else not is_table:
        lines.check_plain_lines(head, path)
    if is_table:
        return delimited_tables(pieces, shape, hints, path)
    return lines.line_tables(pieces, path)


def _surely_a_header(shape: Shape, hints: Hints) -> bool:
    """A `.txt` holds one text per line, unless it is a spreadsheet's export."""
    if shape.separator == "\t" or hints.is_named or hints.columns:
        return shape.known_names > 0
    return shape.known_names > 1 and shape.first_line == 1


def _followed(encoding: str) -> Iterator[Table]:
    """Standard input's lines, as soon as they end. Nothing is guessed from so little."""
    stream: Any = sys.stdin.buffer
    blocks = iter(lambda: stream.read1(decoding.PIECE_BYTES), b"")
    # A stream cannot be read again in another encoding, so a bad byte must not end it.
    texts = codecs.iterdecode(blocks, encoding, "replace")
    pieces = decoding.whole_lines(texts, FOLLOWED_INPUT, encoding)
    for part in lines.line_tables(pieces, FOLLOWED_INPUT):
        if damaged := [row for row, text in enumerate(part.cells[0]) if "\ufffd" in text]:
            log.warning("%s has bytes that are not %s.", part.place(damaged[0]), encoding)
        yield part
