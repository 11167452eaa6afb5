"""Entries that hold what a frozen pass gave for a lot of texts. Their records name the texts."""

import shutil
from collections.abc import Iterator, Set
from pathlib import Path
from typing import Any

from affront.store.entries import intact_record, note_use, unchecked_record


def names_in_lots(folder: Path, prefix: str) -> set[str]:
    """The names of the texts in the lots. A lot may yet prove damaged."""
    records = (unchecked_record(lot) or {} for lot in folder.glob(f"{prefix}*"))
    return {name for record in records for name in record.get("texts", ())}


def lots_with(
    folder: Path, prefix: str, names: Set[str]
) -> Iterator[tuple[Path, dict[str, Any], set[str]]]:
    """Each intact lot that has some of the texts, its record, and those that no earlier lot had."""
    unfound = set(names)
    for lot in sorted(folder.glob(f"{prefix}*")):
        glance = unchecked_record(lot) or {}
        if "texts" in glance and unfound.isdisjoint(glance["texts"]):
            continue
        if (record := intact_record(lot)) is None:
            # Delete a damaged lot: its texts may be stored under another name, never over it.
            shutil.rmtree(lot, ignore_errors=True)
            continue
        note_use(lot)
        in_lot = unfound.intersection(record["texts"])
        unfound -= in_lot
        yield lot, record, in_lot
