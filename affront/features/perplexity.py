"""NLPR's two character language models: does a word look more offensive than clean?"""

import re
from collections.abc import Iterable

import numpy as np
from anyascii import anyascii

from affront._base.state import State
from affront.features.base import NamedFeatures
from affront.features.texts import Texts
from affront.features.words import WORD, word_counts
from affront.lexicons.lexicon import Lexicon

# The letters a to z, and a boundary symbol written as the character before "a".
_SYMBOLS = 27
_BOUNDARY = "`"
_NOT_A_LETTER = re.compile("[^a-z]+")
# How many observations the shorter context counts for, when smoothing the longer one.
_SMOOTHING = 5.0


class PerplexityGap(NamedFeatures):
    """Per word, log perplexity under the clean model less that under the offensive one.

    The offensive model learns from the blacklist, and the clean one from the other words of the
    fold's training texts. Both are trigram models over letters, transliterated to ASCII.
    """

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon

    @property
    def names(self) -> list[str]:
        return ["perplexity gap: mean", "perplexity gap: highest", "perplexity gap: lowest"]

    def prepare(self, texts: Texts) -> None:
        _pool_trigrams(texts)
        self._blacklisted(texts)

    def fit(self, texts: Texts, labels: np.ndarray) -> None:
        _, counts = word_counts(texts)
        clean = (counts.getnnz(axis=0) > 0) & ~self._blacklisted(texts)
        trigrams, owners = _pool_trigrams(texts)
        terms = {entry.term for entry in self.lexicon.entries if WORD.fullmatch(entry.term)}
        offensive = _log_probabilities(_trigrams(terms)[0])
        self.gaps_ = (offensive - _log_probabilities(trigrams[clean[owners]])).astype(np.float32)

    def transform(self, texts: Texts) -> np.ndarray:
        _, counts = word_counts(texts)
        trigrams, owners = _pool_trigrams(texts)
        gap = np.bincount(owners, self.gaps_[trigrams]) / np.bincount(owners)
        pooled = np.zeros((len(texts), 3))
        worded = np.flatnonzero(counts.getnnz(axis=1))
        if len(worded):
            counts = counts[worded]
            gaps, starts = gap[counts.indices], counts.indptr[:-1]
            pooled[worded, 0] = counts @ gap / np.add.reduceat(counts.data, starts)
            pooled[worded, 1] = np.maximum.reduceat(gaps, starts)
            pooled[worded, 2] = np.minimum.reduceat(gaps, starts)
        return pooled

    def get_state(self) -> State:
        return {"gaps": self.gaps_}

    def set_state(self, state: State) -> None:
        self.gaps_ = state["gaps"]

    def _blacklisted(self, texts: Texts) -> np.ndarray:
        def find(pool: Texts) -> np.ndarray:
            return np.array([bool(self.lexicon.find(w)) for w in word_counts(pool)[0]], dtype=bool)

        return texts.once(("blacklisted words", self.lexicon), find)


def _pool_trigrams(texts: Texts) -> tuple[np.ndarray, np.ndarray]:
    return texts.once("trigrams", lambda pool: _trigrams(word_counts(pool)[0]))


def _trigrams(words: Iterable[str]) -> tuple[np.ndarray, np.ndarray]:
    """The number of each trigram in the words, and the position of the word it is from."""
    spelled = [_NOT_A_LETTER.sub("", anyascii(word).lower()) for word in words]
    padded = "".join(2 * _BOUNDARY + word + _BOUNDARY for word in spelled)
    symbols = np.frombuffer(padded.encode(), dtype=np.uint8).astype(np.intp) - ord(_BOUNDARY)
    owners = np.repeat(np.arange(len(spelled)), [len(word) + 3 for word in spelled])
    trigrams = (symbols[:-2] * _SYMBOLS + symbols[1:-1]) * _SYMBOLS + symbols[2:]
    within_a_word = owners[:-2] == owners[2:]
    return trigrams[within_a_word], owners[2:][within_a_word]


def _log_probabilities(trigrams: np.ndarray) -> np.ndarray:
    """log P(letter | the two before it), for every trigram."""
    counts = np.bincount(trigrams, minlength=_SYMBOLS**3).reshape(_SYMBOLS, _SYMBOLS, _SYMBOLS)
    estimate = np.full(_SYMBOLS, 1 / _SYMBOLS)
    for seen in (counts.sum((0, 1)), counts.sum(0), counts):
        estimate = (seen + _SMOOTHING * estimate) / (seen.sum(-1, keepdims=True) + _SMOOTHING)
    return np.log(estimate).ravel()
