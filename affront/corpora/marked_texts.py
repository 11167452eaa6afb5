"""Texts in which the offending characters are marked, as in Toxic Spans."""

import json
from typing import Any

from affront._base.errors import AffrontError
from affront.corpora.posts import read_posts
from affront.labels.options import ReadOptions
from affront.tables.frames import Source

SPANS = "spans"

# Where each marked stretch of a text starts and ends.
Marks = list[tuple[int, int]]


def load_marked_texts(file: Source) -> tuple[list[str], list[Marks]]:
    """The column `spans` lists each marked character's place, or pairs of a start and an end."""
    posts = read_posts(file, ReadOptions(further=(SPANS,)))
    if SPANS not in posts.rows.further:
        raise AffrontError(
            f"{file} has no column named {SPANS}. It needs one with lists such as [[4, 9]], which "
            "say where each text offends."
        )
    cells = enumerate(zip(posts.rows.further[SPANS], posts.rows.texts, strict=True))
    return posts.rows.texts, [_spans(*pair, posts.table.place(row)) for row, pair in cells]


def _spans(cell: str, text: str, where: str) -> Marks:
    try:
        # A table in memory has numbers that reach us as strings.
        listed = json.loads(cell.replace('"', ""))
    except (ValueError, RecursionError):
        listed = None
    if not isinstance(listed, list) or not all(map(_is_place_or_pair, listed)):
        raise AffrontError(
            f"{where}: {cell!r:.60} is no list of spans. Write [[4, 9]] or [4, 5, 6, 7, 8] for "
            "the fifth to the ninth character, and [] for a text in which nothing offends."
        )
    spans: Marks = []
    for start, end in sorted((at, at + 1) if type(at) is int else tuple(at) for at in listed):
        if not 0 <= start < end <= len(text):
            raise AffrontError(
                f"{where}: the span from {start} to {end} does not lie within the text, which has "
                f"{len(text)} characters. Places count from 0, and a span stops before its end."
            )
        if spans and start <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return spans


def _is_place_or_pair(value: Any) -> bool:
    is_pair = isinstance(value, list) and len(value) == 2
    return all(type(place) is int for place in (value if is_pair else [value]))
