"""The words inside a hashtag."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

from wordsegment import Segmenter

from affront.text.english import split_letters

# Beyond this, wordsegment's recursive search takes milliseconds a letter and overflows the stack.
_LONGEST_FOR_WORDSEGMENT = 32
_MARKED_WORD = re.compile(r"U+(?!l)|U?l+|d+")


def marked_words(tag: str) -> Iterator[tuple[int, int]]:
    """The spans that capitals, digits and underscores mark: Top|10|BBC|Clowns."""
    shape = "".join(
        "U" if c.isupper() else "d" if c.isdigit() else "_" if c == "_" else "l" for c in tag
    )
    return (match.span() for match in _MARKED_WORD.finditer(shape))


def segment_hashtag(tag: str) -> list[str]:
    """The lower-case words of a hashtag, given without its #."""
    if tag.isascii() and len(tag) <= _LONGEST_FOR_WORDSEGMENT:
        parts = re.findall("[a-z]+|[0-9]+", tag.lower())
    else:
        parts = [tag[start:end].lower() for start, end in marked_words(tag)]
    return [word for part in parts for word in _segment(part)]


@lru_cache(maxsize=2**15)
def _segment(part: str) -> list[str]:
    if not (part.isascii() and part.isalpha()):  # wordsegment would drop the other letters.
        return [part]
    if len(part) > _LONGEST_FOR_WORDSEGMENT:
        return split_letters(part)
    return _segmenter().segment(part)


@cache
def _segmenter() -> Segmenter:
    segmenter = Segmenter()
    segmenter.load()
    return segmenter
