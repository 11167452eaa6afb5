"""The bytes of a table, whether it is a plain file, a packed one or standard input."""

import gzip
import re
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any

from affront._base.errors import AffrontError, option

# Known by identity, so that it reads well in messages and no file can be mistaken for it.
STANDARD_INPUT = Path("standard input")
# The same, read without waiting for a block to fill.
FOLLOWED_INPUT = Path("standard input")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
TABLES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".parquet", *WORKBOOKS)
SUFFIXES = (*TABLES, ".txt", ".gz", ".zst", ".zip")

# As in train-00000-of-00002.parquet, where a hash may follow, or in part-00000.csv.
_SHARD = re.compile(
    r"[-_.]?(?:(\d+)[-_]of[-_](\d+)(?:-[0-9a-f]{16})?|(?:part|shard)[-_]?\d+)(?=\.)"
)


def plain_name(name: str) -> str:
    """The file's name as layouts know it: in lower case, and without `.gz` or `.zst`."""
    return name.lower().removesuffix(".gz").removesuffix(".zst")


def by_whole(paths: Iterable[Path]) -> dict[str, list[Path]]:
    """The files by their plain names without a shard's number. No shard may be missing."""
    wholes: dict[str, list[Path]] = {}
    for path in paths:
        wholes.setdefault(_SHARD.sub("", plain_name(path.name)), []).append(path)
    for first, *others in wholes.values():
        shard = _SHARD.search(first.name.lower())
        if shard and shard[2] and int(shard[2]) != len(others) + 1:
            raise AffrontError(
                f"{first} is one of {int(shard[2])} shards, and its folder has {len(others) + 1}. "
                "Copy the folder again, or name a file to read only that one."
            )
    return wholes


def shards_in(folder: Path) -> list[Path]:
    """The files of a folder that holds one table."""
    files = (path for path in sorted(folder.iterdir()) if not path.name.startswith("."))
    wholes = by_whole(path for path in files if plain_name(path.name).endswith(TABLES))
    if len(wholes) != 1:
        raise AffrontError(f"{folder} is a folder. Name a file in it.")
    return wholes.popitem()[1]


@contextmanager
def opened(path: Path) -> Iterator[tuple[IO[bytes], str]]:
    """The unpacked bytes, and the suffix that tells their format: `.csv` for `a.csv.gz`."""
    if path.suffix.lower() == ".toml":
        raise AffrontError(
            f"{path} is no table. If it declares your data, give it to {option('--data')}."
        )
    faults: tuple[type[Exception], ...] = (
        OSError,
        EOFError,
        RuntimeError,
        zlib.error,
        zipfile.BadZipFile,
    )
    try:
        with ExitStack() as stack:
            file: Any = sys.stdin.buffer if path is STANDARD_INPUT else None
            file = file or stack.enter_context(path.open("rb"))
            if path.suffix.lower() == ".gz":
                file = gzip.GzipFile(fileobj=file)
            elif path.suffix.lower() == ".zst":
                import pyzstd

                faults += (pyzstd.ZstdError,)
                # Reddit's archives are packed with a far larger window than the default allows.
                file = pyzstd.open(file, level_or_option={pyzstd.DParameter.windowLogMax: 31})
            name = plain_name(path.name)
            if name.endswith(".zip"):
                archive = stack.enter_context(zipfile.ZipFile(file))
                name = _only_table(archive.namelist(), path)
                file = stack.enter_context(archive.open(name))
            yield file, PurePosixPath(name).suffix.lower()
    except FileNotFoundError:
        raise AffrontError(f"There is no file {path}. Check the path.") from None
    except faults as error:
        raise AffrontError(f"Cannot read {path}: {error}") from None


def _only_table(entries: list[str], path: Path) -> str:
    names = [n for n in entries if not (n.endswith("/") or PurePosixPath(n).name.startswith("."))]
    # A submission may hold a description beside its table.
    tables = [name for name in names if not name.lower().endswith((".txt", ".md"))] or names
    if len(tables) != 1:
        raise AffrontError(
            f"{path} should hold one table, but holds {', '.join(tables) or 'nothing'}. "
            "Unpack it and name the file."
        )
    return tables[0]
