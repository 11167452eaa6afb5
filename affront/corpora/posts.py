"""The ids and texts of a table's rows, or of what a Python caller passes."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from affront._base.errors import AffrontError
from affront._base.progress import log
from affront.corpora import other_corpora
from affront.labels import columns
from affront.labels.labelled_rows import numbered
from affront.labels.options import (
    NO_OPTIONS,
    ReadOptions,
    Table,
    follow_lines,
    read_table,
    stream_table,
)
from affront.tables.frames import Source, place
from affront.tables.ids import warn_of_damage
from affront.tables.sources import FOLLOWED_INPUT

MAX_TEXT_LENGTH = 1_000_000
# A piece of a file may hold a million short rows, whose answers take far more memory than they do.
_ROWS_AT_ONCE = 50_000


@dataclass(frozen=True)
class Posts:
    """`table` has the rows as they were read. Without an `id_column`, the ids are row numbers."""

    ids: list[str]
    texts: list[str]
    table: Table
    id_column: int | None
    contexts: list[str] | None = None


def read_posts(path: Source, options: ReadOptions, usual: ReadOptions = NO_OPTIONS) -> Posts:
    """Take the columns that `options` names, or else those of `usual` that the table has."""
    return next(_posts([read_table(path, _knowing(options, usual))], options, usual))


def stream_posts(
    path: Path, options: ReadOptions, usual: ReadOptions = NO_OPTIONS
) -> Iterator[Posts]:
    """Read a file in parts of bounded size."""
    if path is FOLLOWED_INPUT:
        return _posts(follow_lines(options.encoding), ReadOptions("text"), NO_OPTIONS)
    parts = _posts(stream_table(path, _knowing(options, usual)), options, usual)
    return (
        _rows_of(posts, slice(start, start + _ROWS_AT_ONCE))
        for posts in parts
        for start in range(0, len(posts.ids) or 1, _ROWS_AT_ONCE)
    )


def _rows_of(posts: Posts, rows: slice) -> Posts:
    table = replace(posts.table, rows=posts.table.rows[rows], lines=posts.table.lines[rows])
    contexts = None if posts.contexts is None else posts.contexts[rows]
    return Posts(posts.ids[rows], posts.texts[rows], table, posts.id_column, contexts)


def _knowing(options: ReadOptions, usual: ReadOptions) -> ReadOptions:
    return replace(options, likely_columns=tuple(usual.column_names))


def _with_usual(table: Table, options: ReadOptions, usual: ReadOptions) -> ReadOptions:
    return replace(
        options,
        text_column=options.text_column or columns.if_present(table, usual.text_column),
        id_column=options.id_column or columns.if_present(table, usual.id_column),
        context_column=options.context_column or columns.if_present(table, usual.context_column),
    )


def _posts(tables: Iterable[Table], options: ReadOptions, usual: ReadOptions) -> Iterator[Posts]:
    before, corpus, warned, has_blanks = 0, None, False, False
    for table in tables:
        options = options if before else _with_usual(table, options, usual)
        # The first part settles it, since a later one may happen to hold only numbers.
        text = columns.text_column(table, options)
        options = replace(options, text_column=table.header[text])
        table = columns.whole_rows(table, last_needed(table, options, text))
        corpus = corpus if before else other_corpora.recognise(table)
        ids, texts = ids_and_texts(table, options, text, corpus, before)
        warned = warned or warn_of_damage(ids, table.path)
        has_blanks = has_blanks or _warn_of_blanks(texts, table)
        context = columns.if_named(table, options.context_column, "--context-column")
        contexts = None if context is None else texts_in(table, context)
        yield Posts(ids, texts, table, columns.id_column(table, options), contexts)
        before += len(ids)


def _warn_of_blanks(texts: list[str], table: Table) -> bool:
    blanks = (line for line, text in zip(table.lines, texts, strict=True) if not text.strip())
    if first := next(blanks, None):
        log.warning("%s has no text. Such rows are kept, as empty texts.", place(table.path, first))
    return bool(first)


def last_needed(table: Table, options: ReadOptions, text: int | None) -> int:
    """The column that a row must reach to have its id and text."""
    return max(text or 0, columns.id_column(table, options) or 0)


def texts_in(table: Table, index: int) -> list[str]:
    texts = table.column(index)
    for line, text in zip(table.lines, texts, strict=True):
        if len(text) > MAX_TEXT_LENGTH:
            raise _too_long(place(table.path, line), text)
    return texts


def ids_and_texts(
    table: Table, options: ReadOptions, text: int | None, corpus: str | None, rows_before: int = 0
) -> tuple[list[str], list[str]]:
    """`text` is the position of the texts' column. Without one, the texts are empty."""
    texts = [""] * len(table.rows) if text is None else texts_in(table, text)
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
