"""From the cells that `[task.NAME]` points at to each task's labels, still as words."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from affront._base.errors import AffrontError, unknown
from affront.data.dataset import Task
from affront.data.declaration import TaskKeys, example_of, wrong_task
from affront.data.tasks import items_of_cell, label_key, one_spelling
from affront.labels.labelled_rows import LabelledRows, LabelsByTask
from affront.labels.options import ReadOptions
from affront.labels.votes import Renamer, RowVotes, majority, read_votes

MOST_LABELS = 200
_BINARY = dict.fromkeys(("0", "no", "false"), "0") | dict.fromkeys(("1", "yes", "true"), "1")


def as_declared(
    rows: LabelledRows, options: ReadOptions, known: Sequence[Task] = ()
) -> LabelledRows:
    """The rows with a column for each declared task that they answer, or for each of its labels.

    `known` are the training rows' tasks, if these are other rows.
    """
    columns: LabelsByTask = {}
    votes: dict[str, list[RowVotes]] = {}
    for name, keys in options.task.items():
        rename = Renamer(keys, options.missing)
        # A column under the task's name holds its labels, unless it holds its raters' shares.
        by_name = None if name in keys.named_columns else rows.columns.get(name)
        cells = rows.columns.get(keys.column, by_name) if keys.column else by_name
        cells = None if keys.column and keys.column in (keys.soft, *keys.votes) else cells
        if keys.columns:
            found = _from_columns(rows, name, keys, rename)
        elif keys.has_several_labels:
            labels = [task.name for task in known if task.label_of == name] or keys.classes
            found = _from_lists(rows, name, keys, rename, cells, labels) if cells else {}
        else:
            found = {name: single_labels(cells, name, rows.place, rename)} if cells else {}
            task = next((each for each in known if each.name == name), None)
            if rated := read_votes(rows, name, keys, rename, _classes(keys, task, found.get(name))):
                votes[name] = rated
                found = found or {name: [*map(majority, rated)]}
        if taken := found.keys() & (columns.keys() | options.task.keys() - {name}):
            raise wrong_task(name, "map", f"{min(taken)!r} also names another task. Rename one.")
        columns |= found
    if not columns:
        # Such columns are matched to the tasks later, by their classes.
        only = next(iter(options.task.values())) if len(options.task) == 1 else TaskKeys()
        rename = Renamer(only, options.missing)
        columns = {
            n: single_labels(cells, n, rows.place, rename) for n, cells in rows.columns.items()
        }
    return replace(rows, columns=columns, votes=votes)


def single_labels(
    cells: list[str], name: str, place: Callable[[int], str], rename: Callable[[str], str] = str
) -> list[str]:
    """A list of one label is that label, and an empty list is none."""
    labels = {}
    for cell in dict.fromkeys(cells):
        items = {label_key(label): label for label in map(rename, items_of_cell(cell))}
        if len(items.keys() - {""}) > 1:
            raise AffrontError(
                f"{place(cells.index(cell))}: {name} is {cell[:60]}, which lists several labels. "
                "Name another column, declare this as `votes` if they are the raters', or give "
                f"it a `separator` if a row may have several.{example_of('separator')}"
            )
        labels[cell] = items[max(items)] if items else ""
    return [labels[cell] for cell in cells]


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
    lists = [[*map(rename, items_of_cell(cell, keys.separator or ","))] for cell in cells]
    spelled = set(one_spelling([label for listed in lists for label in listed])) - {""}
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
    for row, (cell, listed) in enumerate(zip(cells, lists, strict=True)):
        if strange := [label for label in listed if label_key(label) not in valid]:
            error = unknown(f"label for task {name}:", strange[0][:40], labels)
            raise AffrontError(f"{rows.place(row)}: {error}")
        is_unknown = cell.strip().casefold() in rename.missing or (none and not listed)
        held.append(None if is_unknown else set(map(label_key, listed)))
    return {
        label: ["" if row is None else str(int(key in row)) for row in held]
        for label, key in zip(labels, map(label_key, labels), strict=True)
    }


def _classes(keys: TaskKeys, task: Task | None, labels: list[str] | None) -> Sequence[str]:
    if task or not keys.soft:
        return task.classes if task else ()
    return keys.classes or sorted(set(one_spelling(labels or [])) - {""}) or ("0", "1")
