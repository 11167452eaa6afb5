"""Files of gold labels or predictions, in every shape that the competitions use."""

from dataclasses import dataclass
from pathlib import Path

from affront._base.errors import AffrontError
from affront.data import columns
from affront.data.decoding import read_text, split_lines
from affront.data.delimited import Record, filled_width, find_shape, split_records
from affront.data.names import KNOWN_NAMES, TEXT_NAMES, name_key
from affront.data.tables import NO_OPTIONS, ReadOptions, Table, delimited_table, is_json, json_table
from affront.data.tasks import KNOWN_TASKS, class_numbers, fits, label_key, one_spelling

_HEADERS_BY_WIDTH = {1: ["label"], 2: ["id", "label"], 4: ["id", "HS", "TR", "AG"]}


@dataclass(frozen=True)
class LabelFile:
    """Labels by task name, empty where absent. Without `ids`, rows pair by position."""

    ids: list[str] | None
    columns: dict[str, list[str]]


def load_labels(path: Path, options: ReadOptions = NO_OPTIONS) -> LabelFile:
    table = _label_table(path, options)
    if not table.rows:
        raise AffrontError(f"{path} has a header and no rows.")
    ids = columns.id_column(table, options)
    found = {} if options.label_columns else _predicted_columns(table)
    found = found or columns.label_columns(table, options)
    texts = columns.present(table, [options.text_column] if options.text_column else TEXT_NAMES)
    rest = columns.other_columns(table, [ids, *texts, *found.values()])
    # Kaggle's sample submissions name their two columns freely. The id comes first.
    if ids is None and len(table.header) == 2 and not texts and rest[:1] == [0]:
        ids = rest.pop(0)
    if not found and len(rest) == 1:
        found = {table.header[rest[0]]: rest[0]}
    if not found:
        raise columns.which_column(table, "the labels", "--label-column")
    table = columns.whole_rows(table, max(ids or 0, min(found.values())))
    return LabelFile(
        None if ids is None else [id_.strip() for id_ in table.column(ids)],
        {name: _usual_spelling(table.column(index)) for name, index in found.items()},
    )


def _label_table(path: Path, options: ReadOptions) -> Table:
    text, suffix = read_text(path, options.encoding)
    if is_json(text, suffix):
        return json_table(enumerate(split_lines(text), 1), path)
    shape = find_shape(text, KNOWN_NAMES | set(map(name_key, options.column_names)))
    (records,) = split_records(iter([text.rstrip("\r\n")]), shape, path)
    if not records or shape.known_names or _starts_with_header(records):
        return delimited_table(records, path)
    width = 1 if shape.separator is None else max(2, *(filled_width(row) for _, row in records))
    if width not in _HEADERS_BY_WIDTH:
        raise AffrontError(f"{path} has {width} columns and no header. Add one, such as id,label.")
    return delimited_table(records, path, _HEADERS_BY_WIDTH[width])


def _starts_with_header(records: list[Record]) -> bool:
    """Whether a word stands above numbered ids, and a word that is no label above the labels."""
    first, *rest = (cells for _, cells in records)
    numbered = [any(map(str.isdigit, cells[0])) for cells in (first, *rest)]
    labels = {label_key(cells[-1]) for cells in rest} | {""}
    return (
        not numbered[0] and all(numbered[1:]) and bool(rest) and label_key(first[-1]) not in labels
    )


def _predicted_columns(table: Table) -> dict[str, int]:
    """The label columns of `affront predict`: `a` holds OFF only if `a_OFF` follows it."""
    found = {}
    for index, name in enumerate(table.header):
        prefix = f"{name}_"
        classes = {own.removeprefix(prefix) for own in table.header if own.startswith(prefix)}
        if len(classes) > 1 and all(row[index] in classes or not row[index] for row in table.rows):
            found[name] = index
    return found


def _usual_spelling(labels: list[str]) -> list[str]:
    """Spell OLID's classes as OLID does, so that two files agree whatever their case."""
    labels = one_spelling(labels)
    for task in KNOWN_TASKS.values():
        if fits(labels, task):
            numbers = class_numbers(task)
            return [label and task.classes[numbers[label_key(label)]] for label in labels]
    return labels
