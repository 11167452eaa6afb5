"""What files of gold labels and of predictions share, in every shape that competitions use."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from affront._base.errors import AffrontError, option
from affront.data.dataset import Task
from affront.data.tasks import class_numbers, fits, label_key, one_spelling
from affront.labels import columns
from affront.labels.column_names import FORCED, TEXT_NAMES
from affront.labels.known import KNOWN_TASKS, LABEL_HEADERS
from affront.labels.options import ReadOptions, read_table
from affront.tables.frames import Source
from affront.tables.grids import filled_width
from affront.tables.names import name_key
from affront.tables.table import Table


@dataclass(frozen=True, eq=False)
class LabelFile:
    """Labels by task name, empty where absent. Without `ids`, rows pair by position.

    `others` are the columns that were not read, and `reading` says in words what was. `classes` has
    those that the file lists: in a header as `predict` writes it, or by their numbers as in
    Parquet. Gold labels may have `groups` and declared `tasks`. In predictions, `forced` names the
    tasks for which `predict` gave an answer in every row.
    """

    ids: list[str] | None
    columns: dict[str, list[str]]
    path: Source = Path()
    texts: list[str] | None = None
    others: dict[str, list[str]] = field(default_factory=dict)
    classes: dict[str, list[str]] = field(default_factory=dict)
    reading: str = ""
    groups: np.ndarray | None = None
    tasks: tuple[Task, ...] = ()
    forced: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))


def read_label_table(source: Source, options: ReadOptions, strict: bool = True) -> Table:
    hints = replace(options.hints(), header_for=_header_for, lone="label")
    table = read_table(source, options, hints, strict)
    rows = len(table)
    # In a lone column, a blank line is a row, but not at the end of the file.
    while rows and table.encoding and not table.as_text and table.cells[1:] == []:
        if table.cells[0][rows - 1].strip():
            break
        rows -= 1
    if not rows:
        raise AffrontError(f"{source} has a header and no rows.")
    return table.take(range(rows)) if rows < len(table) else table


def _header_for(source: Source, rows: list[list[str]]) -> list[str] | None:
    """None if a word stands above numbered ids, and a word that is no label above the labels."""
    first, *rest = [row for row in rows if filled_width(row)] or rows
    numbered = [any(map(str.isdigit, cells[0])) for cells in (first, *rest)]
    labels = {label_key(cells[-1]) for cells in rest} | {""}
    if rest and not numbered[0] and all(numbered[1:]) and label_key(first[-1]) not in labels:
        return None
    width = max(min(2, max(map(len, rows))), *map(filled_width, rows))
    if width not in LABEL_HEADERS:
        raise AffrontError(
            f"{source} has {width} columns and no header. Add one, such as id,label, or name the "
            f"gold file's columns with {option('--columns')}."
        )
    return LABEL_HEADERS[width]


@dataclass(frozen=True)
class Roles:
    """Where a file of labels has its `ids`, its `labels` by name, and the `rest` of its columns.

    `listed` has the classes of each column that `predict` wrote, and `forced` its forced answers.
    """

    ids: int | None
    labels: dict[str, int]
    rest: list[int]
    listed: dict[str, list[str]]
    forced: dict[str, int]


def find_roles(table: Table, options: ReadOptions, names: list[str], flag: str) -> Roles:
    """`flag` names the column of labels, which may also have one of the `names`."""
    ids, listed = columns.id_column(table, options), _predicted_classes(table)
    labels = {} if options.labels else {name: table.header.index(name) for name in listed}
    labels = labels or columns.label_columns(table, options, names, flag)
    forced = {name: at for name in listed if (at := table.find(FORCED + name)) is not None}
    shares = (f"{name}_{each}" for name in labels.keys() & listed.keys() for each in listed[name])
    texts = columns.present(table, options.text_names or TEXT_NAMES)
    taken = [*texts, *columns.present(table, [*shares, *options.beside_the_text])]
    rest = columns.other_columns(table, [ids, *taken, *labels.values(), *forced.values()])
    # Kaggle's sample submissions name their two columns freely. The id comes first.
    if ids is None and len(table.header) == 2 and not texts and rest[:1] == [0]:
        ids = rest.pop(0)
    if not labels and len(rest) == 1:
        labels = {table.header[rest[0]]: rest.pop()}
    return Roles(ids, labels, rest, listed, forced)


def is_prediction(name: str) -> bool:
    return "pred" in name_key(name)


def has_rival(table: Table, roles: Roles) -> bool:
    """Whether another column is named as a prediction, or mostly holds the same classes."""
    classes = {label_key(cell) for n in roles.labels.values() for cell in set(table.column(n))}
    known = [class_numbers(task).keys() for task in KNOWN_TASKS.values()]
    classes = classes.union(*(keys for keys in known if keys & classes))
    for index in roles.rest:
        cells = [key for cell in table.column(index) if (key := label_key(cell))]
        is_named = is_prediction(table.header[index]) and not any(map(is_prediction, roles.labels))
        if is_named or 2 * sum(key in classes for key in cells) > len(cells):
            return True
    return False


def _predicted_classes(table: Table) -> dict[str, list[str]]:
    """The classes of each label column that `predict` wrote: `a` has OFF if `a_OFF` is there."""
    found = {}
    for index, name in enumerate(table.header):
        prefix = f"{name}_"
        after, before = (
            [other.removeprefix(prefix) for other in part if other.startswith(prefix)]
            for part in (table.header[index:], table.header[:index])
        )
        # Kept columns come first, and one such as `a_source` is no class.
        classes = after if len(after) > 1 else before + after
        if len(classes) > 1 and set(table.column(index)) <= {*classes, ""}:
            found[name] = classes
    return found


def usual_spelling(labels: list[str]) -> list[str]:
    """Spell a known task's classes as usual, so that two files agree whatever their case."""
    labels = one_spelling(labels)
    for task in KNOWN_TASKS.values():
        if fits(labels, task):
            numbers = class_numbers(task)
            spelled = {
                label: label and task.classes[numbers[label_key(label)]] for label in {*labels}
            }
            return [spelled[label] for label in labels]
    return labels
