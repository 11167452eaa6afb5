"""From the cells that `[task.NAME]` points at to each task's labels, still as words."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from affront._base.errors import AffrontError, unknown
from affront.data.dataset import Task
from affront.data.declaration import TaskKeys, example_of, wrong_task
from affront.data.tasks import as_amount, as_share, harmless_class, label_key, one_spelling
from affront.labels.labelled_rows import LabelledRows, LabelsByTask
from affront.labels.options import ReadOptions

# The weight that one row's raters gave to each class.
RowVotes = dict[str, float]

MOST_LABELS = 200
_BINARY = dict.fromkeys(("0", "no", "false"), "0") | dict.fromkeys(("1", "yes", "true"), "1")
# A list as JSON or Python writes it.
_LIST = re.compile(r"\s*\[(.*)\]\s*", re.DOTALL)
_ITEM = re.compile(r""""([^"]*)"|'([^']*)'|([^\s,]+)""")


def as_declared(
    rows: LabelledRows, options: ReadOptions, known: Sequence[Task] = ()
) -> LabelledRows:
    """The rows with a column for each declared task that they answer, or for each of its labels.

    `known` are the training rows' tasks, if these are other rows.
    """
    columns: LabelsByTask = {}
    votes: dict[str, list[RowVotes]] = {}
    for name, keys in options.tasks.items():
        rename = Renamer(keys, options.missing)
        # A column under the task's name holds its labels, unless it holds its raters' shares.
        by_name = None if name in keys.named_columns else rows.columns.get(name)
        cells = rows.columns.get(keys.column, by_name) if keys.column else by_name
        if keys.columns:
            own = _from_columns(rows, name, keys, rename)
        elif keys.has_several_labels:
            labels = [task.name for task in known if task.label_of == name] or keys.classes
            own = _from_lists(rows, name, keys, rename, cells, labels) if cells else {}
        else:
            own = {name: [*map(rename, cells)]} if cells else {}
            task = next((each for each in known if each.name == name), None)
            if rated := _votes(rows, name, keys, rename, _classes(keys, task, own.get(name))):
                votes[name] = rated
                own = own or {name: [*map(majority, rated)]}
        if taken := own.keys() & (columns.keys() | options.tasks.keys() - {name}):
            raise wrong_task(name, "map", f"{min(taken)!r} also names another task. Rename one.")
        columns |= own
    if not columns:
        # Such columns are matched to the tasks later, by their classes.
        only = next(iter(options.tasks.values())) if len(options.tasks) == 1 else TaskKeys()
        rename = Renamer(only, options.missing)
        columns = {name: [*map(rename, cells)] for name, cells in rows.columns.items()}
    return replace(rows, columns=columns, votes=votes)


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


def parts_of_cell(cell: str, separator: str) -> list[str]:
    if listed := _LIST.fullmatch(cell):
        with suppress(ValueError, RecursionError):
            return [str(item) for item in json.loads(cell) if item is not None]
        return ["".join(found) for found in _ITEM.findall(listed[1])]
    return [part.strip() for part in cell.split(separator) if label_key(part)]


def _from_columns(rows: LabelledRows, name: str, keys: TaskKeys, rename: Renamer) -> LabelsByTask:
    found = {}
    for column in (column for column in keys.columns if column in rows.columns):
        cells = rows.columns[column]
        meanings = {cell: (_BINARY | {"": ""}).get(label_key(rename(cell))) for cell in set(cells)}
        for row, cell in enumerate(cells):
            if meanings[cell] is None:
                problem = f"{rows.place(row)}: {column} is {cell[:40]!r}. Write 0 or 1, or map it."
                raise wrong_task(name, "columns", problem)
        found[column] = [meanings[cell] or "" for cell in cells]
    return found


def _from_lists(
    rows: LabelledRows,
    name: str,
    keys: TaskKeys,
    rename: Renamer,
    cells: list[str],
    labels: Sequence[str],
) -> LabelsByTask:
    """An empty cell holds none of the labels, unless the task has a word for that."""
    lists = [[*map(rename, parts_of_cell(cell, keys.separator or ","))] for cell in cells]
    spelled = set(one_spelling([label for own in lists for label in own])) - {""}
    if not spelled:
        return {}
    none = label_key(keys.harmless or "")
    if not labels:
        if none and none not in map(label_key, spelled):
            raise wrong_task(name, "task", unknown("class", keys.harmless or "", sorted(spelled)))
        labels = sorted(label for label in spelled if label_key(label) != none)
    if len(labels) > MOST_LABELS:
        problem = f"it has {len(labels):,} labels, and the limit is {MOST_LABELS}."
        raise wrong_task(name, "separator", problem)
    valid = {*map(label_key, labels), none, ""}
    held: list[set[str] | None] = []
    for row, (cell, own) in enumerate(zip(cells, lists, strict=True)):
        if strange := [label for label in own if label_key(label) not in valid]:
            error = unknown(f"label for task {name}:", strange[0][:40], labels)
            raise AffrontError(f"{rows.place(row)}: {error}")
        is_unknown = cell.strip().casefold() in rename.missing or (none and not own)
        held.append(None if is_unknown else set(map(label_key, own)))
    return {
        label: ["" if own is None else str(int(key in own)) for own in held]
        for label, key in zip(labels, map(label_key, labels), strict=True)
    }


def _classes(keys: TaskKeys, task: Task | None, labels: list[str] | None) -> Sequence[str]:
    if task or not keys.soft:
        return task.classes if task else ()
    return keys.classes or sorted(set(one_spelling(labels or [])) - {""}) or ("0", "1")


def _votes(
    rows: LabelledRows, name: str, keys: TaskKeys, rename: Renamer, classes: Sequence[str]
) -> list[RowVotes]:
    """Each row's votes. The list is empty if the raters' columns are missing or blank."""
    if not keys.is_rated or any(
        c not in rows.columns for c in keys.named_columns if c != keys.column
    ):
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
        weights = Counter(x for cell in cells for x in parts_of_cell(cell, keys.separator or ","))
    elif isinstance(keys.soft, Mapping):
        weights = {str(label): _amount(columns[column][row]) for label, column in keys.soft.items()}
    elif (cell := columns[keys.soft][row]).lstrip().startswith("{"):
        weights = {label: _amount(amount) for label, amount in _pairs(cell).items()}
    else:
        return _from_one_share(cell, keys, rename, classes) if label_key(rename(cell)) else {}
    votes: RowVotes = {}
    for label, weight in weights.items():
        if weight and (key := label_key(rename(label))):
            spelled = next((own for own in votes if label_key(own) == key), rename(label))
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
