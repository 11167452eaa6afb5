"""Files of gold labels or predictions, in every shape that the competitions use."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from affront._base.errors import AffrontError, option
from affront.data.tasks import class_numbers, fits, label_key, one_spelling
from affront.labels import columns
from affront.labels.column_names import FORCED, TEXT_NAMES
from affront.labels.known import KNOWN_TASKS, LABEL_HEADERS
from affront.labels.label_numbers import group_numbers
from affront.labels.options import (
    NO_OPTIONS,
    ReadOptions,
    Table,
    delimited_table,
    frame_table,
    json_tables,
    read_table,
    shape_of,
)
from affront.tables.decoding import read_text
from affront.tables.delimited import NumberedCells, filled_width, split_records
from affront.tables.frames import Frame, Source
from affront.tables.headerless import is_fasttext
from affront.tables.json_rows import is_json
from affront.tables.names import name_key


@dataclass(frozen=True)
class LabelFile:
    """Labels by task name, empty where absent. Without `ids`, rows pair by position.

    `others` are the columns that were not read. `classes` has those that the header lists, as that
    of `affront predict` does. `reading` says in words what was read. `forced` names the tasks
    for which `predict` gave an answer in every row.
    """

    ids: list[str] | None
    columns: dict[str, list[str]]
    path: Source = field(default=Path(), compare=False)
    texts: list[str] | None = field(default=None, compare=False)
    others: dict[str, list[str]] = field(default_factory=dict, compare=False)
    classes: dict[str, list[str]] = field(default_factory=dict, compare=False)
    reading: str = field(default="", compare=False)
    groups: np.ndarray | None = field(default=None, compare=False)
    forced: tuple[str, ...] = field(default=(), compare=False)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))


def load_labels(path: Source, options: ReadOptions = NO_OPTIONS) -> LabelFile:
    """Gold labels."""
    return _label_file(read_label_table(path, options), options, are_predictions=False)


def load_predicted(
    path: Source, options: ReadOptions = NO_OPTIONS, tasks: Sequence[str] = ()
) -> LabelFile:
    """Predictions, perhaps under the names of `tasks`. They need not have the named id column."""
    table = read_label_table(path, options)
    ids = columns.options_that_apply(table, options).id_column
    return _label_file(table, replace(options, id_column=ids), True, tasks)


def _label_file(
    table: Table, options: ReadOptions, are_predictions: bool, tasks: Sequence[str] = ()
) -> LabelFile:
    if not table.rows:
        raise AffrontError(f"{table.path} has a header and no rows.")
    role = (
        ("the predictions", "--prediction-column")
        if are_predictions
        else ("the labels", "--label-column")
    )
    ids = columns.id_column(table, options)
    listed = _predicted_classes(table)
    classes = {} if options.label_columns else listed
    found = {name: table.header.index(name) for name in classes}
    found = found or columns.label_columns(table, options, tasks, role)
    texts = columns.present(table, [options.text_column] if options.text_column else TEXT_NAMES)
    probabilities = columns.present(table, (f"{n}_{c}" for n in classes for c in classes[n]))
    forced = {name: index for name in listed if (index := table.find(FORCED + name)) is not None}
    probabilities += forced.values()
    group = columns.if_named(table, options.group_column, "--group-column")
    rest = columns.other_columns(table, [ids, group, *texts, *found.values(), *probabilities])
    # Kaggle's sample submissions name their two columns freely. The id comes first.
    if ids is None and len(table.header) == 2 and not texts and rest[:1] == [0]:
        ids = rest.pop(0)
    if not found and len(rest) == 1:
        found = {table.header[rest[0]]: rest.pop()}
    if not found:
        raise columns.which_column(table, *role)
    # A file may hold predictions beside the gold labels, under any names.
    may_be_the_other = (
        not classes if are_predictions else classes or any(map(_is_prediction, found))
    )
    if may_be_the_other and not options.label_columns and _has_rival(table, found, rest):
        raise columns.which_column(table, *role)
    table = columns.whole_rows(table, max(ids or 0, min(found.values())))
    forced = {name: index for name, index in forced.items() if are_predictions and name in found}
    text = next((n for n in texts if not columns.holds_numbers(table, n)), None)
    return LabelFile(
        None if ids is None else [id_.strip() for id_ in table.column(ids)],
        {name: _usual_spelling(table.column(index)) for name, index in (found | forced).items()},
        table.path,
        None if text is None else table.column(text),
        {table.header[n]: table.column(n) for n in rest},
        {name: own for name, own in listed.items() if name in found},
        columns.describe(
            table, ids, None, list(found.values()), [*texts, *probabilities], group=group
        ),
        None if group is None else group_numbers(table.column(group)),
        tuple(forced),
    )


def _is_prediction(name: str) -> bool:
    return "pred" in name_key(name)


def _has_rival(table: Table, found: dict[str, int], rest: list[int]) -> bool:
    """Whether another column is named as a prediction, or mostly holds the same classes."""
    classes = {label_key(cell) for n in found.values() for cell in set(table.column(n))}
    classes |= {
        key
        for t in KNOWN_TASKS.values()
        if classes & (own := class_numbers(t)).keys()
        for key in own
    }
    for index in rest:
        cells = [key for cell in table.column(index) if (key := label_key(cell))]
        is_named = _is_prediction(table.header[index]) and not any(map(_is_prediction, found))
        if is_named or 2 * sum(key in classes for key in cells) > len(cells):
            return True
    return False


def read_label_table(path: Source, options: ReadOptions) -> Table:
    if isinstance(path, Frame):
        return frame_table(path, options, "label")
    text, suffix = read_text(path, options.encoding)
    if is_json(text, suffix):
        return next(json_tables(text, [text], suffix, path, options, "label"))
    if is_fasttext(text) and not options.columns:
        return read_table(path, options)
    shape, header = shape_of(text, path, options)
    (records,) = split_records(iter([text.rstrip("\r\n")]), shape, path)
    if header or not records or shape.known_names or _starts_with_header(records):
        return delimited_table(records, path, header)
    width = 1 if shape.separator is None else max(2, *(filled_width(row) for _, row in records))
    if width not in LABEL_HEADERS:
        raise AffrontError(
            f"{path} has {width} columns and no header. Add one, such as id,label, or name the "
            f"gold file's columns with {option('--columns')}."
        )
    return delimited_table(records, path, LABEL_HEADERS[width])


def _starts_with_header(records: list[NumberedCells]) -> bool:
    """Whether a word stands above numbered ids, and a word that is no label above the labels."""
    first, *rest = (cells for _, cells in records)
    numbered = [any(map(str.isdigit, cells[0])) for cells in (first, *rest)]
    labels = {label_key(cells[-1]) for cells in rest} | {""}
    return (
        not numbered[0] and all(numbered[1:]) and bool(rest) and label_key(first[-1]) not in labels
    )


def _predicted_classes(table: Table) -> dict[str, list[str]]:
    """The classes of each label column that `predict` wrote: `a` has OFF if `a_OFF` is there."""
    found = {}
    for index, name in enumerate(table.header):
        prefix = f"{name}_"
        after, before = (
            [own.removeprefix(prefix) for own in part if own.startswith(prefix)]
            for part in (table.header[index:], table.header[:index])
        )
        # Kept columns come first, and one such as `a_source` is no class.
        classes = after if len(after) > 1 else before + after
        if len(classes) > 1 and set(table.column(index)) <= {*classes, ""}:
            found[name] = classes
    return found


def _usual_spelling(labels: list[str]) -> list[str]:
    """Spell a known task's classes as usual, so that two files agree whatever their case."""
    labels = one_spelling(labels)
    for task in KNOWN_TASKS.values():
        if fits(labels, task):
            numbers = class_numbers(task)
            return [label and task.classes[numbers[label_key(label)]] for label in labels]
    return labels
