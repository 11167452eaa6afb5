"""What a list holds and what the matcher returns."""

import re
from typing import NamedTuple

from affront.text.characters import plain
from affront.text.words import PICTOGRAPH, WORD

_WORD_OR_PICTOGRAPH = re.compile(f"{WORD}|{PICTOGRAPH}")

Words = tuple[str, ...]


class Entry(NamedTuple):
    """A base word or phrase of the blacklist."""

    term: str
    tier: str
    category: str


class Hit(NamedTuple):
    """An entry found at `text[start:end]`."""

    start: int
    end: int
    term: str
    tier: str
    category: str


def words_of(term: str) -> Words:
    """The words of a listed term. Hyphens count as spaces."""
    if any(symbol in term for symbol in "@$*") and " " not in term:  # Listed in its disguise.
        return (term,)
    return tuple(map(plain, _WORD_OR_PICTOGRAPH.findall(term)))
