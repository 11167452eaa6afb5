"""The ids and texts of a table's rows, or of what a Python caller passes."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from affront._base.errors import AffrontError
from affront.data import columns, other_corpora
from affront.data.ids import warn_of_damage
from affront.data.names import TEXT_NAMES
from affront.data.rows import numbered
from affront.data.tables import ReadOptions, Table, read_table, stream_table

MAX_TEXT_LENGTH = 1_000_000
_NUMBER = re.compile(r"[\d\s.,+-]*")


@dataclass(frozen=True)
class Posts:
    """`table` has the rows as they were read. Without an `id_column`, the ids are row numbers."""

    ids: list[str]
    texts: list[str]
    table: Table
    id_column: int | None


def read_posts(path: Path, options: ReadOptions) -> Posts:
    return next(_posts([read_table(path, options.encoding, options.column_names)], options))


def stream_posts(path: Path, options: ReadOptions) -> Iterator[Posts]:
    """In parts of bounded size."""
    return _posts(stream_table(path, options.encoding, options.column_names), options)


def _posts(tables: Iterable[Table], options: ReadOptions) -> Iterator[Posts]:
    before, corpus, warned = 0, None, False
    for table in tables:
        table = columns.whole_rows(table, last_needed(table, options))
        corpus = corpus if before else other_corpora.recognise(table)
        ids, texts = ids_and_texts(table, options, corpus, before)
        warned = warned or warn_of_damage(ids, table.path)
        yield Posts(ids, texts, table, columns.id_column(table, options))
        before += len(ids)


def last_needed(table: Table, options: ReadOptions) -> int:
    """The column that a row must reach to have its id and text."""
    return max(columns.text_column(table, options), columns.id_column(table, options) or 0)


def ids_and_texts(
    table: Table, options: ReadOptions, corpus: str | None, rows_before: int = 0
) -> tuple[list[str], list[str]]:
    place = columns.text_column(table, options)
    texts = table.column(place)
    guessed = not options.text_column and place not in columns.present(table, TEXT_NAMES)
    if guessed and not rows_before and texts and all(map(_NUMBER.fullmatch, texts)):
        raise columns.which_column(table, "the text", "--text-column")
    for line, text in zip(table.lines, texts, strict=True):
        if len(text) > MAX_TEXT_LENGTH:
            raise _too_long(f"{table.path}, line {line}", text)
    texts = other_corpora.restore_texts(corpus, texts)
    index = columns.id_column(table, options)
    if index is None:
        return numbered(len(texts), rows_before), texts
    ids = [id_.strip() for id_ in table.column(index)]
    if corpus == "wikipedia":  # The toxicity files write 37675.0 where the others write 37675.
        ids = [id_.removesuffix(".0") for id_ in ids]
    return ids, texts


def as_texts(values: Iterable[str], name: str) -> list[str]:
    """A Python caller's argument `name` as a list, once it is checked."""
    if isinstance(values, str) or getattr(values, "ndim", 1) != 1 or not np.iterable(values):
        raise AffrontError(f"{name} must be a list of strings, or one column of them.")
    texts = list(values)
    for row, text in enumerate(texts):
        if not isinstance(text, str):
            raise AffrontError(f"{name} must hold strings, and row {row} is {text!r:.40}.")
        if len(text) > MAX_TEXT_LENGTH:
            raise _too_long(f"{name}, row {row}", text)
    return texts


def _too_long(place: str, text: str) -> AffrontError:
    return AffrontError(
        f"{place}: the text has {len(text):,} characters, and the limit is {MAX_TEXT_LENGTH:,}. "
        "Cut it into parts."
    )
