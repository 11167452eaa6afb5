"""Where links, user names and words lie in a post, even words with symbols for letters."""

import re
from collections.abc import Callable, Iterator, Sequence

from affront.text.characters import LETTER

LINK = r"(?i:https?://|\bwww\.|\bpic\.twitter\.com/|\bt\.co/)[\w!#-;=?-~]*+"
# OLID writes URL and @USER, TweetEval @user, and Vulgar Twitter <URL> and <USER>.
LINK_OR_PLACEHOLDER = rf"{LINK}|<URL>|(?<![\w#@])URL\b"
USER_NAME = r"@USER|<USER>|(?<![\w*$])@\w++"
WORD = rf"{LETTER}++(?:['’]{LETTER}++)*+"
SEPARATORS = "._-/~·•"
# Emoji and other pictographs, which a list may name like words.
PICTOGRAPH = "[\u2600-\u27bf\U0001f300-\U0001f3fa\U0001f400-\U0001faff]"

_SYMBOL = r"[@$*#%!|+&€¢£]"
_SEPARATOR = f"[{re.escape(SEPARATORS)}]"
# An exclamation mark at the end is always punctuation, or "Go Pak!" would hold a slur.
_PART = rf"(?:{LETTER}|[@$])(?:{LETTER}|[*$]|(?:{_SYMBOL}{{1,12}}+|['’])(?={LETTER})|[@#%&])*+"
_PARTS = re.compile(_PART)
_SEPARATED_PARTS = re.compile(rf"{_PART}(?:{_SEPARATOR}{{1,4}}+{_PART})*+")
_LEETSPEAK = [
    str.maketrans("0345789@$+€¢£1!|", "oeastbgastecl" + upright) for upright in ("iii", "lil")
]
# Amounts, decades, ordinals and sizes: $5, 45s, 55th, 4x4.
_NUMBER = re.compile(r"[^a-z\d]*+\d[^a-z]*+|[$€£]?\d{2,}+[a-z]{0,3}|\d++[a-z]\d*")
# Roads, seats and products: A55, B00B.
_CODE = re.compile(r"[A-Z]{1,2}\d{2,}[A-Z]?")


def is_number(word: str) -> bool:
    return _NUMBER.fullmatch(word) is not None


def is_code(word: str) -> bool:
    return _CODE.fullmatch(word) is not None


def without_leetspeak(word: str) -> Iterator[str]:
    """The word with letters for digits and symbols. A 1 may be an i or an l."""
    return (word.translate(table) for table in _LEETSPEAK)


def disguised_words(
    chunk: str, read: Callable[[str], str | None]
) -> Iterator[tuple[int, int, str]]:
    """Start, end and reading of each word that splitting at punctuation would destroy.

    Only `read` can tell "c.l.o.w.n" from "e.g." and "cl*wn" from "2*x": it returns None for what
    it does not know.
    """
    for whole in _SEPARATED_PARTS.finditer(chunk):
        if found := _read_span(chunk, *whole.span(), read):
            yield found
            continue
        for part in _PARTS.finditer(chunk, *whole.span()):
            if part.span() != whole.span() and (found := _read_span(chunk, *part.span(), read)):
                yield found


def spelt_word_starts(letters: Sequence[str]) -> Iterator[int]:
    """Where the word may start in "u r a t w i t": the first letters can be words themselves."""
    for start in range(min(4, len(letters) - 2)):
        yield start
        if letters[start].lower() not in "aiur":
            break


def _read_span(
    chunk: str, start: int, end: int, read: Callable[[str], str | None]
) -> tuple[int, int, str] | None:
    word = chunk[start:end]
    if chunk[start - 1 : start] == "*":  # Stars on both sides are emphasis, not a mask.
        word = word.rstrip("*")
    if word.endswith(("'s", "’s")):
        word = word[:-2]
    if word.isalnum() or not (reading := read(word)):
        return None
    return start, start + len(word), reading
