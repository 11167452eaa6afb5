"""Columns of labels whose values may not be the classes that they seem to be."""

import json
from collections.abc import Iterable

from affront._base.errors import AffrontError, option
from affront.data.tasks import as_amount, as_share, label_key

_SEPARATORS = "#|;,"
_MOST_GRADES = 20


def require_plain_classes(labels: Iterable[str], column: str, source: object) -> None:
    """Stop and ask, where taking each value as a class could give a wrong number."""
    keys = set(map(label_key, set(labels))) - {""}
    task = f"[task.{json.dumps(column, ensure_ascii=False)}]"
    declare = f"put this into a file for {option('--data')}:\n{task}\n"
    if has_minus_one(keys):
        problem = (
            f"has -1 beside 0 and 1. If -1 means no label, add {option('--missing', '-1')}. If it "
            f"is a class, {declare}classes = [{', '.join(map(json.dumps, sorted(keys)))}]"
        )
    elif are_shares(keys):
        soft = option("--soft", f"{column}={column}", given={column: column})
        problem = (
            "holds shares, which are no classes. If they are the raters' shares, train with "
            f"{soft}, or {declare}soft = {json.dumps(column, ensure_ascii=False)}"
        )
    elif _are_measures(keys):
        problem = "holds measurements, which are no classes. Cut them into classes first."
    elif separator := separator_within(keys):
        problem = (
            "seems to list several labels in a cell, as in "
            f"{min(k for k in keys if separator in k)!r:.60}. "
            f'To learn each of them, {declare}separator = "{separator}"\n'
            "If each cell is one class, list the `classes` there instead."
        )
    else:
        return
    raise AffrontError(f"{source}: the column {column!r} {problem}")


def has_minus_one(keys: set[str]) -> bool:
    """On a scale that goes on to -2, it is a class."""
    return {"-1", "0", "1"} <= keys and "-2" not in keys


def are_shares(cells: Iterable[str]) -> bool:
    shares = {as_share(cell) for cell in set(cells) if label_key(cell)}
    return None not in shares and bool(shares - {0, 1})


def _are_measures(keys: set[str]) -> bool:
    amounts = [as_amount(key.removeprefix("-")) for key in keys]
    return None not in amounts and sum(bool((each or 0) % 1) for each in amounts) > _MOST_GRADES


def separator_within(keys: set[str]) -> str | None:
    """The one that cuts a value into parts that also occur alone, or in another order."""
    for separator in _SEPARATORS:
        lists = [{part.strip() for part in key.split(separator)} - {""} for key in keys]
        several = [parts for parts in lists if len(parts) > 1]
        if len(set(map(frozenset, several))) < len(several) or any(p & keys for p in several):
            return separator
    return None
