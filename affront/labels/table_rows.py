"""A table's rows with their labels as words. Training rows, tests and gold labels all come so."""

import re
from collections.abc import Iterable
from itertools import chain
from typing import Any

from affront._base.errors import AffrontError, option
from affront.data.declaration import wrong_task
from affront.data.tasks import label_key
from affront.labels import columns
from affront.labels.labelled_rows import LabelledRows
from affront.labels.options import ReadOptions, no_column
from affront.labels.splits import split_column, splits_in
from affront.labels.texts import ids_in, second_texts, texts_in
from affront.tables.lines import LINES
from affront.tables.table import Table

_REJECTED = {"reject", "rejected", "ignore"}
_NAMED_AS_REJECTED = re.compile(r"(?<![a-z])(reject(ed)?|cancell?ed|skipped|discarded)(?![a-z])")
_UNMARKED = {"", "0", "false", "no"}
_MOST_MARKS = 6


def find_labels(
    table: Table, options: ReadOptions, task_names: Iterable[str], must_be_declared: bool
) -> dict[str, int]:
    """The declared columns by their declared names, or else those of labels by their tasks'."""
    found = declared_columns(table, options)
    if found or (must_be_declared and options.task):
        return found
    return columns.label_columns(table, options, task_names)


def declared_columns(table: Table, options: ReadOptions) -> dict[str, int]:
    found: dict[str, int] = {}
    for task, keys in options.task.items():
        named = {name: columns.find_column(table, name) for name in keys.named_columns}
        if not keys.columns and named.get(keys.column or task) is None:
            named[task] = columns.find_column(table, task)
        found |= {name: index for name, index in named.items() if index is not None}
    return found


def require_labels(table: Table, options: ReadOptions, labels: dict[str, int]) -> None:
    for task, keys in options.task.items():
        for name in keys.named_columns or [task]:
            if columns.find_column(table, name) is None:
                raise wrong_task(task, "task", no_column(table, name, "`column`"))
    if not labels:
        raise columns.which_column(table, "the labels", "--label-column")


def rows_of(
    table: Table, options: ReadOptions, labels: dict[str, int], may_skip: bool = False
) -> tuple[LabelledRows, Table]:
    """The rows, and the table without any broken ones that `may_skip` let go.

    `options.text` has been chosen, and is empty for a table without texts.
    """
    group = options.group or columns.if_present(table, options.likely_group)
    found = {
        "id": columns.id_column(table, options),
        "split": split_column(table, options, labels.values()),
        "context": columns.if_named(table, options.context, "--context-column"),
        "group": columns.if_named(table, group, "--group-column"),
    }
    roles = {role: index for role, index in found.items() if index is not None}
    texts = columns.text_columns(table, options.text)
    needed = max(*texts, found["id"] or 0, min(labels.values(), default=0))
    table = columns.whole_rows(table, needed, may_skip)
    if not len(table):
        raise AffrontError(f"{table.path} has a header and no rows.")
    if labels:
        refuse_rejected_rows(table, options, [*labels.values(), *roles.values(), *texts])
    beside = {role: table.column(roles[role]) for role in roles.keys() & {"split", "group"}}
    if "split" in beside:
        beside["split"] = splits_in(beside["split"])
    if "context" in roles:
        beside["context"] = texts_in(table, (table.header[roles["context"]],))
    read: dict[str, Iterable[int | None]] = {
        "id": [found["id"]],
        "text": texts,
        "labels": labels.values(),
    }
    read |= {role: [found[role]] for role in ("context", "group")}
    headers: dict[str, Any] = {role: table.header[index] for role, index in roles.items()}
    headers["text"] = columns.as_key(options.text)
    if passed_over := second_texts(table, options):
        headers["passed_over"] = passed_over
    rows = LabelledRows(
        ids_in(table, found["id"]),
        texts_in(table, options.text),
        [(table.path, line) for line in table.lines],
        {name: table.column(index) for name, index in labels.items()},
        readings={table.path: columns.describe(table, read, [found["split"]])},
        beside=beside,
        headers={} if table.layout == LINES else headers,
        label_headers={name: table.header[index] for name, index in labels.items()},
        further=columns.further_columns(table, options),
    )
    return rows, table


def rejections(table: Table, options: ReadOptions, taken: list[int]) -> dict[str, list[str]]:
    """For each other column that marks rows as rejected, its values in the remaining rows."""
    found = {}
    for index in columns.other_columns(table, [*taken, *columns.present(table, options.where)]):
        name = table.header[index]
        if table.is_nested(index) or len(set(table.cells[index][:100])) > _MOST_MARKS:
            continue
        values = sorted(set(table.column(index)))
        if _NAMED_AS_REJECTED.search(name.casefold()):
            kept = [value for value in values if label_key(value) in _UNMARKED]
        else:
            kept = [value for value in values if label_key(value) not in _REJECTED]
        if len(kept) < len(values) <= _MOST_MARKS:
            found[name] = kept
    return found


def refuse_rejected_rows(table: Table, options: ReadOptions, taken: list[int]) -> None:
    for name, kept in rejections(table, options, taken).items():
        values = dict.fromkeys(chain(kept, table.column(table.header.index(name))))
        raise AffrontError(
            f"{table.path}: the column {name!r} marks some rows as rejected, so their labels may "
            f"be wrong. Choose the rows with `where`, as in {_where(name, kept or [*values])}. "
            f"To keep all, list every value: {_where(name, [*values])}."
        )


def _where(name: str, values: list[str]) -> str:
    return option("--where", *(f"{name}={value}" for value in values), given={name: values})
