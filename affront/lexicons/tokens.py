"""A text as the matcher sees it: words read through their disguises, with their original spans."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from affront.lexicons.hidden import hidden_in, split_in_two
from affront.lexicons.vocabulary import Vocabulary
from affront.text.characters import LETTER, latinise, plain
from affront.text.english import is_common, split_letters
from affront.text.hashtags import marked_words
from affront.text.words import (
    LINK,
    PICTOGRAPH,
    USER_NAME,
    WORD,
    disguised_words,
    is_code,
    spelt_word_starts,
)

_CHUNK = re.compile(r"\S+")
_NOT_PROSE = re.compile(rf"{LINK}|&#?\w{{2,8}};")
_PIECE = re.compile(
    rf"{USER_NAME}|#(?P<hashtag>{LETTER}(?:{LETTER}|_)*+)|(?P<word>{WORD}|{PICTOGRAPH})"
)
_SPELT_OUT = re.compile(r"(?<![\w'’*@#])(?:[^\W_](?: ?[.,_*/-] ?| {1,2})){2,}[^\W_](?![\w'’*])")
_SINGLE_LETTER = re.compile(r"[^\W_]")
_WORD_AND_NUMBER = re.compile(r"\d*+([^\W\d]{4,}+)\d*")


class Token(NamedTuple):
    start: int
    end: int
    form: str


class Tokeniser:
    """Yields only the words that the vocabulary knows."""

    def __init__(self, vocabulary: Vocabulary, reads_english: bool) -> None:
        self._vocabulary = vocabulary
        self._reads_english = reads_english
        self._in_chunk = lru_cache(maxsize=2**17)(self._tokenise_chunk)

    def __call__(self, text: str) -> list[Token]:
        tokens: list[Token] = []
        position = 0
        for start, end, own in sorted(self._across_spaces(text)):
            if start >= position:
                tokens += *self._between(text, position, start), *own
                position = end
        tokens += self._between(text, position, len(text))
        if text.isupper():  # Where all is in capitals, they mark no code.
            return tokens
        return [token for token in tokens if not is_code(text[token.start : token.end])]

    def _across_spaces(self, text: str) -> Iterator[tuple[int, int, list[Token]]]:
        for run in _SPELT_OUT.finditer(text):
            if spelt := self._spelt_out(run):
                yield *run.span(), spelt
        if self._reads_english:
            for start, end, reading in split_in_two(text, self._vocabulary):
                yield start, end, _tokens(start, end, reading)

    def _between(self, text: str, start: int, end: int) -> list[Token]:
        return [
            Token(chunk.start() + token.start, chunk.start() + token.end, token.form)
            for chunk in _CHUNK.finditer(text, start, end)
            for token in self._in_chunk(chunk[0])
        ]

    def _tokenise_chunk(self, chunk: str) -> tuple[Token, ...]:
        chunk = _NOT_PROSE.sub(lambda match: " " * len(match[0]), chunk)
        tokens: list[Token] = []
        position = 0
        for start, end, reading in disguised_words(chunk, self._vocabulary.read):
            tokens += *self._undisguised(chunk, position, start), *_tokens(start, end, reading)
            position = end
        return (*tokens, *self._undisguised(chunk, position, len(chunk)))

    def _undisguised(self, chunk: str, start: int, end: int) -> Iterator[Token]:
        for piece in _PIECE.finditer(chunk, start, end):
            if piece.lastgroup == "hashtag":
                yield from self._hashtag(piece["hashtag"], piece.start("hashtag"))
            elif piece.lastgroup == "word":
                yield from self._word(piece[0], piece.start())

    def _word(self, word: str, start: int) -> list[Token]:
        if reading := self._vocabulary.read(word):
            return _tokens(start, start + len(word), reading)
        stem, apostrophe, ending = word.replace("’", "'").rpartition("'")
        if apostrophe and ending.lower() in ("s", "d", "ll", "ve", "re", "ed", "ing"):
            return _tokens(start, start + len(stem), self._vocabulary.read(stem))
        if not (parts := _WORD_AND_NUMBER.fullmatch(word)):
            return []
        word, start = parts[1], start + parts.start(1)
        if (reading := self._vocabulary.read(word)) or not self._reads_english:
            return _tokens(start, start + len(word), reading)
        hidden = hidden_in(word, self._vocabulary)
        return [token for at, end, own in hidden for token in _tokens(start + at, start + end, own)]

    def _hashtag(self, tag: str, offset: int) -> list[Token]:
        if reading := self._vocabulary.read(tag):
            return _tokens(offset, offset + len(tag), reading)
        tokens = []
        for start, end in marked_words(tag):
            tokens += self._run_together(tag[start:end], range(offset + start, offset + end))
        return tokens

    def _spelt_out(self, run: re.Match[str]) -> list[Token]:
        """The words of "u r a t w i t"."""
        places = [letter.start() for letter in _SINGLE_LETTER.finditer(run.string, *run.span())]
        letters = "".join(run.string[place] for place in places)
        for start in spelt_word_starts(letters):
            if reading := self._vocabulary.read(letters[start:]):
                return _tokens(places[start], run.end(), reading)
        tokens = self._run_together(letters, places)
        return tokens if any(len(token.form) > 2 for token in tokens) else []

    def _run_together(self, letters: str, places: Sequence[int]) -> list[Token]:
        """The words in `letters`, where `places` says where each letter stands in the text."""
        if reading := self._vocabulary.read(letters):
            return _tokens(places[0], places[-1] + 1, reading)
        folded = latinise(plain(letters))
        if len(folded) != len(letters) or not (folded.isascii() and folded.isalpha()):
            return []
        words = split_letters(folded, self._vocabulary.in_hashtags)
        # A name that the table lacks falls into scraps, and one of them may be a listed word. The
        # shorter the word, the likelier that is, and the more it takes to believe it.
        sound = [is_common(word) or word in self._vocabulary.in_hashtags for word in words]
        shortest = 4 if letters.istitle() or sound.count(False) > 1 else 3
        tokens = []
        for index, (word, end) in enumerate(zip(words, accumulate(map(len, words)), strict=True)):
            neighbours = sound[max(0, index - 1) : index] + sound[index + 1 : index + 2]
            reading = self._vocabulary.read(word)
            believable = all(neighbours) and len(word) >= shortest
            if reading and (believable or not self._vocabulary.is_offensive(reading)):
                tokens += _tokens(places[end - len(word)], places[end - 1] + 1, reading)
        return tokens


def _tokens(start: int, end: int, reading: str | None) -> list[Token]:
    """An abbreviation reads as several words, which share its span."""
    return [Token(start, end, form) for form in (reading or "").replace("-", " ").split()]
