"""Frozen passes through the store, text by text. The store knows a text only by its digest."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from affront._base.files import digest
from affront._base.progress import log, progress
from affront._base.state import load_state
from affront.features.texts import Shelf
from affront.training.keys import SHARED_CODE_VERSION
from affront.training.lots import lots_with
from affront.training.store import ENCODINGS, Store, write_entry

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
    for lot, record, own in lots_with(folder, prefix, wanted.keys()):
        stored = load_state(lot)
        texts = zip(record["texts"], np.split(stored["values"], stored["ends"][:-1]), strict=True)
        # A view would keep the whole lot alive.
        found |= {name: item.copy() for name, item in texts if name in own}
    # Texts of like length share a lot, and so waste little on padding.
    missing = sorted((n for n in wanted if n not in found), key=lambda n: -len(wanted[n]))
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
