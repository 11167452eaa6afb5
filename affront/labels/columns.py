"""Which columns of a table hold the ids, the texts and the labels."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, islice

from affront._base.errors import AffrontError, option
from affront._base.progress import log
from affront.data.tasks import label_key
from affront.labels.column_names import LABEL_NAMES, SPLIT_NAMES, TEXT_NAMES
from affront.labels.known import TASK_OF_COLUMN
from affront.labels.options import LINES, ReadOptions, Table
from affront.tables.frames import Frame
from affront.tables.names import ID_NAMES, name_key

_TASK_NAMES = {name_key(column): task.name for column, task in TASK_OF_COLUMN.items()}
_INDEX_NAMES = ("", "Unnamed: 0", "__index_level_0__")
# Up to one broken line in this many is a blemish. More, and the file is probably being misread.
_ROWS_PER_BROKEN_LINE = 1000
_NUMBER = re.compile(r"[\s+-]*\d[\d\s.,+-]*(?:[eE][+-]?\d+)?")
_LABEL_LIKE_NAME = re.compile(r"label|class|category|task|gold|^pred")
_MOST_CLASSES = 20


def id_column(table: Table, options: ReadOptions) -> int | None:
    if options.id_column:
        return named_column(table, options.id_column, "--id-column")
    return next(iter(present(table, ID_NAMES)), None)


def text_column(table: Table, options: ReadOptions) -> int:
    if options.text_column:
        found = [named_column(table, options.text_column, "--text-column")]
    else:
        context = present(table, filter(None, [options.context_column]))
        found = [index for index in present(table, TEXT_NAMES) if index not in context]
        ids = id_column(table, options)
        if not found and ids is not None:
            labels = present(table, (*options.beside_the_text, *TASK_OF_COLUMN, *LABEL_NAMES))
            found = other_columns(table, [ids, *labels])
        # An export's `comments` may be their count.
        found = [n for n in found if table.layout == LINES or not holds_numbers(table, n)]
    if len(found) != 1:
        raise which_column(table, "the text", "--text-column")
    if (name := table.header[found[0]]) in table.nested:
        raise AffrontError(
            f"{table.path}: {name!r} holds objects or lists, not texts. "
            f"It has {_listed(table)}.\nName the text's own field with {option('--text-column')}."
        )
    return found[0]


def label_columns(
    table: Table,
    options: ReadOptions,
    task_names: Iterable[str] = (),
    role: tuple[str, str] = ("the labels", "--label-column"),
) -> dict[str, int]:
    """Columns by task name: those asked for, else those of tasks, else one with a usual name.

    `role` is what they hold and the flag that names them, for messages.
    """
    found = [named_column(table, name, role[1]) for name in options.label_columns]
    found = found or present(table, (*TASK_OF_COLUMN, *task_names))
    if not found:
        taken = present(table, options.column_names)
        found = present(table, ["label"]) or present(table, LABEL_NAMES)
        found = [index for index in found if index not in taken]
        if len(found) > 1:
            raise which_column(table, *role)
    return {task_name(table.header[index]): index for index in found}


def is_named_like_labels(name: str) -> bool:
    return bool(_LABEL_LIKE_NAME.search(name.casefold()))


def label_like_columns(table: Table, taken: Iterable[int | None]) -> list[int]:
    """The columns beside `taken` that are named like labels, or hold a few recurring values."""

    def is_label_like(index: int) -> bool:
        cells = islice(set(table.column(index)), 10 * _MOST_CLASSES)
        classes = set(map(label_key, cells)) - {""}
        if is_named_like_labels(table.header[index]):
            return bool(classes)
        return 1 < len(classes) <= min(_MOST_CLASSES, len(table.rows) / 2)

    others = other_columns(table, [*taken, *present(table, SPLIT_NAMES)])
    return [n for n in others if table.header[n] not in table.nested and is_label_like(n)]


def describe(
    table: Table,
    ids: int | None,
    text: int | None,
    labels: Sequence[int],
    known: Sequence[int] = (),
    **others: int | None,
) -> str:
    """The columns that were read, and those that could be taken for labels and were not."""
    roles: dict[str, Sequence[int | None]] = {"id": [ids], "text": [text], "labels": labels}
    roles |= {role: [index] for role, index in others.items()}
    roles["not read"] = label_like_columns(table, [*chain(*roles.values()), *known])
    names = {
        role: [repr(table.header[n]) for n in own if n is not None] for role, own in roles.items()
    }
    return "; ".join(f"{role} {', '.join(own)}" for role, own in names.items() if own)


def options_that_apply(table: Table, options: ReadOptions) -> ReadOptions:
    """The options describe the training file. A test file may be blind, or laid out otherwise."""
    return replace(
        options,
        text_column=if_present(table, options.text_column),
        id_column=if_present(table, options.id_column),
        label_columns=tuple(name for name in options.label_columns if if_present(table, name)),
        split_column=if_present(table, options.split_column),
        group_column=if_present(table, options.group_column),
    )


def task_name(column: str) -> str:
    return _TASK_NAMES.get(name_key(column), column)


def present(table: Table, names: Iterable[str]) -> list[int]:
    """The columns that the table has, in the order of `names`."""
    return list(dict.fromkeys(index for index in map(table.find, names) if index is not None))


def other_columns(table: Table, taken: Iterable[int | None]) -> list[int]:
    """The remaining columns, apart from the index that pandas adds."""
    skipped = {*taken, *(i for i, name in enumerate(table.header) if name in _INDEX_NAMES)}
    return [index for index in range(len(table.header)) if index not in skipped]


def which_column(table: Table, content: str, flag: str) -> AffrontError:
    may_lack_header = "header on" in table.layout and not present(table, (*TEXT_NAMES, *ID_NAMES))
    return AffrontError(
        f"{table.path}: cannot tell which column holds {content}. "
        f"Its header has {_listed(table)}.\nName the column with {option(flag)}."
        + f" If that row is no header, name the columns with {option('--columns')}."
        * may_lack_header
        + " Or give a list of strings, or one column of them."
        * (flag == "--text-column" and isinstance(table.path, Frame))
    )


def whole_rows(table: Table, needed: int, may_skip: bool = False) -> Table:
    """Refuse rows that end before the column `needed`, or skip a rare one with a warning."""
    broken = {row: cells for row, cells in table.short.items() if cells <= needed}
    for row, cells in broken.items():
        fault = f"{table.path}, line {table.lines[row]} has {cells} of {len(table.header)} cells"
        if not may_skip or len(broken) * _ROWS_PER_BROKEN_LINE > len(table.rows):
            raise AffrontError(f"{fault}. Mend its separators, or remove the line.")
        log.warning("%s; left it out.", fault)
    if padded := [table.lines[row] for row in table.short if row not in broken]:
        log.warning(
            "%s: %d rows, the first on line %d, end early; read their last cells as empty.",
            *(table.path, len(padded), padded[0]),
        )
    if not broken:
        return table
    kept = [row for row in range(len(table.rows)) if row not in broken]
    rows, lines = [table.rows[row] for row in kept], [table.lines[row] for row in kept]
    return replace(table, rows=rows, lines=lines, short={})


def find_column(table: Table, name: str) -> int | None:
    """A column by its own name or by its task's, if it is a known corpus's."""
    by_task = (index for index, own in enumerate(table.header) if task_name(own) == name)
    return next(chain(present(table, [name]), by_task), None)


def named_column(table: Table, name: str, flag: str) -> int:
    index = find_column(table, name)
    if index is None:
        raise AffrontError(
            f"{table.path} has no column {name!r} ({option(flag)}). It has {_listed(table)}."
        )
    return index


def if_present(table: Table, name: str | None) -> str | None:
    return name if name and find_column(table, name) is not None else None


def if_named(table: Table, name: str | None, flag: str) -> int | None:
    return named_column(table, name, flag) if name else None


def _listed(table: Table) -> str:
    return ", ".join(
        repr(name[:40]) for name in dict.fromkeys([*table.header, *table.fields]) if name
    )


def holds_numbers(table: Table, index: int) -> bool:
    filled = (row[index] for row in table.rows if label_key(row[index]))
    first = next(filled, None)
    return first is not None and all(map(_NUMBER.fullmatch, chain([first], filled)))
