"""A stretch between spaces, put into the ordinary words that a pretrained encoder knows."""

import re
from functools import lru_cache

from anyascii import anyascii

from affront.text.characters import LETTER, ZERO_WIDTH_JOINER, latinise, mend, plain
from affront.text.english import cost, is_common, is_word, split_letters
from affront.text.hashtags import marked_words
from affront.text.words import (
    LINK_OR_PLACEHOLDER,
    PICTOGRAPH,
    SEPARATORS,
    USER_NAME,
    is_code,
    is_number,
    without_leetspeak,
)

USER = "@user"

_LINK_OR_USER = re.compile(rf"({LINK_OR_PLACEHOLDER})|{USER_NAME}")
_PARTS_OF_EMOJI = re.compile(f"[{ZERO_WIDTH_JOINER}\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]")
_REPEATED_SIGNS = re.compile(r"([\W_]{1,2}?)\1{3,}")
_PICTOGRAPH = re.compile(PICTOGRAPH)
_LETTERS = re.compile(rf"{LETTER}++")
_HASHTAG = re.compile(r"(?<![\w*])#(\w+)")
_WORD_WITH_SIGNS = re.compile(
    rf"[A-Za-z](?:[{re.escape(SEPARATORS)}][A-Za-z]\b){{3,}}|[A-Za-z\d@$](?:[A-Za-z\d@$]|!(?=\w))*+"
)
_STRETCHED = re.compile(r"([a-z])\1{2,}")
_WITHOUT_SEPARATORS = str.maketrans("", "", SEPARATORS)
# Shorter strings are names and abbreviations too often.
_SHORTEST_RESPELT, _SHORTEST_SPLIT = 4, 8


@lru_cache(maxsize=2**17)
def in_plain_words(chunk: str, is_english: bool) -> str:
    """Links and user names become placeholders, emoji get names, and disguises are undone."""
    if chunk.isascii() and chunk.isalpha() and is_english and is_word(chunk.lower()):
        return "url" if chunk == "URL" else chunk
    chunk = _LINK_OR_USER.sub(lambda found: " url " if found[1] else f" {USER} ", mend(chunk))
    chunk = _REPEATED_SIGNS.sub(r"\1\1\1", _PARTS_OF_EMOJI.sub("", chunk))
    if not chunk.isascii():
        chunk = _LETTERS.sub(lambda word: _in_ordinary_type(word[0], is_english), chunk)
        chunk = _PICTOGRAPH.sub(lambda emoji: f" {anyascii(emoji[0])} ", chunk)
    chunk = _HASHTAG.sub(lambda tag: f" # {_of_hashtag(tag[1], is_english)} ", chunk)
    if is_english:
        chunk = _WORD_WITH_SIGNS.sub(lambda word: _respelt(word[0]), chunk)
    return " ".join(chunk.replace("_", " ").split())


def _in_ordinary_type(word: str, is_english: bool) -> str:
    """Accents and other scripts stay, unless they disguise an English word."""
    ordinary = plain(word)
    if is_english and is_word(latinise(ordinary)):
        ordinary = latinise(ordinary)
    return word if ordinary == word.lower() else ordinary


def _of_hashtag(tag: str, is_english: bool) -> str:
    parts = [tag[start:end] for start, end in marked_words(tag)]
    if is_english:
        parts = [word for part in parts for word in _split(part.lower(), rare=1) or [part]]
    return " ".join(parts)


def _respelt(word: str) -> str:
    lower = word.lower()
    if is_word(lower) or is_code(word) or is_number(lower) or lower == USER:
        return word
    readings = [
        reading
        for spelling in without_leetspeak(lower.translate(_WITHOUT_SEPARATORS))
        for reading in (_STRETCHED.sub(r"\1\1", spelling), _STRETCHED.sub(r"\1", spelling))
        if is_word(reading) and (len(reading) >= _SHORTEST_RESPELT or word.isalpha())
    ]
    if readings:
        return min(readings, key=cost)
    is_run_together = word.islower() and len(word) >= _SHORTEST_SPLIT
    return " ".join((is_run_together and _split(lower, rare=0)) or [word])


def _split(letters: str, rare: int) -> list[str]:
    """Split `letters` into everyday words and at most `rare` others, or else give no words."""
    if is_word(letters) or not (letters.isascii() and letters.isalpha()):
        return []
    words = split_letters(letters)
    others = [word for word in words if not is_common(word)]
    return words if len(others) <= rare and all(len(w) > _SHORTEST_RESPELT for w in others) else []
