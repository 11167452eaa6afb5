"""Predictions as CSV or JSON Lines, a part at a time."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from affront._base.errors import AffrontError, option
from affront.inference.predicting import AnswerColumns
from affront.reports.escaping import as_id, not_a_formula, one_line
from affront.tables.sources import WORKBOOKS

_DIGITS = 6


def names_json_lines(out: Path) -> bool:
    """Refuses a name that promises a format that is not written."""
    suffix = out.suffix.lower()
    if suffix in (*WORKBOOKS, ".parquet", ".gz", ".zst", ".zip", ".tsv", ".json"):
        raise AffrontError(
            f"predict writes no {suffix} files. End {option('--out')} in .csv or .jsonl."
        )
    return suffix in (".jsonl", ".ndjson")


def as_json_lines(parts: Iterable[AnswerColumns]) -> Iterator[bytes]:
    """Nothing is guarded here, so kept cells come back exactly."""
    for part in parts:
        columns = {
            name: [round(cell, _DIGITS) for cell in cells] if _are_numbers(cells) else cells
            for name, cells in part.items()
        }
        rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
        yield "".join(f"{json.dumps(row)}\n" for row in rows).encode()


def as_csv(parts: Iterable[AnswerColumns], on_screen: bool) -> Iterator[bytes]:
    header: list[str] = []
    for part in parts:
        columns = [
            map(not_a_formula, cells) if name in part.copied else _shown(cells)
            for name, cells in part.items()
        ]
        rows: Iterable[Iterable[str]] = zip(*columns, strict=True)
        if not header:
            header = list(part)
            rows = [map(not_a_formula, header), *rows]
        elif late := [name for name in part if name not in header]:
            raise AffrontError(
                f"The key {late[0]!r} first occurs after the header was written. Add --jsonl, or "
                "leave out --keep."
            )
        text = io.StringIO()
        rows = (map(one_line, row) for row in rows) if on_screen else rows
        csv.writer(text, lineterminator="\n").writerows(rows)
        yield text.getvalue().encode()


def _shown(cells: list[Any]) -> Iterable[str]:
    if _are_numbers(cells):
        return map(f"{{:.{_DIGITS}f}}".format, cells)
    if cells and isinstance(cells[0], list):
        return map(json.dumps, cells)
    return map({label: as_id(label or "") for label in set(cells)}.__getitem__, cells)


def _are_numbers(cells: list[Any]) -> bool:
    return bool(cells) and isinstance(cells[0], float)
