"""The ids and texts of a table's rows, or of what a Python caller passes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from affront._base.errors import AffrontError
from affront._base.progress import log
from affront.corpora import other_corpora
from affront.data.dataset import Dataset, concatenate
from affront.labels import columns
from affront.labels.label_numbers import group_name
from affront.labels.options import NO_OPTIONS, ReadOptions, stream_table
from affront.labels.texts import (
    MAX_TEXT_LENGTH,
    choose_text,
    ids_in,
    second_texts,
    text_candidates,
    texts_in,
    too_long,
    which_text,
)
from affront.tables.frames import Frame, Source, place
from affront.tables.ids import warn_of_damage
from affront.tables.table import Table, joined

# A piece of a file may hold a million short rows, whose answers take far more memory than they do.
_ROWS_AT_ONCE = 50_000


@dataclass(frozen=True)
class Posts:
    """`table` has the rows as they were read. Without an `id_column`, the ids are row numbers."""

    rows: Dataset
    table: Table
    id_column: int | None


def read_posts(source: Source, options: ReadOptions, usual: ReadOptions = NO_OPTIONS) -> Posts:
    parts = list(stream_posts(source, options, usual))
    rows = replace(concatenate([part.rows for part in parts], ()), name=str(source))
    return Posts(rows, joined([part.table for part in parts]), parts[0].id_column)


def stream_posts(
    source: Source, options: ReadOptions, usual: ReadOptions = NO_OPTIONS
) -> Iterator[Posts]:
    """Read in parts of bounded size, by `options`, or else by those of `usual` that apply.

    The columns are chosen from the first part, and kept for the rest.
    """
    is_strict, may_be_blind = bool(options.where), not options.columns
    shared = {k: getattr(options, k) or getattr(usual, k) for k in ("encoding", "columns", "where")}
    options = options.but(**shared, likely=tuple(usual.column_names))
    hints = options.hints(may_be_blind)
    hints = replace(hints, rows_at=hints.rows_at or tuple(usual.text_names))
    chosen, corpus, warned, has_blanks = None, None, False, False
    for table in stream_table(source, options, hints, is_strict):
        if chosen is None:
            options, corpus = _with_usual(table, options, usual), other_corpora.recognise(table)
            chosen, id_column = choose_text(table, options), columns.id_column(table, options)
        elif not options.text and len(names := {*text_candidates(table, options), *chosen}) > 1:
            raise which_text(table, sorted(names))
        texts = columns.text_columns(table, chosen)
        table = columns.whole_rows(table, max(*texts, id_column or 0))
        for start in range(0, len(table) or 1, _ROWS_AT_ONCE):
            part = table.take(slice(start, start + _ROWS_AT_ONCE))
            rows = _rows_of(part, options.but(text=chosen), id_column, corpus)
            warned = warned or warn_of_damage(rows.ids, part.path)
            has_blanks = has_blanks or _warn_of_blanks(rows.texts, part)
            yield Posts(rows, part, id_column)


def posts_of_list(texts: list[str]) -> Iterator[Posts]:
    for start in range(0, len(texts) or 1, _ROWS_AT_ONCE):
        part = texts[start : start + _ROWS_AT_ONCE]
        numbers = range(start + 1, start + len(part) + 1)
        table = Table(Frame("texts", part), ["text"], [part], numbers, "a list", numbers=numbers)
        yield Posts(Dataset("texts", ids_in(table, None), part), table, None)


def _with_usual(table: Table, options: ReadOptions, usual: ReadOptions) -> ReadOptions:
    usual = columns.options_that_apply(table, usual)
    if usual.passed_over is not None and len(usual.text) == 1:
        rivals = set(text_candidates(table, options)) & set(second_texts(table, options))
        usual = usual.but(text=()) if rivals - {*usual.passed_over, *usual.text_names} else usual
    context = options.context or columns.if_present(table, usual.context)
    return options.but(text=options.text or usual.text, id=options.id or usual.id, context=context)


def _rows_of(table: Table, options: ReadOptions, ids: int | None, corpus: str | None) -> Dataset:
    context = columns.if_named(table, options.context, "--context-column")
    group = columns.find_column(table, options.likely_group) if options.likely_group else None
    return Dataset(
        str(table.path),
        *other_corpora.restored(corpus, ids_in(table, ids), texts_in(table, options.text)),
        contexts=None if context is None else texts_in(table, (table.header[context],)),
        group_names=None if group is None else [*map(group_name, table.column(group))],
        further=columns.further_columns(table, options),
    )


def _warn_of_blanks(texts: list[str], table: Table) -> bool:
    blanks = (line for line, text in zip(table.lines, texts, strict=True) if not text.strip())
    if first := next(blanks, None):
        log.warning("%s has no text. Such rows are kept, as empty texts.", place(table.path, first))
    return bool(first)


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
            raise too_long(f"{name}, row {row}", text)
    return texts
