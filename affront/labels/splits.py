"""The usual names of the training, development and test sets, in files' names and in a column."""

import re
from collections.abc import Iterable

from affront._base.errors import AffrontError
from affront.data.declaration import example_of
from affront.labels import columns
from affront.labels.column_names import SPLIT_NAMES
from affront.labels.options import ReadOptions
from affront.tables.table import Table

TRAIN = re.compile(r"(?<![a-z])train")
DEVELOPMENT = re.compile(r"(?<![a-z])(dev|devel|development|val|valid|validation)(?![a-z])")
TEST = re.compile(r"(?<![a-z])test|^impermium_verification_labels")
_SPLITS = {"test": TEST, "dev": DEVELOPMENT, "train": TRAIN}


def split_named(cell: str) -> str:
    """`train`, `dev` or `test`, or else the empty string."""
    return next((split for split, names in _SPLITS.items() if names.search(cell.casefold())), "")


def split_column(table: Table, options: ReadOptions, labels: Iterable[int]) -> int | None:
    """The one that the user named, or one with a usual name that marks some rows as held out."""
    if options.split:
        index = columns.named_column(table, options.split, "--split-column")
        for cell in dict.fromkeys(cells := table.column(index)):
            if not split_named(cell):
                raise AffrontError(
                    f"{table.place(cells.index(cell))}: {table.header[index]} "
                    f"is {cell[:40]!r}. Write train, dev or test.{example_of('data')}"
                )
        return index
    for index in columns.present(table, SPLIT_NAMES):
        if index not in labels and {*map(split_named, set(table.column(index)))} - {"train", ""}:
            return index
    return None


def splits_in(cells: list[str]) -> list[str]:
    splits = {cell: split_named(cell) for cell in set(cells)}
    return [splits[cell] for cell in cells]
