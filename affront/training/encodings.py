"""Frozen passes through the store, text by text. The store knows a text only by its digest."""

import math
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from affront._base.files import digest
from affront._base.progress import log, progress
from affront._base.state import load_state
from affront.features.texts import Texts
from affront.store.entries import ENCODINGS, Store, write_entry
from affront.store.lots import lots_with
from affront.training.keys import SHARED_CODE_VERSION

# An entry's name is half its encoder's digest, and half that of its texts.
_HALF = 32


class StoreShelf:
    """The store as a `Shelf`."""

    def __init__(self, store: Store) -> None:
        self._folder = store.folder / ENCODINGS
        # A member may read one pool many times, and its contexts' pool beside it.
        self._by_pool: dict[tuple[str, int], float] = {}

    @property
    def passes(self) -> dict[str, float]:
        """The seconds of each pass that was noted, by its name."""
        totals: defaultdict[str, float] = defaultdict(float)
        for (name, _), seconds in self._by_pool.items():
            totals[name] += seconds
        return dict(totals)

    def note_pass(self, name: object, texts: Texts, seconds: float) -> None:
        self._by_pool[digest(name)[:_HALF], id(texts.pool)] = seconds

    def encoded(
        self, encoder: object, strings: list[str], encode: Callable[[list[str]], Any], at_once: int
    ) -> tuple[list[np.ndarray], float]:
        prefix = digest([SHARED_CODE_VERSION, encoder])[:_HALF]
        wanted = {digest(string)[:_HALF]: string for string in strings}
        found: dict[str, np.ndarray] = {}
        seconds = 0.0
        for lot, record, in_lot in lots_with(self._folder, prefix, wanted.keys()):
            stored = load_state(lot)
            items = np.split(stored["values"], stored["ends"][:-1])
            # A view would keep the whole lot alive.
            found |= {
                n: item.copy()
                for n, item in zip(record["texts"], items, strict=True)
                if n in in_lot
            }
            seconds += record.get("seconds", math.nan) * len(in_lot) / len(items)
        # Texts of like length share a lot, and so waste little on padding.
        missing = sorted((n for n in wanted if n not in found), key=lambda n: -len(wanted[n]))
        log.info("%d texts: %d stored, %d to encode", len(wanted), len(found), len(missing))
        characters = sum(len(wanted[name]) + 1 for name in missing)
        with progress(f"Encoding all {len(missing):,} texts", characters) as advance:
            for start in range(0, len(missing), at_once):
                names, started = missing[start : start + at_once], time.perf_counter()
                items = list(encode([wanted[name] for name in names]))
                record = {"texts": names, "seconds": time.perf_counter() - started}
                state = {"values": np.concatenate(items), "ends": np.cumsum([*map(len, items)])}
                write_entry(self._folder / f"{prefix}{digest(names)[:_HALF]}", state, record)
                found.update(zip(names, items, strict=True))
                seconds += record["seconds"]
                advance(sum(len(wanted[name]) + 1 for name in names))
        return [found[name] for name in wanted], seconds
