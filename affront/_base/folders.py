"""Output folders, which are replaced whole, and only if they hold nothing but our own files."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from affront._base.errors import AffrontError
from affront._base.files import whole_folder

FOLDER_FORMAT = 1
_MANIFEST = "affront.json"
_FILE_MANAGERS_OWN = {".DS_Store", "Thumbs.db", "desktop.ini"}


def check_replaceable(folder: Path, kind: str) -> None:
    """Refuse a place where writing a `kind` folder would fail, or lose something."""
    nearest = next(
        path for path in (folder.absolute(), *folder.absolute().parents) if path.exists()
    )
    if not nearest.is_dir():
        raise AffrontError(f"{nearest} is a file. Name a folder with --out.")
    if not os.access(nearest, os.W_OK):
        raise AffrontError(f"Cannot write in {nearest}. Name another folder with --out.")
    if folder.resolve() == Path.cwd():
        raise AffrontError(
            "The output replaces its folder, so it cannot be the current one. "
            "Name another with --out."
        )
    ours = set()
    with suppress(OSError, ValueError, KeyError, TypeError):
        manifest = json.loads((folder / _MANIFEST).read_bytes())
        ours = {_MANIFEST, *manifest["files"]} if manifest["kind"] == kind else set()
    if foreign := sorted(set(_files(folder)) - ours):
        raise AffrontError(
            f"{folder} holds {foreign[0]}, which no earlier {kind} wrote and a new one would "
            "remove. Move it, or name another folder with --out."
        )


@contextmanager
def output_folder(folder: Path, kind: str) -> Iterator[Path]:
    """Yield a draft to fill, which then takes the place of `folder`."""
    with whole_folder(folder) as draft:
        yield draft
        manifest = {"kind": kind, "format": FOLDER_FORMAT, "files": _files(draft)}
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
