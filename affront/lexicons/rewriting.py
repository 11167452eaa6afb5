"""The normaliser `plain`: a text as a pretrained encoder reads it best, traced to the original."""

import re
from collections.abc import Iterator
from itertools import groupby

from affront.lexicons.lexicon import Lexicon
from affront.text.english import is_word
from affront.text.hashtags import ENGLISH
from affront.text.plain_words import USER, in_plain_words
from affront.text.rewritten import Piece, Rewritten

_CHUNK = re.compile(r"(?P<spelt>(?<![\w'’])(?:[A-Za-z] ){3,20}[A-Za-z](?![\w'’]))|\S+")
# "BS" and "FU" have harmless senses, which the encoder can only tell from the letters as typed.
_ABBREVIATION = re.compile(r"[A-Za-z]{1,3}")


def rewrite(text: str, lexicon: Lexicon) -> Rewritten:
    pieces: list[Piece] = []
    for piece in _pieces(text, lexicon):
        # A reply in a long thread opens with dozens of names.
        if not (piece[2] == USER and pieces and pieces[-1][2] == USER):
            pieces.append(piece)
    return Rewritten(pieces)


def _pieces(text: str, lexicon: Lexicon) -> Iterator[Piece]:
    position, is_english = 0, lexicon.language == ENGLISH
    for (start, end), words in groupby(lexicon.readings(text), lambda token: token[:2]):
        typed, read = text[start:end], " ".join(word.form for word in words)
        yield from _unlisted(text, position, start, is_english)
        keeps_its_spelling = typed.lower() == read or _ABBREVIATION.fullmatch(typed)
        yield start, end, in_plain_words(typed if keeps_its_spelling else read, is_english=False)
        position = end
    yield from _unlisted(text, position, len(text), is_english)


def _unlisted(text: str, start: int, end: int, is_english: bool) -> Iterator[Piece]:
    for chunk in _CHUNK.finditer(text, start, end):
        if chunk["spelt"]:
            yield *chunk.span(), _closed_up(chunk[0]) if is_english else chunk[0]
        else:
            yield *chunk.span(), in_plain_words(chunk[0], is_english)


def _closed_up(spelt: str) -> str:
    """Turn "a d u n c e" into "a dunce"."""
    letters = spelt.replace(" ", "")
    for start in (0, 1):
        if is_word(letters[start:].lower()):
            return f"{letters[:start]} {letters[start:]}".strip()
    return spelt
