"""GUIR's preprocessing (`+Tkn`): tweets reworded to resemble an encoder's pretraining text."""

import re
from collections.abc import Callable
from functools import cache, lru_cache

from affront.text.characters import LETTER, ZERO_WIDTH_JOINER, mend
from affront.text.hashtags import ENGLISH, segment_hashtag
from affront.text.words import LINK_OR_PLACEHOLDER, USER_NAME

USER = "@USER"

_MARKUP = re.compile(
    rf"(?P<link>{LINK_OR_PLACEHOLDER})|(?P<user>{USER_NAME})"
    rf"|#(?!\d++\b)(?P<hashtag>{LETTER}(?:{LETTER}|_)*+)"
)
_MORE_THAN_THREE_USERS = re.compile(rf"{USER}(?: {USER}){{3,}}")
# The emoji package takes quadratic time on chains of joiners that form no emoji.
_FEW_JOINERS = re.compile(r"(?:[^\u200d]++\u200d?){1,12}")
# The tokeniser backtracks on long strings without spaces, and worst on runs of punctuation.
_BOUNDED_PIECE = re.compile(r"\S{1,48}")
_LONG_PUNCTUATION = re.compile(r"[^\w\s]{8}")
_REPEATED_PUNCTUATION = re.compile(r"([^\w\s])\1{3,}")


def normalise_guir(text: str, language: str = ENGLISH) -> str:
    """Tokens with one space between them: emoji named, hashtags segmented, links as `http`."""
    chunks = (_normalise_chunk(chunk, language) for chunk in mend(text).split())
    tokens = " ".join(filter(None, chunks))
    return _MORE_THAN_THREE_USERS.sub(f"{USER} {USER} {USER}", tokens)


@lru_cache(maxsize=2**17)
def _normalise_chunk(chunk: str, language: str) -> str:
    if not chunk.isascii():
        chunk = "".join(_name_emoji(piece, language) for piece in _FEW_JOINERS.findall(chunk))
        chunk = chunk.replace(ZERO_WIDTH_JOINER, "")
    chunk = _MARKUP.sub(lambda match: _reword(match, language), chunk)
    chunk = _LONG_PUNCTUATION.sub(r"\g<0> ", _REPEATED_PUNCTUATION.sub(r"\1\1\1", chunk))
    return " ".join(
        token
        for piece in _BOUNDED_PIECE.findall(chunk)
        for token in ([piece] if piece.isalpha() else _tokeniser()(piece))
    )


def _name_emoji(text: str, language: str) -> str:
    """Where the emoji package has no name in the language, the emoji stays."""
    import emoji

    if language in emoji.LANGUAGES:
        emoji.config.load_language(language)

    def name(characters: str, data: dict[str, str]) -> str:
        unnamed = "" if language == ENGLISH else characters
        return f" {data.get(language, unnamed).strip(':').replace('_', ' ')} "

    return emoji.replace_emoji(text, name)


def _reword(match: re.Match[str], language: str) -> str:
    if match.lastgroup == "hashtag":
        return f" {' '.join(segment_hashtag(match['hashtag'], language))} "
    return " http " if match.lastgroup == "link" else f" {USER} "


@cache
def _tokeniser() -> Callable[[str], list[str]]:
    from nltk.tokenize import TweetTokenizer

    return TweetTokenizer(match_phone_numbers=False).tokenize
