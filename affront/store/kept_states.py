"""A trunk's states in the store: written lot by lot, so that a pass resumes, and memory-mapped."""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from affront._base.files import digest
from affront._base.state import STATE_FILES
from affront.store.entries import TRUNKS, Store, write_entry
from affront.store.lots import lots_with, names_in_lots


@dataclass(frozen=True, eq=False)
class Kept:
    """One text's states, tokens × width, and its share of the time that its lot took."""

    states: np.ndarray
    seconds: float


def names_in(store: Store, prefix: str) -> set[str]:
    """The names of the texts whose states the store has. Some may yet prove damaged."""
    return names_in_lots(store.folder / TRUNKS, prefix)


def find(store: Store, prefix: str, names: Set[str]) -> dict[str, Kept]:
    """The stored states of those texts that have any. They stay on disk until they are read."""
    found: dict[str, Kept] = {}
    for lot, record, in_lot in lots_with(store.folder / TRUNKS, prefix, names):
        found |= _mapped(lot, record, in_lot)
    return found


def keep(
    store: Store, prefix: str, states: Mapping[str, np.ndarray], seconds: float
) -> dict[str, Kept]:
    """Write these texts' states, which took `seconds` to make, as one lot."""
    names, ends = list(states), np.cumsum([*map(len, states.values())]).tolist()
    record = {"texts": names, "ends": ends, "seconds": seconds}
    lot = store.folder / TRUNKS / f"{prefix}{digest(names)[:32]}"
    write_entry(lot, {"states": np.concatenate([*states.values()])}, record)
    return _mapped(lot, record, states.keys())


def _mapped(lot: Path, record: Mapping[str, Any], wanted: Set[str]) -> dict[str, Kept]:
    # Unlike NumPy's, torch's mapping keeps no file open, and a corpus has hundreds of lots.
    from safetensors.torch import load_file

    (states,) = (tensor.numpy() for tensor in load_file(lot / STATE_FILES[1]).values())
    return {
        name: Kept(of_text, record["seconds"] * len(of_text) / len(states))
        for name, of_text in zip(
            record["texts"], np.split(states, record["ends"][:-1]), strict=True
        )
        if name in wanted
    }
