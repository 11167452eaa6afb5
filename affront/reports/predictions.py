"""Predictions as CSV or JSON Lines, a part at a time."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from affront._base.errors import AffrontError, option
from affront.corpora.posts import Posts
from affront.reports.escaping import as_id, not_a_formula, one_line
from affront.tables.sources import WORKBOOKS

AnswerColumns = Mapping[str, list[Any]]
_DIGITS = 6


def names_json_lines(out: Path) -> bool:
    """Refuses a name that promises a format that is not written."""
    suffix = out.suffix.lower()
    if suffix in (*WORKBOOKS, ".parquet", ".gz", ".zip", ".tsv", ".json"):
        raise AffrontError(
            f"predict writes no {suffix} files. End {option('--out')} in .csv or .jsonl."
        )
    return suffix in (".jsonl", ".ndjson")


def as_json_lines(parts: Iterable[tuple[Posts, AnswerColumns]], keep: bool) -> Iterator[bytes]:
    """Nothing is guarded here, so kept cells come back exactly."""
    for posts, answers in parts:
        columns = _of_input(posts, answers, keep) | {
            name: [round(cell, _DIGITS) for cell in cells] if _are_numbers(cells) else cells
            for name, cells in answers.items()
        }
        rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
        yield "".join(f"{json.dumps(row)}\n" for row in rows).encode()


def as_csv(
    parts: Iterable[tuple[Posts, AnswerColumns]], keep: bool, on_screen: bool
) -> Iterator[bytes]:
    header: list[str] = []
    for posts, answers in parts:
        given = _of_input(posts, answers, keep)
        columns = [
            *(
                map(as_id if cells is posts.ids else not_a_formula, cells)
                for cells in given.values()
            ),
            *map(_shown, answers.values()),
        ]
        rows: Iterable[Iterable[str]] = zip(*columns, strict=True)
        if not header:
            header = [*given, *answers]
            rows = [map(not_a_formula, header), *rows]
        elif late := [name for name in given if name not in header]:
            raise AffrontError(
                f"{posts.table.path}: the key {late[0]!r} first occurs after the header was "
                "written. Add --jsonl, or leave out --keep."
            )
        text = io.StringIO()
        rows = (map(one_line, row) for row in rows) if on_screen else rows
        csv.writer(text, lineterminator="\n").writerows(rows)
        yield text.getvalue().encode()


def _of_input(posts: Posts, answers: AnswerColumns, keep: bool) -> dict[str, list[str]]:
    """The ids, or with `keep` all columns. One whose name is taken becomes `input_NAME`."""
    columns = {} if keep and posts.id_column is not None else {"id": posts.ids}
    for place, name in enumerate(posts.table.header if keep else ()):
        while name in columns or name in answers:
            name = f"input_{name}"
        columns[name] = posts.ids if place == posts.id_column else posts.table.column(place)
    return columns


def _shown(cells: list[Any]) -> Iterable[str]:
    if _are_numbers(cells):
        return map(f"{{:.{_DIGITS}f}}".format, cells)
    if cells and isinstance(cells[0], list):
        return map(json.dumps, cells)
    return map({label: as_id(label or "") for label in set(cells)}.__getitem__, cells)


def _are_numbers(cells: list[Any]) -> bool:
    return bool(cells) and isinstance(cells[0], float)
