"""Stores a frozen pass's outputs in lots of texts, so that a pass resumes. They stay on disk."""

import math
import shutil
from collections.abc import Mapping, Set
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import safe_open

from affront._base.errors import AffrontError
from affront._base.files import digest
from affront._base.state import STATE_FILES
from affront.store.entries import (
    TRUNKS,
    Store,
    intact_record,
    note_use,
    unchecked_record,
    write_entry,
)


@dataclass(frozen=True)
class Lot:
    """The outputs of some texts, one under another, from the byte `offset` of a file.

    Reading costs little more than mapping would. It holds no file open, counts towards no
    process's memory, and lets a job reach a worker without its gigabytes.
    """

    file: str
    offset: int
    dtype: np.dtype
    shape: tuple[int, ...]
    seconds: float

    def rows(self, start: int, end: int) -> np.ndarray:
        width = math.prod(self.shape[1:])
        offset = self.offset + start * width * self.dtype.itemsize
        try:
            values = np.fromfile(self.file, self.dtype, (end - start) * width, offset=offset)
            return values.reshape(end - start, *self.shape[1:])
        except (OSError, ValueError):
            raise AffrontError(f"{self.file} was removed during the run. Repeat it.") from None


class Kept(NamedTuple):
    """One text's place in a lot."""

    lot: Lot
    start: int
    end: int

    def read(self) -> np.ndarray:
        return self.lot.rows(self.start, self.end)

    @property
    def seconds(self) -> float:
        """Its share of the time that its lot took to make."""
        return self.lot.seconds * (self.end - self.start) / self.lot.shape[0]


def find(store: Store, key: str, names: Set[str]) -> dict[str, Kept]:
    """Where the store has these texts' outputs under `key`. Texts without any are left out."""
    found: dict[str, Kept] = {}
    for folder in sorted((store.folder / TRUNKS).glob(f"{key}*")):
        glance = unchecked_record(folder) or {}
        if "texts" in glance and all(n in found or n not in names for n in glance["texts"]):
            continue
        if (record := intact_record(folder)) is None:
            # Delete a damaged lot: its texts may be stored under another name, never over it.
            shutil.rmtree(folder, ignore_errors=True)
            continue
        note_use(folder)
        found = {n: at for n, at in _places(folder, record).items() if n in names} | found
    return found


def keep(
    store: Store, key: str, outputs: Mapping[str, np.ndarray], seconds: float, maker: str
) -> dict[str, Kept]:
    """Write these texts' outputs, which `maker` took `seconds` to make, as one lot."""
    names, ends = list(outputs), np.cumsum([*map(len, outputs.values())]).tolist()
    record = {"texts": names, "ends": ends, "seconds": seconds, "maker": maker}
    folder = store.folder / TRUNKS / f"{key}{digest(names)[:32]}"
    write_entry(folder, {"states": np.concatenate([*outputs.values()])}, record)
    return _places(folder, record)


def makers(store: Store) -> set[str]:
    """The encoders that have any lot here. Telling which texts those have needs their weights."""
    records = (unchecked_record(folder) or {} for folder in (store.folder / TRUNKS).glob("*"))
    return {record["maker"] for record in records if "maker" in record}


def _places(folder: Path, record: Mapping[str, Any]) -> dict[str, Kept]:
    file = folder / STATE_FILES[1]
    with safe_open(file, "numpy") as opened:
        (name,) = opened.keys()
        array = opened.get_slice(name)
        shape, dtype = tuple(array.get_shape()), array[:1].dtype
    # The file's one array ends it.
    offset = file.stat().st_size - math.prod(shape) * dtype.itemsize
    lot, ends = Lot(str(file), offset, dtype, shape, record["seconds"]), record["ends"]
    places = zip(record["texts"], [0, *ends], ends, strict=False)
    return {name: Kept(lot, start, end) for name, start, end in places}
