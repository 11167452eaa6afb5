"""Frozen passes through the store, text by text. The store knows a text only by its digest."""

import shutil
from collections.abc import Callable, Iterator, Set
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from affront._base.files import digest
from affront._base.progress import log, progress
from affront.features.texts import Shelf
from affront.training.keys import SHARED_CODE_VERSION
from affront.training.store import (
    ENCODINGS,
    Store,
    note_use,
    read_entry,
    unchecked_record,
    write_entry,
)

# An entry's name is half its encoder's digest, and half that of its texts.
_HALF = 32


def shelf_in(store: Store) -> Shelf:
    return partial(_encoded, store.folder / ENCODINGS)


def _encoded(
    folder: Path,
    encoder: object,
    strings: list[str],
    encode: Callable[[list[str]], Any],
    at_once: int,
) -> list[np.ndarray]:
    prefix = digest([SHARED_CODE_VERSION, encoder])[:_HALF]
    wanted = {digest(string)[:_HALF]: string for string in strings}
    found: dict[str, np.ndarray] = {}
    unfound = set(wanted)
    for entry in sorted(folder.glob(f"{prefix}*")):
        stored = dict(_stored(entry, unfound))
        found |= stored
        unfound.difference_update(stored)
    # Texts of like length share a lot, and so waste little on padding.
    missing = sorted((name for name in wanted if name in unfound), key=lambda n: -len(wanted[n]))
    log.info("%d texts: %d stored, %d to encode", len(wanted), len(found), len(missing))
    characters = sum(len(wanted[name]) + 1 for name in missing)
    with progress(f"Encoding all {len(missing):,} texts", characters) as advance:
        for start in range(0, len(missing), at_once):
            names = missing[start : start + at_once]
            items = list(encode([wanted[name] for name in names]))
            state = {"values": np.concatenate(items), "ends": np.cumsum([*map(len, items)])}
            write_entry(folder / f"{prefix}{digest(names)[:_HALF]}", state, {"texts": names})
            found.update(zip(names, items, strict=True))
            advance(sum(len(wanted[name]) + 1 for name in names))
    return [found[name] for name in wanted]


def _stored(entry: Path, wanted: Set[str]) -> Iterator[tuple[str, np.ndarray]]:
    record = unchecked_record(entry) or {}
    if "texts" in record and wanted.isdisjoint(record["texts"]):
        return
    if (state := read_entry(entry)) is None:
        # Its texts may come back in other lots, so nothing would ever take its place.
        shutil.rmtree(entry, ignore_errors=True)
        return
    note_use(entry)
    items = np.split(state["values"], state["ends"][:-1])
    for name, item in zip(record["texts"], items, strict=True):
        if name in wanted:
            # A view would keep the whole lot alive.
            yield name, item.copy()
