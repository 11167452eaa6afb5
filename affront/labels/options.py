"""Tables of strings from CSV, TSV, JSON or one text per line, whole or in parts."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

from affront._base.errors import AffrontError, option
from affront._base.progress import log
from affront.data.declaration import TaskKeys
from affront.labels.column_names import KNOWN_NAMES, TEXT_NAMES
from affront.tables import json_rows
from affront.tables.decoding import PIECE_BYTES, line_end, read_pieces, read_text, split_lines
from affront.tables.delimited import NumberedCells, Shape, filled_width, find_shape, split_records
from affront.tables.frames import Frame, Source
from affront.tables.headerless import check_plain_lines, fasttext_row, is_fasttext, shape_and_names
from affront.tables.names import ID_NAMES, name_key
from affront.tables.sources import FOLLOWED_INPUT

_SEPARATED_BY = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars", None: "one column"}
LINES = "a text on each line"


@dataclass(frozen=True)
class ReadOptions:
    """What the user says about a file. `columns` are the names for one that has no header.

    `missing` are the cells that mean "no label". `tasks` are the declared ones, by name.
    `likely_columns` help to find a header, which need not have them. `likely_group` is the column
    of groups in a file that need not have one.
    """

    text_column: str | None = None
    id_column: str | None = None
    label_columns: tuple[str, ...] = ()
    encoding: str | None = None
    columns: tuple[str, ...] = ()
    split_column: str | None = None
    context_column: str | None = None
    group_column: str | None = None
    missing: tuple[str, ...] = ()
    likely_columns: tuple[str, ...] = ()
    likely_group: str | None = None
    tasks: Mapping[str, TaskKeys] = field(default_factory=dict, hash=False)

    @property
    def beside_the_text(self) -> list[str]:
        """The named columns that hold neither the texts nor the ids."""
        of_tasks = (name for keys in self.tasks.values() for name in keys.named_columns)
        others = (self.split_column, self.context_column, self.group_column)
        return [name for name in (*self.label_columns, *of_tasks, *others) if name]

    @property
    def column_names(self) -> list[str]:
        return [name for name in (self.text_column, self.id_column, *self.beside_the_text) if name]

    @property
    def known_names(self) -> frozenset[str]:
        """The keys of the names by which a header is known."""
        names = (*self.column_names, *self.columns, *self.likely_columns)
        return KNOWN_NAMES | {name_key(own) for n in names for own in (n, n.partition(".")[0])}


NO_OPTIONS = ReadOptions()


def read_options(
    text_column: str | None = None,
    id_column: str | None = None,
    label_columns: str | Iterable[str] | None = None,
    encoding: str | None = None,
    columns: str | Iterable[str] | None = None,
    **others: Any,
) -> ReadOptions:
    """Check and collect a command's flags or a function's arguments."""
    labels = [label_columns] if isinstance(label_columns, str) else label_columns
    listed = columns.split(",") if isinstance(columns, str) else columns
    names = tuple(name.strip() for name in (() if listed is None else listed))
    if "" in names or len(set(map(name_key, names))) < len(names):
        raise AffrontError(
            f"{option('--columns')} takes a name of its own for each column, such as text,label."
        )
    return ReadOptions(
        text_column, id_column, tuple(() if labels is None else labels), encoding, names, **others
    )


@dataclass(frozen=True)
class Table:
    """Rows as wide as the header, and the line on which each starts.

    `short` gives the number of cells that a row had before it was filled with empty ones.
    `layout` says in words how the file was cut. In JSON, `nested` has the columns that hold
    objects or lists, and `fields` the dotted names within the first row's.
    """

    path: Source
    header: list[str]
    rows: list[list[str]]
    lines: list[int]
    short: dict[int, int] = field(default_factory=dict)
    layout: str = ""
    nested: frozenset[str] = frozenset()
    fields: tuple[str, ...] = ()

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


def read_table(
    path: Source, options: ReadOptions = NO_OPTIONS, may_be_blind: bool = False
) -> Table:
    """Read a whole table. With `may_be_blind`, a headerless one may have only ids and texts."""
    if isinstance(path, Frame):
        return frame_table(path, options, "text")
    return next(_tables(iter([read_text(path, options.encoding)]), path, options, may_be_blind))


def stream_table(path: Path, options: ReadOptions) -> Iterator[Table]:
    """Read a table in parts of bounded size. In JSON Lines, a later part may bring more columns."""
    return _tables(read_pieces(path, options.encoding, PIECE_BYTES), path, options, False)


def follow_lines(encoding: str | None) -> Iterator[Table]:
    """Standard input's lines, as soon as they end. Nothing is guessed from so little."""
    pieces = read_pieces(FOLLOWED_INPUT, encoding or "utf-8", PIECE_BYTES)
    return _line_tables((text for text, _ in pieces), FOLLOWED_INPUT, with_labels=False)


