"""Files that are no text: workbooks and Parquet."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from affront._base.errors import AffrontError
from affront._base.progress import log, progress
from affront.tables.cells import as_shown
from affront.tables.delimited import HEAD_LINES
from affront.tables.grids import GridRow, find_shape, grid_tables
from affront.tables.table import Hints, Table

_ROWS_AT_ONCE = 10_000


def workbook_tables(file: IO[bytes], path: Path, hints: Hints) -> Iterator[Table]:
    """The first visible sheet that has cells, or else the first hidden one."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(file)
        listed = sorted(book.sheets_metadata, key=lambda s: s.visible != SheetVisibleEnum.Visible)
        sheets = [book.get_sheet_by_name(sheet.name) for sheet in listed]
        sheets = [sheet for sheet in sheets if sheet.height]
        cells = sheets[0].to_python(skip_empty_area=False) if sheets else []
    except CalamineError as error:
        raise AffrontError(f"Cannot read {path} as a workbook: {error}.") from None
    if others := ", ".join(repr(sheet.name) for sheet in sheets[1:]):
        log.warning("%s: read the sheet %r, and not %s.", path, sheets[0].name, others)
    rows = [[*map(as_shown, row)] for row in cells]
    cuts = {",": rows[:HEAD_LINES]}
    shape = find_shape(cuts, lambda: cuts, hints, path)
    numbered = list[GridRow](enumerate(rows, 1))[shape.first_line - 1 :]
    return grid_tables(iter([numbered]), shape, hints, path, "a sheet, ")


def parquet_tables(file: IO[bytes], path: Path) -> Iterator[Table]:
    from pyarrow import ArrowException, parquet

    try:
        content = parquet.ParquetFile(file, pre_buffer=False)
        schema, size, done = content.schema_arrow, content.metadata.num_rows, 0
        names = {}
        # The library `datasets` stores classes as numbers, and their names here.
        with suppress(LookupError, ValueError, TypeError):
            features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
            names = dict(_class_names(features, ()))
        with progress(path.name, size) as advance:
            for batch in content.iter_batches(_ROWS_AT_ONCE) if size else [schema.empty_table()]:
                cells = [column.to_pylist() for column in batch.columns]
                lines = range(done + 1, (done := done + len(batch)) + 1)
                yield Table(
                    path, schema.names, cells, lines, "Parquet", as_shown, class_names=names
                )
                advance(len(batch))
    except (ArrowException, OverflowError) as error:
        raise AffrontError(f"Cannot read {path} as Parquet: {error}") from None


def _class_names(feature: Any, keys: tuple[str, ...]) -> Iterator[tuple[str, list[str]]]:
    """The names of each `ClassLabel`, by its dotted name. It may lie in lists and objects."""
    if isinstance(feature, list):
        yield from _class_names(feature[0], keys)
    elif not isinstance(feature, dict):
        return
    elif feature.get("_type") == "ClassLabel":
        yield ".".join(keys), [*map(str, feature["names"])]
    elif "_type" in feature:
        yield from _class_names(feature.get("feature"), keys)
    else:
        for key, inner in feature.items():
            yield from _class_names(inner, (*keys, key))
