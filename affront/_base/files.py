"""Digests, the cache folder, and writes that happen whole or not at all."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import platformdirs

from affront._base.errors import AffrontError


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


def check_output(path: Path, *inputs: Path | None) -> None:
    """Refuse an output file that is a folder, or one of the command's inputs."""
    if path.is_dir():
        raise AffrontError(f"{path} is a folder. Give --out the name of a file.")
    if any(other and other.resolve() == path.resolve() for other in inputs):
        raise AffrontError(f"{path} is an input, and would be lost. Give --out another name.")


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a draft to write, which replaces `path` if the block finishes."""
    draft = _draft_beside(path)
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def whole_folder(path: Path) -> Iterator[Path]:
    """Yield an empty draft folder, which replaces `path` if the block finishes."""
    path = path.resolve()
    draft, old = _draft_beside(path), _draft_beside(path)
    draft.mkdir()
    try:
        yield draft
        if path.exists():
            path.rename(old)
        draft.rename(path)
    finally:
        if old.exists() and not path.exists():
            old.rename(path)
        shutil.rmtree(draft, ignore_errors=True)
        shutil.rmtree(old, ignore_errors=True)


def _draft_beside(path: Path) -> Path:
    # A rename is atomic only within one file system.
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{path.name}.{uuid.uuid4().hex[:12]}.draft")
