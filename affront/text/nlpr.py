"""NLPR's preprocessing: a user token, no links, canonical spellings, and spaces between tokens."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from affront.text.characters import ZERO_WIDTH_JOINER, mend, plain
from affront.text.words import (
    LINK_OR_PLACEHOLDER,
    USER_NAME,
    WORD,
    disguised_words,
    spelt_word_starts,
)

USER = "<USER>"

Respell = Callable[[str], str]

_LINK = re.compile(LINK_OR_PLACEHOLDER)
_SPACED_LETTERS = re.compile(r"(?<![^\s\"(])(?:[^\W_] ){2,}[^\W_](?![\w'*])")
_REPEATED = re.compile(r"(\D)\1{3,}")
_EMOJI_TAIL = "[\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]*"
_TOKEN = re.compile(
    rf"(?P<user>{USER_NAME})|\d++(?:[.,:]\d++)++|(?P<word>{WORD})|\.{{2,}}"
    "|[\U0001f1e6-\U0001f1ff]{2}"  # A flag.
    rf"|[^{ZERO_WIDTH_JOINER}]{_EMOJI_TAIL}(?:{ZERO_WIDTH_JOINER}\W{_EMOJI_TAIL})*"
)


def normalise_nlpr(text: str, respell: Respell) -> str:
    """Lower-case tokens with one space between them.

    `respell` takes a lower-case word, perhaps with symbols in it, and returns its canonical form
    or the word itself.
    """
    text = _SPACED_LETTERS.sub(lambda run: _close_up(run[0], respell), mend(text))
    return " ".join(filter(None, [_normalise_chunk(chunk, respell) for chunk in text.split()]))


def _close_up(run: str, respell: Respell) -> str:
    """Turn "a t w i t" into "a twit"."""
    letters = run.lower().split()
    for start in spelt_word_starts(letters):
        dotted = ".".join(letters[start:])
        if (word := respell(dotted)) != dotted:
            return " ".join([*letters[:start], word])
    return run


@lru_cache(maxsize=2**17)
def _normalise_chunk(chunk: str, respell: Respell) -> str:
    def read(word: str) -> str | None:
        word = plain(word)
        return canonical if (canonical := respell(word)) != word else None

    tokens: list[str] = []
    for piece in _LINK.split(chunk):
        position = 0
        for start, end, canonical in disguised_words(piece, read):
            tokens += *_tokens(piece[position:start], respell), canonical
            position = end
        tokens += _tokens(piece[position:], respell)
    return " ".join(" ".join(tokens).split())


def _tokens(piece: str, respell: Respell) -> Iterator[str]:
    for match in _TOKEN.finditer(_REPEATED.sub(r"\1\1\1", piece)):
        if match.lastgroup == "user":
            yield USER
        elif match.lastgroup == "word":
            yield respell(plain(match[0]))
        else:
            yield match[0]
