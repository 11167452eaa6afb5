"""Which columns of a table hold the ids, the texts and the labels."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice

from affront._base.errors import AffrontError, option
from affront._base.progress import log
from affront.data.tasks import label_key
from affront.labels.column_names import LABEL_NAMES, SPLIT_NAMES, TEXT_NAMES
from affront.labels.known import TASK_OF_COLUMN
from affront.labels.options import ReadOptions, no_column
from affront.tables.frames import Frame
from affront.tables.names import ID_NAMES, name_key
from affront.tables.nested import listed_names
from affront.tables.table import Table

_TASK_NAMES = {name_key(column): task.name for column, task in TASK_OF_COLUMN.items()}
_INDEX_NAMES = ("", "Unnamed: 0", "__index_level_0__")
# Up to one broken line in this many is a blemish. More, and the file is probably being misread.
_ROWS_PER_BROKEN_LINE = 1000
_NUMBER = re.compile(r"[\s+-]*\d[\d\s.,+-]*(?:[eE][+-]?\d+)?")
_LABEL_LIKE_NAME = re.compile(r"label|class|category|task|gold|^pred")
_MOST_CLASSES = 20


def id_column(table: Table, options: ReadOptions) -> int | None:
    if options.id:
        return named_column(table, options.id, "--id-column")
    return next(iter(present(table, ID_NAMES)), None)


def alternatives(table: Table, name: str) -> list[int]:
    """The column of this name, or else those of `a|b` that the table has."""
    return present(table, [name]) or present(table, map(str.strip, name.split("|")))


def text_columns(table: Table, names: Iterable[str]) -> list[int]:
    return [index for name in names for index in alternatives(table, name)]


def has_texts(table: Table, names: Iterable[str]) -> bool:
    return all(alternatives(table, name) for name in names)


def as_key(names: Sequence[str]) -> str | list[str]:
    """The names of the texts as a user would write them."""
    return names[0] if len(names) == 1 else list(names)


def label_columns(
    table: Table, options: ReadOptions, task_names: Iterable[str] = (), flag: str = "--label-column"
) -> dict[str, int]:
    """Columns by task name: those asked for, else those of tasks, else one with a usual name."""
    found = [named_column(table, name, flag) for name in options.labels]
    found = found or present(table, (*TASK_OF_COLUMN, *task_names))
    if not found:
        taken = present(table, options.column_names)
        found = present(table, ["label"]) or present(table, LABEL_NAMES)
        found = [index for index in found if index not in taken]
        if len(found) > 1:
            raise which_column(table, "the labels" if "label" in flag else "the predictions", flag)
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
        return 1 < len(classes) <= min(_MOST_CLASSES, len(table) / 2)

    others = other_columns(table, [*taken, *present(table, SPLIT_NAMES)])
    return [n for n in others if not table.is_nested(n) and is_label_like(n)]


def describe(
    table: Table, read: Mapping[str, Iterable[int | None]], known: Iterable[int | None] = ()
) -> str:
    """The columns that were read, by role, and those that look like labels and were not."""
    unread = label_like_columns(table, [*chain(*read.values()), *known])
    names = {role: named(table, indexes) for role, indexes in {**read, "not read": unread}.items()}
    return "; ".join(f"{role} {listed}" for role, listed in names.items() if listed)


def named(table: Table, indexes: Iterable[int | None]) -> str:
    return ", ".join(repr(table.header[index]) for index in indexes if index is not None)


def further_columns(table: Table, options: ReadOptions) -> dict[str, list[str]]:
    """Those of the columns to carry along that the table has."""
    found = {name: table.find(name) for name in options.further}
    return {name: table.column(index) for name, index in found.items() if index is not None}


def options_that_apply(table: Table, options: ReadOptions) -> ReadOptions:
    """The options describe the training file. A test file may be blind, or laid out otherwise."""
    return options.but(
        text=options.text if has_texts(table, options.text) else (),
        labels=tuple(name for name in options.labels if if_present(table, name)),
        **{key: if_present(table, getattr(options, key)) for key in ("id", "split", "group")},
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
        f"Its header has {listed_names(table)}.\nName the column with {option(flag)}."
        + f" If that row is no header, name the columns with {option('--columns')}."
        * may_lack_header
        + " Or give a list of strings, or one column of them."
        * (flag == "--text-column" and isinstance(table.path, Frame))
    )


def whole_rows(table: Table, needed: int, may_skip: bool = False) -> Table:
    """Refuse rows that end before the column `needed`, or skip a rare one with a warning."""
    broken = {line: cells for line, cells in table.short.items() if cells <= needed}
    for line, cells in broken.items():
        fault = f"{table.path}, line {line} has {cells} of {len(table.header)} cells"
        if not may_skip or len(broken) * _ROWS_PER_BROKEN_LINE > len(table):
            raise AffrontError(f"{fault}. Mend its separators, or remove the line.")
        log.warning("%s; left it out.", fault)
    if padded := [line for line in table.short if line not in broken]:
        log.warning(
            "%s: %d rows, the first on line %d, end early; read their last cells as empty.",
            *(table.path, len(padded), padded[0]),
        )
    if not broken:
        return table
    return table.take([row for row, line in enumerate(table.lines) if line not in broken])


def find_column(table: Table, name: str) -> int | None:
    """A column by its own name or by its task's, if it is a known corpus's."""
    by_task = (index for index, other in enumerate(table.header) if task_name(other) == name)
    return next(chain(present(table, [name]), by_task), None)


def named_column(table: Table, name: str, flag: str) -> int:
    index = find_column(table, name)
    if index is None:
        raise no_column(table, name, flag)
    return index


def if_present(table: Table, name: str | None) -> str | None:
    return name if name and find_column(table, name) is not None else None


def if_named(table: Table, name: str | None, flag: str) -> int | None:
    return named_column(table, name, flag) if name else None


def holds_numbers(table: Table, index: int) -> bool:
    filled = filter(label_key, map(table.as_text or str, table.cells[index]))
    first = next(filled, None)
    return first is not None and all(map(_NUMBER.fullmatch, chain([first], filled)))
