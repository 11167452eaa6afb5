"""Between a token head and the words of the original text: its targets, and its answers."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np

from affront.encoders.tokenising import token_places
from affront.features.normalised import Normaliser
from affront.features.texts import Texts
from affront.lexicons.lexicon import Lexicon
from affront.text.passages import passages
from affront.text.rewritten import Span
from affront.text.words import LINK, PICTOGRAPH, USER_NAME, WORD

# For each word, by its place in the text, the probability that it offends.
WordScores = dict[Span, float]

_WORD = re.compile(rf"{LINK}|{USER_NAME}|(?P<word>{WORD}|{PICTOGRAPH})")


@runtime_checkable
class MarksWords(Protocol):
    """A member that may have a token head."""

    @property
    def has_token_head(self) -> bool: ...

    def word_scores(self, texts: Sequence[str]) -> list[WordScores]: ...


@dataclass(frozen=True)
class TokenReader:
    """How a member turns a text into tokens."""

    normaliser: Normaliser
    tokenizer: Any
    limit: int

    def targets(self, texts: Sequence[str], spans: Sequence[Sequence[Span]]) -> list[np.ndarray]:
        """For each token, 1 if it is within a span, 0 if not, and NaN if it is not of the text."""
        found = []
        for places, own in zip(self._places(texts), spans, strict=True):
            is_within = _overlaps(places, own).any(1)
            found.append(np.where(places[:, 0] < places[:, 1], is_within, np.nan))
        return found

    def word_scores(
        self, texts: Sequence[str], most: int | None, of_tokens: Callable[[Texts], list[np.ndarray]]
    ) -> list[WordScores]:
        """Each word's mean over its tokens. Texts are read `most` characters at a time."""
        cuts = [
            (row, start, text[start:end])
            for row, text in enumerate(texts)
            for start, end in passages(text, most or len(text))
        ]
        parts = [part for *_, part in cuts]
        found: list[WordScores] = [{} for _ in texts]
        by_part = zip(cuts, self._places(parts), of_tokens(Texts(parts)), strict=True)
        for (row, offset, part), places, scores in by_part:
            words = _words(part, self.normaliser.lexicon)
            for (start, end), own in zip(words, _overlaps(places, words).T, strict=True):
                if own.any():
                    found[row][offset + start, offset + end] = float(scores[own].mean())
        return found

    def _places(self, texts: Sequence[str]) -> list[np.ndarray]:
        """A tokens × 2 array for each text, with the place where each token starts and ends."""
        traced = [self.normaliser.traced(text) for text in texts]
        by_text = token_places(self.tokenizer, [own.text for own in traced], self.limit)
        return [
            np.array([own.origin(*place) for place in places])
            for own, places in zip(traced, by_text, strict=True)
        ]


def _overlaps(places: np.ndarray, spans: Sequence[Span]) -> np.ndarray:
    """Tokens × spans."""
    starts, ends = np.array(spans, int).reshape(-1, 2).T
    return (places[:, :1] < ends) & (places[:, 1:] > starts)


def _words(text: str, lexicon: Lexicon) -> list[Span]:
    """The spans of the words. The blacklist tells that "c.l.o.w.n" is one and "youclown" two."""
    found, position = [], 0
    for start, end in [*dict.fromkeys(t[:2] for t in lexicon.readings(text)), (len(text),) * 2]:
        found += [own.span() for own in _WORD.finditer(text, position, start) if own["word"]]
        found.append((start, end))
        position = end
    return found[:-1]
