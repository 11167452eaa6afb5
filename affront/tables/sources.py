"""The bytes of a table, whether it is plain, packed, a workbook, Parquet or standard input."""

import csv
import gzip
import io
import json
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from typing import IO, Any

from affront._base.errors import AffrontError, option
from affront._base.progress import log, progress

# Known by identity, so that it reads well in messages and no file can be mistaken for it.
STANDARD_INPUT = Path("standard input")
# The same, read without waiting for a block to fill.
FOLLOWED_INPUT = Path("standard input")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_ROWS_AT_ONCE = 10_000


def plain_name(name: str) -> str:
    """The file's name as layouts know it: in lower case, and without `.gz`."""
    return name.lower().removesuffix(".gz")


def read_blocks(path: Path, size: int) -> Iterator[tuple[bytes | str, str]]:
    """Blocks of `size` bytes, each with the suffix that tells the format: `.csv` for `a.csv.gz`.

    A workbook or a Parquet file comes as the text of a CSV file, or with nested fields as JSON.
    """
    if path is FOLLOWED_INPUT:
        stream: Any = sys.stdin.buffer
        yield from ((block, "") for block in iter(lambda: stream.read1(size), b""))
        return
    if path.suffix.lower() == ".toml":
        raise AffrontError(
            f"{path} is no table. If it declares your data, give it to {option('--data')}."
        )
    try:
        with ExitStack() as stack:
            if path is STANDARD_INPUT:
                file, total = sys.stdin.buffer, 0
            else:
                file, total = stack.enter_context(path.open("rb")), path.stat().st_size
            advance, done = stack.enter_context(progress(path.name, total or None)), 0
            for block in _blocks(*_unpacked(file, path, stack), path, size):
                position = file.tell() if total else 0
                yield block
                advance(position - done)
                done = position
    except FileNotFoundError:
        raise AffrontError(f"There is no file {path}. Check the path.") from None
    except IsADirectoryError:
        raise AffrontError(f"{path} is a folder. Name a file in it.") from None
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise AffrontError(f"Cannot read {path}: {error}") from None


def _unpacked(file: IO[bytes], path: Path, stack: ExitStack) -> tuple[Any, str]:
    content: Any = gzip.GzipFile(fileobj=file) if path.suffix.lower() == ".gz" else file
    suffix = Path(plain_name(path.name)).suffix
    if suffix != ".zip":
        return content, suffix
    archive = stack.enter_context(zipfile.ZipFile(content))
    names = [
        name
        for name in archive.namelist()
        if not name.endswith("/") and not PurePosixPath(name).name.startswith(".")
    ]
    # A submission may hold a description beside its table.
    tables = [name for name in names if not name.lower().endswith((".txt", ".md"))] or names
    if len(tables) != 1:
        raise AffrontError(
            f"{path} should hold one table, but holds {', '.join(tables) or 'nothing'}. "
            "Unpack it and name the file."
        )
    return stack.enter_context(archive.open(tables[0])), PurePosixPath(tables[0]).suffix.lower()


def _blocks(
    content: IO[bytes], suffix: str, path: Path, size: int
) -> Iterator[tuple[bytes | str, str]]:
    if suffix in WORKBOOKS:
        return ((_as_csv(rows), ".csv") for rows in _workbook(content, path))
    if suffix == ".parquet":
        return _parquet(content, path)
    return ((block, suffix) for block in iter(lambda: content.read(size), b""))


def _workbook(content: IO[bytes], path: Path) -> Iterator[list[list[Any]]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(content)
        sheets = [sheet for sheet in map(book.get_sheet_by_name, book.sheet_names) if sheet.height]
        rows = sheets[0].to_python(skip_empty_area=False) if sheets else []
    except CalamineError as error:
        raise AffrontError(f"Cannot read {path} as a workbook: {error}.") from None
    if others := ", ".join(repr(sheet.name) for sheet in sheets[1:]):
        log.warning("%s: read the sheet %r, and not %s.", path, sheets[0].name, others)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        yield rows[start : start + _ROWS_AT_ONCE]


def _parquet(content: IO[bytes], path: Path) -> Iterator[tuple[str, str]]:
    from pyarrow import ArrowException, parquet, types

    try:
        file = parquet.ParquetFile(content, pre_buffer=False)
        header, batches = [file.schema_arrow.names], file.iter_batches(_ROWS_AT_ONCE)
        if any(map(types.is_nested, file.schema_arrow.types)):
            for batch in batches:
                yield "".join(map(_as_json_line, batch.to_pylist())), ".jsonl"
            return
        for batch in batches:
            rows = zip(*(column.to_pylist() for column in batch.columns), strict=True)
            yield _as_csv([*header, *rows]), ".csv"
            header = []
        yield _as_csv(header), ".csv"
    except ArrowException as error:
        raise AffrontError(f"Cannot read {path} as Parquet: {error}") from None


def _as_csv(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(as_shown, row) for row in rows)
    return text.getvalue()


def _as_json_line(row: dict[str, Any]) -> str:
    cells = {
        k: v if isinstance(v, dict | list | None) else str(as_shown(v)) for k, v in row.items()
    }
    return json.dumps(cells, default=str) + "\n"


def as_shown(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    # As a spreadsheet shows it: 7 and not 7.0, and an id too long to be exact in exponent form.
    return f"{value:.15g}" if isinstance(value, float) else value
