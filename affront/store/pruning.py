"""What the store holds, and which of it to delete. Only the store's own entries are touched."""

import re
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from affront._base.files import remove_whole
from affront.store.entries import KINDS_OF_ENTRY, Store

_KEY = re.compile(r"[0-9a-f]{64}")


@dataclass(frozen=True)
class StoreEntry:
    """`size` is in bytes, and `used` is when a command last read or wrote it."""

    folder: Path
    size: int
    used: float

    @property
    def kind(self) -> str:
        return self.folder.parent.name


def list_entries(store: Store) -> list[StoreEntry]:
    """The store's entries, the most recently used first."""
    entries = []
    for folder in (each for kind in KINDS_OF_ENTRY for each in (store.folder / kind).glob("*")):
        # Another run may replace an entry meanwhile.
        with suppress(FileNotFoundError):
            if _KEY.fullmatch(folder.name) and folder.is_dir() and not folder.is_symlink():
                size = sum(file.lstat().st_size for file in folder.rglob("*") if file.is_file())
                entries.append(StoreEntry(folder, size, folder.stat().st_mtime))
    return sorted(entries, key=lambda entry: -entry.used)


def entries_to_prune(
    entries: list[StoreEntry], seconds: float | None, most_bytes: float | None
) -> list[StoreEntry]:
    """The entries unused for `seconds`, and then the longest unused until the rest fit."""
    now, size = time.time(), 0
    for place, entry in enumerate(entries):
        size += entry.size
        is_old = seconds is not None and now - entry.used >= seconds
        if is_old or (most_bytes is not None and size > most_bytes):
            return entries[place:]
    return []


def delete(entries: Iterable[StoreEntry]) -> None:
    for entry in entries:
        with suppress(FileNotFoundError):
            remove_whole(entry.folder)
