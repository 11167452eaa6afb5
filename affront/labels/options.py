"""What the user says about a file, and reading a table by that."""

from collections.abc import Iterator
from typing import Any, Self

from affront._base.errors import AffrontError, option
from affront._base.validation import validate
from affront.data.declaration import CorpusKeys, TaskKeys
from affront.data.tasks import items_of_cell, label_key
from affront.labels.column_names import KNOWN_NAMES, TEXT_NAMES
from affront.tables.frames import Source
from affront.tables.names import ID_NAMES, name_key
from affront.tables.nested import listed_names
from affront.tables.reader import read_parts
from affront.tables.table import Hints, Table, joined


class ReadOptions(CorpusKeys):
    """A declaration's keys, and what the caller adds to them.

    `likely` columns help to find a header, which need not have them. `likely_group` is the column
    of groups in a file that need not have one. The `further` columns are carried along as they are.
    Where `any_text_will_do`, a column such as `title` is no rival of the text. A model's
    `text` has as its rivals those that were not `passed_over` in training.
    """

    likely: tuple[str, ...] = ()
    likely_group: str | None = None
    further: tuple[str, ...] = ()
    any_text_will_do: bool = False
    passed_over: tuple[str, ...] | None = None

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    @property
    def text_names(self) -> list[str]:
        """Those in `text`. A name with a bar may be a column's, or list alternatives."""
        return [*self.text, *(part.strip() for name in self.text for part in name.split("|"))]

    @property
    def beside_the_text(self) -> list[str]:
        """The named columns that hold neither the texts nor the ids."""
        of_tasks = (name for keys in self.task.values() for name in keys.named_columns)
        others = (self.split, self.context, self.group, *self.where)
        return [name for name in (*self.labels, *of_tasks, *others) if name]

    @property
    def column_names(self) -> list[str]:
        return [name for name in (*self.text_names, self.id, *self.beside_the_text) if name]

    def hints(self, may_be_blind: bool = False) -> Hints:
        names = (*self.column_names, *self.task, *self.likely, *self.further)
        starts = (part for name in (*names, *self.columns) for part in (name, name.split(".")[0]))
        essential = (*TEXT_NAMES, *ID_NAMES, *self.text_names, self.id or "id")
        return Hints(
            known=KNOWN_NAMES | set(map(name_key, starts)),
            essential=frozenset(map(name_key, essential)),
            encoding=self.encoding,
            columns=self.columns,
            may_be_blind=may_be_blind,
            fields=names,
            rows_at=tuple(self.text_names),
            is_named=bool(self.column_names),
            numbered=tuple(k.column or n for n, k in self.task.items() if _names_numbers(k)),
        )


NO_OPTIONS = ReadOptions()
# For texts that teach without labels, and that no option describes.
UNLABELLED = ReadOptions(any_text_will_do=True)


def read_options(**keys: Any) -> ReadOptions:
    """Check and collect a command's flags or a function's arguments."""
    return validate(ReadOptions, {k: v for k, v in keys.items() if v is not None}, "Options")


def _names_numbers(keys: TaskKeys) -> bool:
    """Whether the task is declared in numbers, which then stand although the file names them."""
    return any(name.isdecimal() for name in (*keys.classes, *keys.map, keys.harmless or ""))


def read_table(
    source: Source,
    options: ReadOptions = NO_OPTIONS,
    hints: Hints | None = None,
    strict: bool = True,
) -> Table:
    return joined(list(stream_table(source, options, hints, strict)))


def stream_table(
    source: Source, options: ReadOptions, hints: Hints | None = None, strict: bool = True
) -> Iterator[Table]:
    """The rows that `where` selects, in parts. Only a table without rows gives an empty part.

    Unless it is `strict`, `where` holds only for the columns that the table has.
    """
    rows, part, first = 0, None, None
    for part in read_parts(source, hints or options.hints()):
        first = first or part
        if len(selected := _selected(part, options, strict)):
            rows += len(selected)
            yield selected
    if not rows and first and options.where:
        name, wanted = next(iter(options.where.items()))
        found = sorted(set(first.column(first.find(name) or 0)))[:10]
        raise AffrontError(
            f"{option('--where')} selects no row of {source}. It wants {name} to be "
            f"{' or '.join(map(repr, wanted))}, and that column has {str(found)[1:-1]:.300}."
        )
    if not rows and part is not None:
        yield part


def _selected(table: Table, options: ReadOptions, strict: bool) -> Table:
    for name, wanted in options.where.items() if len(table) else ():
        if (index := table.find(name)) is not None:
            keys, cells = set(map(label_key, wanted)), table.column(index)
            fits = {
                c: not keys.isdisjoint(map(label_key, items_of_cell(c) or [""])) for c in {*cells}
            }
            table = table.take([row for row, cell in enumerate(cells) if fits[cell]])
        elif strict:
            raise no_column(table, name, "--where")
    return table


def no_column(table: Table, name: str, flag: str) -> AffrontError:
    """`flag` names the column, or is a key in backticks."""
    named_by = option(flag) if flag.startswith("--") else flag
    return AffrontError(
        f"{table.path} has no column {name!r} ({named_by}). It has {listed_names(table)}."
    )
