"""The one reader of raters' votes, from their labels, counts or shares."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

from affront._base.errors import AffrontError
from affront.data.dataset import Task
from affront.data.declaration import TaskKeys, example_of
from affront.data.tasks import as_amount, as_share, harmless_class, items_of_cell, label_key
from affront.labels.labelled_rows import LabelledRows, LabelsByTask

# The weight that one row's raters gave to each class.
RowVotes = dict[str, float]


class Renamer:
    """Applies `missing` and a task's `map` to a label."""

    def __init__(self, keys: TaskKeys, missing: Sequence[str]) -> None:
        self.missing = {cell.strip().casefold() for cell in missing}
        # A cell such as NA holds no label, so it has no key by which to tell it from others.
        names = {label_key(old) or old.strip().casefold(): new for old, new in keys.map.items()}
        names |= {label_key(cell): "" for cell in missing if label_key(cell)}
        self._names, self._met = names, dict[str, str]()

    def __call__(self, label: str) -> str:
        if label not in self._met:
            self._met[label] = self._names.get(label_key(label) or label.strip().casefold(), label)
        return self._met[label]


def read_votes(
    rows: LabelledRows, name: str, keys: TaskKeys, rename: Renamer, classes: Sequence[str]
) -> list[RowVotes]:
    """Each row's votes. The list is empty if the raters' columns are missing or blank."""
    rated = (column for column in keys.named_columns if column != keys.column)
    if not keys.is_rated or any(column not in rows.columns for column in rated):
        return []
    found = []
    for row in range(len(rows.ids)):
        try:
            found.append(_of_row(rows.columns, row, keys, rename, classes))
        except AffrontError as error:
            raise AffrontError(f"[task.{name}]: {rows.place(row)}: {error}") from None
    return found if any(found) else []


def _of_row(
    columns: LabelsByTask, row: int, keys: TaskKeys, rename: Renamer, classes: Sequence[str]
) -> RowVotes:
    weights: Mapping[str, float]
    if keys.votes:
        cells = (columns[column][row] for column in keys.votes)
        weights = Counter(x for cell in cells for x in items_of_cell(cell, keys.separator or ","))
    elif isinstance(keys.soft, Mapping):
        weights = {str(label): _amount(columns[column][row]) for label, column in keys.soft.items()}
    elif (cell := columns[keys.soft][row]).lstrip().startswith("{"):
        weights = {label: _amount(amount) for label, amount in _pairs(cell).items()}
    else:
        return _from_one_share(cell, keys, rename, classes) if label_key(rename(cell)) else {}
    votes: RowVotes = {}
    for label, weight in weights.items():
        if weight and (key := label_key(rename(label))):
            spelled = next((name for name in votes if label_key(name) == key), rename(label))
            votes[spelled] = votes.get(spelled, 0) + weight
    return votes


def _pairs(cell: str) -> dict[str, str]:
    """An object as JSON or Python writes it."""
    pairs = (pair.rpartition(":") for pair in cell.strip()[1:-1].split(",") if pair.strip())
    with suppress(ValueError, RecursionError):
        return {label: str(amount or 0) for label, amount in json.loads(cell).items()}
    return {label.strip(" '\""): amount.strip(" '\"") for label, _, amount in pairs}


def _amount(cell: str) -> float:
    if (amount := as_amount(cell) if label_key(cell) else 0) is None:
        raise AffrontError(f"{cell[:40]!r} is no share and no number of votes.{example_of('soft')}")
    return amount


def _from_one_share(cell: str, keys: TaskKeys, rename: Renamer, classes: Sequence[str]) -> RowVotes:
    """Votes from a single share.

    It belongs to the class that ends the column's name, or else to the one that is not harmless.
    """
    if (share := as_share(cell)) is None:
        raise AffrontError(
            f"{keys.soft} is {cell[:40]!r}. Write a share, from 0 to 1.{example_of('soft')}"
        )
    label = _class_of_share(keys.soft, keys.harmless, tuple(classes), rename)
    return {classes[label]: share, classes[1 - label]: 1 - share}


@lru_cache(maxsize=8)
def _class_of_share(
    column: str, harmless: str | None, classes: tuple[str, ...], rename: Renamer
) -> int:
    keys = [label_key(name) for name in classes]
    endings = [column, *(column[cut.end() :] for cut in re.finditer(r"[._ -]", column))]
    named = [keys.index(key) for end in endings if (key := label_key(rename(end))) in keys]
    quiet = keys.index(key) if (key := label_key(harmless or "")) in keys else None
    quiet = harmless_class(Task("", classes)) if quiet is None else quiet
    if len(classes) == 2 and (named or quiet is not None):
        return named[0] if named else int(not quiet)
    each = ", ".join(f'"{name}" = "COLUMN"' for name in classes)
    raise AffrontError(
        f"cannot tell which class's share {column!r} holds. With two classes, declare the "
        f"`harmless` one. Or give each class a column: soft = {{ {each} }}"
    )


def majority(votes: RowVotes) -> str:
    """The class with the most votes, or the empty string for a tie."""
    most = max(votes.values(), default=0)
    leaders = [label for label, weight in votes.items() if weight >= most - 1e-9]
    return leaders[0] if len(leaders) == 1 else ""
