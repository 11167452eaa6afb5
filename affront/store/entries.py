"""The store: each fit, prediction and frozen pass once, under a key made from its inputs."""

import atexit
import json
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from affront._base.files import cache_folder, digest, path_digest, whole_folder
from affront._base.progress import log
from affront._base.state import STATE_FILES, State, load_state, save_state

# The store's folders. Each entry is a folder directly within one, named by 64 hexadecimal digits.
FITS, TRUNKS, ADAPTED, UNFINISHED = KINDS_OF_ENTRY = ("fits", "trunks", "adapted", "unfinished")
_SEAL = "entry.json"


class Store:
    """Entries are written whole and carry a checksum. A damaged one counts as missing."""

    def __init__(self, folder: str | Path | None = None) -> None:
        self.folder = Path(folder or cache_folder() / "store").expanduser().absolute()

    def fit_folder(self, key: str) -> Path:
        return self.folder / FITS / key

    def scratch(self, key: str) -> Path:
        return self.folder / UNFINISHED / key

    def adapted_folder(self, key: str) -> Path:
        return self.folder / ADAPTED / key

    def record(self, key: str) -> dict[str, Any] | None:
        """What was noted about this fit, if the store has it."""
        note_use(self.fit_folder(key))
        return intact_record(self.fit_folder(key))

    def put_fit(self, key: str, state: State, record: Mapping[str, Any]) -> None:
        write_entry(self.fit_folder(key), state, record)
        shutil.rmtree(self.scratch(key), ignore_errors=True)

    def forget_at_exit(self, key: str) -> None:
        """For a fit that no later command can use. A saved run has files of its own."""
        for folder in (self.fit_folder(key), self.scratch(key)):
            atexit.register(shutil.rmtree, folder, ignore_errors=True)

    def predictions(self, key: str, texts_digest: str) -> dict[str, np.ndarray] | None:
        note_use(self.fit_folder(key))
        return read_entry(self.fit_folder(key) / texts_digest)

    def put_predictions(self, key: str, texts_digest: str, by_task: dict[str, np.ndarray]) -> None:
        write_entry(self.fit_folder(key) / texts_digest, by_task, {})


def note_use(entry: Path) -> None:
    """Mark the entry as used now, which pruning reads. A read-only store is left as it is."""
    with suppress(OSError):
        os.utime(entry)


def read_entry(folder: Path) -> State | None:
    return None if intact_record(folder) is None else load_state(folder)


def unchecked_record(folder: Path) -> dict[str, Any] | None:
    """An entry's record, without checking its arrays, to tell cheaply whether it is of interest."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        return dict(json.loads((folder / _SEAL).read_bytes())["record"])
    return None


def write_entry(folder: Path, state: State, record: Mapping[str, Any]) -> None:
    # Another run that shares the store may have got there first, and may be reading it now.
    existed = folder.exists()
    if intact_record(folder, warn=False) is not None:
        return
    try:
        with whole_folder(folder, replace=existed) as draft:
            save_state(state, draft)
            sealed = {"record": record, "checksum": _checksum(draft, record)}
            (draft / _SEAL).write_text(json.dumps(sealed), encoding="utf-8")
    except OSError:
        if intact_record(folder, warn=False) is None:
            raise


def intact_record(folder: Path, warn: bool = True) -> dict[str, Any] | None:
    if not folder.exists():
        return None
    try:
        sealed = json.loads((folder / _SEAL).read_bytes())
        if sealed["checksum"] == _checksum(folder, sealed["record"]):
            return sealed["record"]
    except (OSError, ValueError, KeyError, TypeError):
        pass
    if warn:
        log.warning("The stored entry %s is damaged, and will be made again.", folder)
    return None


def _checksum(folder: Path, record: Mapping[str, Any]) -> str:
    return digest([record, *(path_digest(folder / name) for name in STATE_FILES)])
