"""The ids and texts of a table's rows, or of what a Python caller passes."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from affront._base.errors import AffrontError
from affront._base.progress import log
from affront.corpora import other_corpora
from affront.files import columns
from affront.files.frames import Source, place
from affront.files.ids import warn_of_damage
from affront.files.labelled_rows import numbered
from affront.files.tables import ReadOptions, Table, read_table, stream_table

MAX_TEXT_LENGTH = 1_000_000


@dataclass(frozen=True)
class Posts:
    """`table` has the rows as they were read. Without an `id_column`, the ids are row numbers."""

    ids: list[str]
    texts: list[str]
    table: Table
    id_column: int | None


def read_posts(path: Source, options: ReadOptions) -> Posts:
    return next(_posts([read_table(path, options)], options))


def stream_posts(path: Path, options: ReadOptions) -> Iterator[Posts]:
    """In parts of bounded size."""
    return _posts(stream_table(path, options), options)


def _posts(tables: Iterable[Table], options: ReadOptions) -> Iterator[Posts]:
    before, corpus, warned, has_blanks = 0, None, False, False
    for table in tables:
        # The first part settles it, since a later one may happen to hold only numbers.
        options = replace(options, text_column=table.header[columns.text_column(table, options)])
        table = columns.whole_rows(table, last_needed(table, options))
        corpus = corpus if before else other_corpora.recognise(table)
        ids, texts = ids_and_texts(table, options, corpus, before)
        warned = warned or warn_of_damage(ids, table.path)
        has_blanks = has_blanks or _warn_of_blanks(texts, table)
        yield Posts(ids, texts, table, columns.id_column(table, options))
        before += len(ids)


def _warn_of_blanks(texts: list[str], table: Table) -> bool:
    blanks = (line for line, text in zip(table.lines, texts, strict=True) if not text.strip())
    if first := next(blanks, None):
        log.warning("%s has no text. Such rows are kept, as empty texts.", place(table.path, first))
    return bool(first)


def last_needed(table: Table, options: ReadOptions) -> int:
    """The column that a row must reach to have its id and text."""
    return max(columns.text_column(table, options), columns.id_column(table, options) or 0)


def ids_and_texts(
    table: Table, options: ReadOptions, corpus: str | None, rows_before: int = 0
) -> tuple[list[str], list[str]]:
    texts = table.column(columns.text_column(table, options))
    for line, text in zip(table.lines, texts, strict=True):
        if len(text) > MAX_TEXT_LENGTH:
            raise _too_long(place(table.path, line), text)
    texts = other_corpora.restore_texts(corpus, texts)
    index = columns.id_column(table, options)
    if index is None:
        return numbered(len(texts), rows_before), texts
    ids = [id_.strip() for id_ in table.column(index)]
    if corpus == "wikipedia":  # The toxicity files write 37675.0 where the others write 37675.
        ids = [id_.removesuffix(".0") for id_ in ids]
    return ids, texts


def as_texts(values: Any, name: str) -> list[str]:
    """A Python caller's argument `name` as a list, once it is checked."""
    if tuple(getattr(values, "shape", ()))[1:] == (1,):
        values = np.asarray(values)[:, 0]
    is_flat = len(getattr(values, "shape", [0])) == 1 and np.iterable(values)
    # A dict would give its keys, and a set has no order in which to answer.
    if not is_flat or isinstance(values, str | bytes | Mapping | set | frozenset):
        raise AffrontError(
            f"{name} must be a list of strings, or one column of them, not this "
            f"{type(values).__name__}."
        )
    texts = list(values)
    for row, text in enumerate(texts):
        if not isinstance(text, str):
            raise AffrontError(f"{name} must hold strings, and row {row} is {text!r:.40}.")
        if len(text) > MAX_TEXT_LENGTH:
            raise _too_long(f"{name}, row {row}", text)
    return texts


def _too_long(where: str, text: str) -> AffrontError:
    return AffrontError(
        f"{where}: the text has {len(text):,} characters, and the limit is {MAX_TEXT_LENGTH:,}. "
        "Cut it into parts."
    )
