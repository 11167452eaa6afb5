"""The words inside a hashtag."""

import math
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from heapq import nlargest
from operator import attrgetter
from typing import NamedTuple

from wordsegment import Segmenter

ENGLISH = "en"

_SCORE = attrgetter("log_probability")
_MARKED_WORD = re.compile(r"U+(?!l)|U?l+|d+")


def marked_words(tag: str) -> Iterator[tuple[int, int]]:
    """The spans that capitals, digits and underscores mark: Top|10|BBC|Clowns."""
    shape = "".join(
        "U" if c.isupper() else "d" if c.isdigit() else "_" if c == "_" else "l" for c in tag
    )
    return (match.span() for match in _MARKED_WORD.finditer(shape))


def segment_hashtag(tag: str, language: str = ENGLISH) -> list[str]:
    """The lower-case words of a hashtag, given without its #. The word counts are English."""
    if tag.isascii() and language == ENGLISH:
        parts = re.findall("[a-z]+|[0-9]+", tag.lower())
    else:
        parts = [tag[start:end].lower() for start, end in marked_words(tag)]
    if language != ENGLISH:
        return parts
    return [word for part in parts for word in _segment(part)]


class _Path(NamedTuple):
    log_probability: float
    word: str
    before: "_Path | None"


@lru_cache(maxsize=2**15)
def _segment(letters: str) -> list[str]:
    """What `wordsegment.segment` returns, by a Viterbi search over the same model.

    The library's own search recurses, and scores every pair of adjacent substrings. Only a known
    word can start a bigram, so here all the paths that end in an unknown word compete as one.
    """
    if not (letters.isascii() and letters.isalpha()):  # The model knows no other letters.
        return [letters]
    model = _segmenter()
    paths = [[_Path(0.0, "<s>", None)]]
    for end in range(1, len(letters) + 1):
        known, unknown = [], []
        for start in range(max(0, end - model.limit), end):
            word = letters[start:end]
            if word in model.unigrams:
                known.append(max((_extend(path, word) for path in paths[start]), key=_SCORE))
            else:
                # The model divides an unknown word's probability by ten for each letter.
                unknown.append((paths[start][0].log_probability - len(word), start))
        best_unknown = [_extend(paths[s][0], letters[s:end]) for _, s in nlargest(1, unknown)]
        paths.append(sorted(known + best_unknown, key=_SCORE, reverse=True))

    words, path = [], paths[-1][0]
    while path.before:
        words.append(path.word)
        path = path.before
    return words[::-1]


def _extend(path: _Path, word: str) -> _Path:
    return _Path(path.log_probability + math.log10(_segmenter().score(word, path.word)), word, path)


@cache
def _segmenter() -> Segmenter:
    segmenter = Segmenter()
    segmenter.load()
    return segmenter
