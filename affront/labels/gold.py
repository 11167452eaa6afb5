"""The one reader of gold labels."""

from affront.data.declaration import TaskKeys
from affront.labels import columns, label_files
from affront.labels.declared_labels import as_declared
from affront.labels.declared_tasks import declared_tasks
from affront.labels.label_files import LabelFile
from affront.labels.label_numbers import encode, group_numbers
from affront.labels.options import NO_OPTIONS, ReadOptions
from affront.labels.table_rows import declared_columns, require_labels, rows_of
from affront.labels.texts import text_to_compare
from affront.tables.frames import Source
from affront.tables.table import Table


def read_gold(source: Source, options: ReadOptions = NO_OPTIONS) -> LabelFile:
    """Under a declaration, a file that marks its test rows gives only those."""
    table = label_files.read_label_table(source, options, strict=not options.task)
    split, text = columns.if_present(table, options.split), text_to_compare(table, options)
    options = options.but(split=split, context=None, text=text)
    labels, rest = declared_columns(table, options), list[int]()
    if not options.task:
        roles = _undeclared_roles(table, options)
        labels, rest = roles.labels, roles.rest
        options = options.but(id=None if roles.ids is None else table.header[roles.ids])
    require_labels(table, options, labels)
    raw, table = rows_of(table, options, labels)
    tasks, marked = declared_tasks(raw, options), raw.apart("test")[1]
    rows = as_declared(marked if tasks and marked.ids else raw, options, tasks)
    if tasks:
        numbers = encode(rows, tasks, source.name).labels
        words = {t.name: [(*t.classes, "")[n] for n in numbers[t.name]] for t in tasks}
    else:
        words = {name: label_files.usual_spelling(cells) for name, cells in rows.columns.items()}
    named = {name: options.task.get(name, TaskKeys()).column or name for name in words}
    return LabelFile(
        rows.ids if "id" in rows.headers else None,
        words,
        source,
        rows.texts if any(rows.texts) else None,
        {table.header[index]: table.column(index) for index in rest},
        {name: table.class_names[n] for name, n in named.items() if n in table.class_names},
        "as declared" if tasks else rows.readings[table.path],
        group_numbers(rows.beside["group"]) if "group" in rows.beside else None,
        tasks,
    )


def _undeclared_roles(table: Table, options: ReadOptions) -> label_files.Roles:
    roles = label_files.find_roles(table, options, [], "--label-column")
    # A file may hold predictions beside the gold labels, under any names.
    may_be_predicted = roles.listed or any(map(label_files.is_prediction, roles.labels))
    if may_be_predicted and not options.labels and label_files.has_rival(table, roles):
        raise columns.which_column(table, "the labels", "--label-column")
    return roles
