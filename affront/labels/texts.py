"""Which columns of a table hold its texts, and the texts and ids themselves."""

from typing import Any

from affront._base.errors import AffrontError, option
from affront._base.progress import log
from affront.labels import columns
from affront.labels.column_names import LABEL_NAMES, SECOND_TEXT_NAMES, TEXT_NAMES
from affront.labels.known import TASK_OF_COLUMN
from affront.labels.options import ReadOptions, no_column
from affront.tables.lines import LINES
from affront.tables.names import name_key
from affront.tables.nested import listed_names
from affront.tables.table import Table

MAX_TEXT_LENGTH = 1_000_000
_TEXT_KEYS = frozenset(map(name_key, TEXT_NAMES))


def choose_text(table: Table, options: ReadOptions) -> tuple[str, ...]:
    """The value of `text`: the user's, or else the name of the only column that can be meant."""
    if options.text:
        for name in options.text:
            if not columns.alternatives(table, name):
                raise no_column(table, name, "--text-column")
            for part in name.split("|") if table.find(name) is None else ():
                if table.find(part.strip()) is None:
                    log.warning("%s starts without the column %r.", table.path, part)
        return options.text
    names = text_candidates(table, options)
    if len(names) > 1 and columns.present(table, TEXT_NAMES):
        raise which_text(table, names)
    if len(names) != 1:
        raise columns.which_column(table, "the text", "--text-column")
    if table.is_nested(table.header.index(names[0])):
        raise _no_text(table, names[0])
    return (names[0],)


def text_candidates(table: Table, options: ReadOptions) -> list[str]:
    """The columns with a usual name for texts, or else all but the ids and the labels."""
    taken = columns.present(table, options.beside_the_text)
    usual = [index for index in columns.present(table, TEXT_NAMES) if index not in taken]
    found, ids = usual, columns.id_column(table, options)
    if not usual and ids is not None:
        labels = columns.present(table, (*TASK_OF_COLUMN, *LABEL_NAMES))
        found = columns.other_columns(table, [ids, *taken, *labels])
    # An export's `comments` may be their count.
    found = [n for n in found if table.layout == LINES or not columns.holds_numbers(table, n)]
    if not (usual and found):
        return [table.header[index] for index in found]
    found = [index for index in found if any(table.cells[index])] or found[:1]
    seconds = [] if options.any_text_will_do else second_texts(table, options)
    return [*seconds, *(table.header[index] for index in found)]


def second_texts(table: Table, options: ReadOptions) -> list[str]:
    """The columns and fields that may hold a part of the post, such as its title."""
    taken = columns.present(table, options.beside_the_text)
    seconds = [
        index
        for index in columns.present(table, SECOND_TEXT_NAMES)
        if index not in taken and any(table.cells[index])
        if not (columns.holds_numbers(table, index) or table.is_nested(index))
    ]
    nested = [name for name in _nested_texts(table) if name not in options.beside_the_text]
    return [*nested, *(table.header[index] for index in seconds)]


def _nested_texts(table: Table) -> list[str]:
    """Such as `extended_tweet.full_text`. A list holds other posts or tokens, and is no rival."""
    found = []
    for index in filter(table.is_nested, range(len(table.header))):
        objects = [cell for cell in table.cells[index] if isinstance(cell, dict)]
        keys = sorted(key for key in set().union(*objects) if name_key(key) in _TEXT_KEYS)
        filled = (k for k in keys if any(isinstance(o.get(k), str) and o[k] for o in objects))
        found += [f"{table.header[index]}.{key}" for key in filled]
    return found


def which_text(table: Table, names: list[str]) -> AffrontError:
    return AffrontError(
        f"{table.path}: cannot tell which column holds the text: {', '.join(map(repr, names))}.\n"
        f"Name one, as in {option('--text-column', names[-1])}. Or join them with "
        f"{option('--text-column', *names)}, or take the first that is filled with "
        f"{option('--text-column', '|'.join(names))}."
    )


def text_to_compare(table: Table, options: ReadOptions) -> tuple[str, ...]:
    """The value of `text` for a file of labels, whose texts only serve to check its pairing."""
    if options.text and columns.has_texts(table, options.text):
        return options.text
    usual = (n for n in columns.present(table, TEXT_NAMES) if not table.is_nested(n))
    return tuple([table.header[n] for n in usual if not columns.holds_numbers(table, n)][:1])


def texts_in(table: Table, names: tuple[str, ...]) -> list[str]:
    """Each row's texts under these names, joined by a line break."""
    parts = []
    for name in names:
        first, *others = [_strings(table, index) for index in columns.alternatives(table, name)]
        for other in others:
            first = [a if a.strip() else b for a, b in zip(first, other, strict=True)]
        parts.append(first)
    if len(parts) == 1:
        texts = parts[0]
    else:
        texts = ["\n".join(filter(str.strip, row)) for row in zip(*parts, strict=True)]
    if max(map(len, texts), default=0) > MAX_TEXT_LENGTH:
        row = next(row for row, text in enumerate(texts) if len(text) > MAX_TEXT_LENGTH)
        raise too_long(table.place(row), texts[row])
    return texts if names else [""] * len(table)


def _strings(table: Table, index: int) -> list[str]:
    """A list of words is a text too."""
    if not (table.as_text and table.is_nested(index)):
        return table.column(index)
    as_text = table.as_text

    def text_of(cell: Any) -> str:
        words = cell if isinstance(cell, list) else [cell]
        if any(isinstance(word, dict | list) for word in words):
            raise _no_text(table, table.header[index])
        return " ".join(map(as_text, words))

    return [*map(text_of, table.cells[index])]


def _no_text(table: Table, name: str) -> AffrontError:
    return AffrontError(
        f"{table.path}: {name!r} holds objects or lists, not texts. It has {listed_names(table)}.\n"
        f"Name the text's own field, or a list of its words, with {option('--text-column')}."
    )


def too_long(where: str, text: str) -> AffrontError:
    return AffrontError(
        f"{where}: the text has {len(text):,} characters, and the limit is {MAX_TEXT_LENGTH:,}. "
        "Cut it into parts."
    )


def ids_in(table: Table, index: int | None) -> list[str]:
    """Without a column, the ids are the rows' numbers in the file."""
    return [*map(str, table.numbers)] if index is None else [*map(str.strip, table.column(index))]
