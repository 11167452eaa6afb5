"""Output folders, which are replaced whole, and only if they hold nothing but what we wrote."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from affront._base.errors import AffrontError, option
from affront._base.files import path_digest, whole_file, whole_folder

FOLDER_FORMAT = 2
_MANIFEST = "affront.json"
_FILE_MANAGERS_OWN = {".DS_Store", "Thumbs.db", "desktop.ini"}
# Copying a folder gives its files times that lie a little apart.
_SECONDS_OF_COPYING = 2


def check_writable(folder: Path) -> None:
    nearest = next(
        path for path in (folder.absolute(), *folder.absolute().parents) if path.exists()
    )
    if not nearest.is_dir():
        raise AffrontError(f"{nearest} is a file. Name a folder.")
    if not os.access(nearest, os.W_OK):
        raise AffrontError(
            f"Cannot write in {nearest}. Name another folder with {option('--out')}."
        )


def check_replaceable(folder: Path, kind: str) -> None:
    """Refuse a place where writing a `kind` folder would fail, or lose something."""
    check_writable(folder)
    if folder.resolve() == Path.cwd():
        raise AffrontError(
            "The output replaces its folder, so it cannot be the current one. Name another."
        )
    if loss := _what_would_be_lost(folder, kind):
        raise AffrontError(f"{folder} holds {loss}. Move it, or name another folder.")


def unused_folder(wanted: Path, kind: str, origin: str | None) -> Path:
    """`wanted`, or that name with a number: the first that is free, or holds this same output."""
    numbered = (wanted.with_name(f"{wanted.name}-{number}") for number in count(2))
    folder = wanted
    while folder.exists() and not _holds_same(folder, kind, origin):
        folder = next(numbered)
    return folder


def note_origin(folder: Path, origin: str | None) -> None:
    """Note what the folder was made from, so that only the same command replaces it by default."""
    manifest = json.loads((folder / _MANIFEST).read_bytes()) | {"origin": origin}
    with whole_file(folder / _MANIFEST) as draft:
        draft.write_text(json.dumps(manifest, indent=2), encoding="utf-8")


def _holds_same(folder: Path, kind: str, origin: str | None) -> bool:
    is_ours = folder.is_dir() and not _what_would_be_lost(folder, kind)
    return is_ours and (not _files(folder) or _manifest(folder, kind).get("origin") == origin)


def _manifest(folder: Path, kind: str) -> dict[str, Any]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        manifest = json.loads((folder / _MANIFEST).read_bytes())
        if manifest["kind"] == kind and isinstance(manifest["files"], list):
            return manifest
    return {}


def _what_would_be_lost(folder: Path, kind: str) -> str | None:
    manifest, present = _manifest(folder, kind), _files(folder)
    written = {_MANIFEST, *manifest["files"]} if manifest else set()
    if foreign := [n for n in present if n not in written]:
        return f"{foreign[0]}, which no earlier {kind} wrote and a new one would remove"
    for name in (name for name in present if name != _MANIFEST):
        if isinstance(digests := manifest.get("digests"), dict):
            is_edited = path_digest(folder / name) != digests.get(name)
        else:
            # Format 1 has no digests, but its manifest was written last.
            times = [(folder / each).stat().st_mtime for each in (name, _MANIFEST)]
            is_edited = times[0] > times[1] + _SECONDS_OF_COPYING
        if is_edited:
            return f"{name}, which has been edited since, and a new {kind} would replace"
    return None


@contextmanager
def output_folder(folder: Path, kind: str) -> Iterator[Path]:
    """Yield a draft to fill, which then takes the place of `folder`."""
    with whole_folder(folder) as draft:
        yield draft
        digests = {name: path_digest(draft / name) for name in _files(draft)}
        manifest = {"kind": kind, "format": FOLDER_FORMAT, "files": [*digests], "digests": digests}
        (draft / _MANIFEST).write_text(json.dumps(manifest, indent=2), encoding="utf-8")
        check_replaceable(folder, kind)


def _files(folder: Path) -> list[str]:
    files = (path for path in folder.rglob("*") if not path.is_dir())
    return sorted(
        file.relative_to(folder).as_posix() for file in files if file.name not in _FILE_MANAGERS_OWN
    )


def copy_output(source: Path, folder: Path, kind: str) -> None:
    """Copy an output folder without its links, which in a stranger's could lead to anything."""
    names = [n for n in _files(source) if n != _MANIFEST and not (source / n).is_symlink()]
    with output_folder(folder, kind) as draft:
        for name in names:
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / name, draft / name)
