"""A trunk's states in the store: written lot by lot, so that a pass resumes, and memory-mapped."""

import time
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from affront._base.files import digest
from affront._base.progress import progress
from affront._base.state import STATE_FILES
from affront.encoders.trunk import Ids, Trunk
from affront.training.lots import lots_with, names_in_lots
from affront.training.store import TRUNKS, Store, write_entry

# For a large encoder on one core, that is 64 MB and the two minutes that a kill may cost.
TOKENS_PER_LOT = 2**15


@dataclass(frozen=True, eq=False)
class Kept:
    """One text's states, tokens × width, and its share of the time that its lot took."""

    states: np.ndarray
    seconds: float


def names_in(store: Store, trunk: Trunk) -> set[str]:
    """The names of the texts whose states the store has. Some may yet prove damaged."""
    return names_in_lots(store.folder / TRUNKS, prefix_of(trunk))


def find(store: Store, trunk: Trunk, names: Set[str]) -> dict[str, Kept]:
    """The stored states of those texts that have any. They stay on disk until they are read."""
    found: dict[str, Kept] = {}
    for lot, record, own in lots_with(store.folder / TRUNKS, prefix_of(trunk), names):
        found |= _mapped(lot, record, own)
    return found


def compute(store: Store, trunk: Trunk, rows: Mapping[str, Ids]) -> dict[str, Kept]:
    """Run the trunk on `rows`, which are by name, and keep what it gives."""
    found: dict[str, Kept] = {}
    description = f"Running {trunk} on all {len(rows):,} texts"
    with trunk.loaded() as run, progress(description, sum(map(len, rows.values()))) as advance:
        for names in _new_lots(rows):
            started = time.perf_counter()
            states = np.concatenate(run([rows[name] for name in names]))
            record: dict[str, Any] = {
                "texts": names,
                "ends": np.cumsum([len(rows[name]) for name in names]).tolist(),
                "seconds": time.perf_counter() - started,
            }
            lot = store.folder / TRUNKS / f"{prefix_of(trunk)}{digest(names)[:32]}"
            write_entry(lot, {"states": states}, record)
            found |= _mapped(lot, record, set(names))
            advance(len(states))
    return found


def prefix_of(trunk: Trunk) -> str:
    precision = ["bfloat16"] if trunk.bf16 else []
    return digest([trunk.version, trunk.digest, trunk.layers, *precision])[:32]


def _new_lots(rows: Mapping[str, Ids]) -> Iterator[list[str]]:
    """Texts of like length share a lot, and so need next to no padding."""
    lot: list[str] = []
    tokens = 0
    for name in sorted(rows, key=lambda name: -len(rows[name])):
        if tokens >= TOKENS_PER_LOT:
            yield lot
            lot, tokens = [], 0
        lot.append(name)
        tokens += len(rows[name])
    if lot:
        yield lot


def _mapped(lot: Path, record: Mapping[str, Any], wanted: Set[str]) -> dict[str, Kept]:
    # Unlike NumPy's, torch's mapping keeps no file open, and a corpus has hundreds of lots.
    from safetensors.torch import load_file

    (states,) = (tensor.numpy() for tensor in load_file(lot / STATE_FILES[1]).values())
    return {
        name: Kept(own, record["seconds"] * len(own) / len(states))
        for name, own in zip(record["texts"], np.split(states, record["ends"][:-1]), strict=True)
        if name in wanted
    }
