"""Digests, the cache folder, and writes that happen whole or not at all."""

import glob
import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import platformdirs

from affront._base.errors import AffrontError, option

# A draft's name must fit where its file's does.
_LONGEST_PREFIX = 50


def cache_folder() -> Path:
    """Where downloads and the prediction store live."""
    return Path(os.environ.get("AFFRONT_CACHE") or platformdirs.user_cache_dir("affront"))


def digest(value: object) -> str:
    """SHA-256 of a JSON value, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def path_digest(path: Path) -> str:
    """SHA-256 of a file, or of all files in a folder. Where it lies makes no difference."""
    if path.is_dir():
        files = (file for file in path.rglob("*") if file.is_file())
        return digest({file.relative_to(path).as_posix(): path_digest(file) for file in files})
    status = path.stat()
    return _file_digest(path.resolve(), status.st_size, status.st_mtime_ns)


@cache
def _file_digest(path: Path, size: int, modified: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_output(path: Path, *inputs: object, flag: str = "--out") -> None:
    """Refuse an output file that is a folder, or one of the command's inputs."""
    if path.is_dir():
        raise AffrontError(f"{path} is a folder. Give {option(flag)} the name of a file.")
    if path.exists() and not path.is_file():
        raise AffrontError(
            f"{path} is not a plain file. Leave out {option(flag)}, and redirect instead."
        )
    if any(isinstance(other, Path) and other.resolve() == path.resolve() for other in inputs):
        raise AffrontError(
            f"{path} is an input, and would be lost. Give {option(flag)} another name."
        )


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a draft to write, which replaces `path` if the block finishes."""
    path = path.resolve()
    with _workplace(path) as place:
        yield place / path.name
        (place / path.name).replace(path)


@contextmanager
def whole_folder(path: Path, replace: bool = True) -> Iterator[Path]:
    """Yield an empty draft folder, which becomes `path` if the block finishes.

    Without `replace`, that fails if `path` holds anything by then.
    """
    path = path.resolve()
    with _workplace(path) as place:
        draft, old = place / "new", place / "old"
        draft.mkdir()
        yield draft
        try:
            if replace and path.exists():
                path.rename(old)
            draft.rename(path)
        finally:
            if old.exists() and not path.exists():
                old.rename(path)


def remove_whole(folder: Path) -> None:
    """A kill leaves all of the folder in its place, or none of it."""
    with _workplace(folder) as place:
        folder.rename(place / "old")


@contextmanager
def _workplace(path: Path) -> Iterator[Path]:
    """A hidden folder beside `path`, since a rename is atomic only within one file system.

    It is locked while in use, which tells it from one that a killed process has left.
    """
    from filelock import FileLock

    path.parent.mkdir(parents=True, exist_ok=True)
    prefix = f".{path.name[:_LONGEST_PREFIX]}."
    place = path.with_name(f"{prefix}{uuid.uuid4().hex[:12]}.draft")
    lock = FileLock(place.with_suffix(".lock"))
    try:
        with lock:
            try:
                place.mkdir()
                yield place
            finally:
                shutil.rmtree(place, ignore_errors=True)
    finally:
        with suppress(OSError):
            place.with_suffix(".lock").unlink()
    for left in path.parent.glob(f"{glob.escape(prefix)}{'[0-9a-f]' * 12}.draft"):
        with suppress(OSError):
            with FileLock(left.with_suffix(".lock"), blocking=False):
                shutil.rmtree(left, ignore_errors=True)
            left.with_suffix(".lock").unlink()
