"""From a file, packed or not, to its text and lines."""

import gzip
import io
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from affront._base.errors import AffrontError

_SPREADSHEETS = {".xls", ".xlsx", ".ods", ".parquet"}


def read_text(path: Path, encoding: str | None = None) -> tuple[str, str]:
    """The file's text, and the suffix that tells its format: `.csv` for `posts.csv.gz`."""
    try:
        data, suffix = _unpack(path)
    except FileNotFoundError:
        raise AffrontError(f"There is no file {path}. Check the path.") from None
    except IsADirectoryError:
        raise AffrontError(f"{path} is a folder. Name a file in it.") from None
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise AffrontError(f"Cannot read {path}: {error}") from None
    if suffix in _SPREADSHEETS:
        raise AffrontError(f"{path}: affront does not read {suffix} files. Save it as CSV.")
    return _decode(data, encoding, path).removeprefix("\ufeff"), suffix


def split_lines(text: str) -> list[str]:
    """Lines by the file's own line end. `str.splitlines` would also cut a post at U+2028."""
    lines = text.split("\n" if "\n" in text else "\r")
    if not lines[-1]:
        lines.pop()
    return [line.rstrip("\r") for line in lines]


def plain_name(path: Path) -> str:
    """The file's name as layouts know it: in lower case, and without `.gz`."""
    return path.name.lower().removesuffix(".gz")


def _unpack(path: Path) -> tuple[bytes, str]:
    data = path.read_bytes()
    if path.suffix.lower() == ".gz":
        data = gzip.decompress(data)
    suffix = Path(plain_name(path)).suffix
    if suffix != ".zip":
        return data, suffix
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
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
        return archive.read(tables[0]), PurePosixPath(tables[0]).suffix.lower()


def _decode(data: bytes, encoding: str | None, path: Path) -> str:
    if encoding:
        try:
            return data.decode(encoding)
        except (LookupError, UnicodeError) as error:
            raise AffrontError(f"Cannot read {path} with --encoding {encoding}: {error}") from None

    from charset_normalizer import from_bytes

    match = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if match is None:
        raise AffrontError(
            f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Name its encoding: --encoding."
        )
    return str(match)
