"""From a grid of cells, as in CSV or a sheet, to a table: its header, and rows of that width."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from affront._base.errors import AffrontError, option
from affront._base.progress import log
from affront.tables.names import name_key
from affront.tables.table import Hints, Table

# The line on which a record starts, and its cells.
GridRow = tuple[int, Sequence[str]]
# A file's first rows, as each separator would cut them.
Cuts = Mapping[str, list[list[str]]]
_ROWS_TO_JUDGE = 10_000


@dataclass(frozen=True)
class Shape:
    """How a grid is laid out. `separator` is None where it has a single column.

    `known_names` counts those in its header. `header` has the user's names, if it needs them.
    """

    separator: str | None
    first_line: int = 1
    known_names: int = 0
    header: list[str] | None = None


def find_shape(cuts: Cuts, samples: Callable[[], Cuts], hints: Hints, path: Path) -> Shape:
    """`cuts` has a row for each line. `samples` gives whole records, which may span lines."""
    shape = _with_known_header(cuts, hints.known) or _by_regularity(cuts)
    if not hints.columns:
        return shape
    # A text may be the one word "comment", and a label may be spelled like its column.
    has_names = shape.first_line == 1 and (shape.known_names > 1 or not shape.separator)
    first_line = {separator: rows[:1] for separator, rows in cuts.items()}
    if has_names and _with_known_header(first_line, hints.essential):
        log.warning("%s has a header of its own, which replaces %s.", path, option("--columns"))
        return shape
    blind = [n for n in hints.columns if hints.may_be_blind and name_key(n) in hints.essential]
    for names in filter(None, (list(hints.columns), blind)):
        if len(names) == 1:
            return Shape(None, header=names)
        if separator := _separator_for(samples(), len(names)):
            return Shape(separator, header=names)
    raise AffrontError(
        f"{option('--columns')} names {len(hints.columns)} columns, and the rows of {path} do not "
        "have that many. Name each column once, in order."
    )


def _with_known_header(cuts: Cuts, names: Set[str]) -> Shape | None:
    """The header is the first line that holds one of `names`, unless that line is a title."""
    best = None
    for index in range(min(map(len, cuts.values()))):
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
    return best


def _by_regularity(cuts: Cuts) -> Shape:
    """Take the separator under which most rows agree on a width of two cells or more."""

    def agreeing_rows(separator: str) -> int:
        widths = Counter(len(cells) for cells in cuts[separator] if len(cells) > 1)
        return max(widths.values(), default=0)

    separator = max(cuts, key=agreeing_rows)
    widths = Counter(len(cells) for cells in cuts[separator] if _filled(cells))
    return Shape(separator if widths and widths.most_common(1)[0][0] > 1 else None)


def _separator_for(samples: Cuts, width: int) -> str | None:
    """The one that cuts most of the first rows into `width` cells, if any does."""

    def share_that_fits(separator: str) -> float:
        rows = [row for row in samples[separator] if row]
        return sum(filled_width(row) <= width <= len(row) for row in rows) / max(len(rows), 1)

    best = max(samples, key=share_that_fits)
    return best if share_that_fits(best) >= 0.5 else None


def grid_tables(
    batches: Iterator[list[GridRow]], shape: Shape, hints: Hints, path: Path, kind: str
) -> Iterator[Table]:
    """A table for each batch of the rows from the shape's first line on."""
    if shape.first_line > 1:
        log.warning("%s: the header is on line %d; skipped what is above.", path, shape.first_line)
    if shape.separator:
        batches = ([row for row in batch if any(map(str.strip, row[1]))] for batch in batches)
    if not (first := next(filter(None, batches), None)):
        raise AffrontError(f"{path} is empty.")
    header = shape.header
    if hints.header_for and not (header or shape.known_names):
        header = hints.header_for(path, [[*cells] for _, cells in first[:_ROWS_TO_JUDGE]])
    layout = kind + ("no header" if header else f"header on line {shape.first_line}")
    names = header or [name.strip() for name in first.pop(0)[1]]
    for batch in chain([first], batches):
        rows = batch if header else _without_repeated_header(batch, names, path)
        yield _table(rows, names[: filled_width(names) or None], path, layout)


def _table(records: list[GridRow], header: list[str], path: Path, layout: str) -> Table:
    width, rows, short = len(header), [cells for _, cells in records], {}
    for row in [row for row, cells in enumerate(rows) if len(cells) != width]:
        line, cells = records[row]
        if filled_width(cells) > width:
            raise AffrontError(
                f"{path}, line {line}: more cells than the table's {width} columns. "
                "Put a text that holds the separator in quotes, and name every column."
            )
        if len(cells) < width:
            short[line] = len(cells)
        rows[row] = [*cells, *[""] * width][:width]
    columns = [[cells[index] for cells in rows] for index in range(width)]
    return Table(path, header, [*columns], [line for line, _ in records], layout, short=short)


def _without_repeated_header(rows: list[GridRow], header: list[str], path: Path) -> list[GridRow]:
    # In a file with one column, a row that reads "text" may be a post, so it is kept.
    if len(header) == 1:
        return rows
    # A file that was appended brings its byte-order mark along.
    repeats = {
        line
        for line, cells in rows
        if header[0] in cells[0]
        and [cells[0].lstrip("\ufeff").strip(' "'), *map(str.strip, cells[1:])] == header
    }
    for line in sorted(repeats):
        log.warning("%s, line %d repeats the header; skipped it.", path, line)
    return [row for row in rows if row[0] not in repeats] if repeats else rows


def filled_width(cells: Sequence[str]) -> int:
    """The width without the empty columns that spreadsheets export to the right of a table."""
    return max((index + 1 for index, cell in enumerate(cells) if cell.strip()), default=0)


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)