def _tables(
    pieces: Iterator[tuple[str, str]], path: Path, options: ReadOptions, may_be_blind: bool
) -> Iterator[Table]:
    head, suffix = next(pieces, ("", ""))
    if not head.strip():
        raise AffrontError(f"{path} is empty.")
    texts = chain([head], (text for text, _ in pieces))
    if json_rows.is_json(head, suffix):
        return json_tables(head, texts, suffix, path, options, "text")
    if is_fasttext(head) and not options.columns:
        return _line_tables(texts, path, with_labels=True)
    shape, header = shape_of(head, path, options, may_be_blind)
    has_columns = len(header) > 1 if header else _surely_a_header(shape, options)
    if not (has_columns or suffix in (".csv", ".tsv")):
        if not header:
            check_plain_lines(head, path)
        return _line_tables(texts, path, with_labels=False)
    where = "no header" if header else f"header on line {shape.first_line}"
    layout = f"{_SEPARATED_BY[shape.separator]}, {where}"
    return (
        replace(delimited_table(records, path, header), layout=layout)
        for records in split_records(texts, shape, path, has_header=not header)
    )


def shape_of(
    head: str, path: Path, options: ReadOptions, may_be_blind: bool = False
) -> tuple[Shape, list[str] | None]:
    """How a delimited file is laid out, and the user's names for its columns if it needs them."""
    shape = find_shape(head, options.known_names)
    if not options.columns:
        return shape, None
    essential = (*TEXT_NAMES, *ID_NAMES, options.text_column, options.id_column)
    keys = {name_key(name) for name in essential if name}
    # A text may be the one word "comment", and a label may be spelled like its column.
    has_names = shape.first_line == 1 and (shape.known_names > 1 or not shape.separator)
    if has_names and find_shape(head.partition(line_end(head) or "\n")[0], keys).known_names:
        log.warning(
            f"%s has a header of its own, which was read in place of {option('--columns')}.", path
        )
        return shape, None
    blind = [name for name in options.columns if may_be_blind and name_key(name) in keys]
    return shape_and_names(head, path, options.columns, blind)


def _numbered_lines(texts: Iterable[str]) -> Iterator[dict[int, str]]:
    first = 1
    for lines in map(split_lines, texts):
        yield dict(enumerate(lines, first))
        first += len(lines)


def _line_tables(texts: Iterable[str], path: Path, with_labels: bool) -> Iterator[Table]:
    for lines in _numbered_lines(texts):
        if with_labels:
            rows = [fasttext_row(line) for line in lines.values()]
            yield Table(path, ["label", "text"], rows, list(lines), layout="fastText's lines")
        else:
            yield Table(
                path, ["text"], [[line] for line in lines.values()], list(lines), layout=LINES
            )


def json_tables(
    head: str, texts: Iterable[str], suffix: str, path: Path, options: ReadOptions, lone: str
) -> Iterator[Table]:
    """`texts` start with `head`. `lone` names the column of a file that holds bare values."""
    if json_rows.is_json_lines(head, suffix):
        layout = "JSON Lines"
        parts: Iterable[dict[int, json_rows.JsonObject]] = (
            json_rows.line_rows(lines.items(), path) for lines in _numbered_lines(texts)
        )
    else:
        layout, unnamed = "JSON", list(options.columns or [lone])
        parts = [json_rows.document_rows("".join(texts), path, options.known_names, unnamed)]
    return _tables_of_objects(parts, path, options, layout)


def frame_table(frame: Frame, options: ReadOptions, lone: str) -> Table:
    """`lone` names the column of a list that holds bare values."""
    unnamed = list(options.columns or [lone])
    rows = json_rows.numbered_rows(frame.document, frame, options.known_names, unnamed)
    return next(_tables_of_objects([rows], frame, options, "a table in memory"))


def _tables_of_objects(
    parts: Iterable[dict[int, json_rows.JsonObject]],
    path: Source,
    options: ReadOptions,
    layout: str,
) -> Iterator[Table]:
    header: list[str] = []
    for part in parts:
        rows = list(part.values())
        dotted = [
            name
            for name in (*options.column_names, *options.likely_columns)
            if "." in name and any(json_rows.field(row, name) is not None for row in rows)
        ]
        header = list(dict.fromkeys(chain(header, *rows, dotted)))
        values = [[json_rows.field(row, name) for name in header] for row in rows]
        nested = frozenset(
            name
            for place, name in enumerate(header)
            if any(isinstance(row[place], dict | list) for row in values)
        )
        cells = [list(map(json_rows.as_cell, row)) for row in values]
        fields = tuple(json_rows.dotted_names(rows[0])) if rows else ()
        yield Table(path, header, cells, list(part), {}, layout, nested, fields)


def _surely_a_header(shape: Shape, options: ReadOptions) -> bool:
    """A `.txt` holds one text per line, unless it is a spreadsheet's export."""
    if shape.separator == "\t" or options.column_names or options.columns:
        return shape.known_names > 0
    return shape.known_names > 1 and shape.first_line == 1


def delimited_table(
    records: list[NumberedCells], path: Path, header: list[str] | None = None
) -> Table:
    """A table whose header is the first record, or `header` where the file has none."""
    if header is None:
        if not records:
            raise AffrontError(f"{path} is empty.")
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


def _without_repeated_header(
    records: list[NumberedCells], header: list[str], path: Path
) -> list[NumberedCells]:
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
