"""Word and character n-grams, counted once per pool and weighted per fold."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize

from affront._base.state import State
from affront.data.dataset import ABSENT
from affront.features.base import Featurizer
from affront.features.normalised import Normaliser
from affront.features.texts import Texts

# Words, with the marks that users mask them with; any other symbol is a token of its own.
TOKEN = re.compile(r"<user>|[@#]?\w+(?:['*]+\w+)*|[^\w\s]")

# An n-gram is known by its 31-bit MurmurHash3, so that a vocabulary is one sorted array.
_HASHES = 2**31 - 1


@dataclass(frozen=True)
class NgramCounts:
    """How often each n-gram of `low` to `high` units occurs in each text of a pool."""

    normaliser: Normaliser
    unit: Literal["word", "char", "char_wb"]
    low: int
    high: int

    def __call__(self, texts: Texts) -> tuple[np.ndarray, sparse.csr_matrix]:
        """The pool's sorted hashes, and these texts' counts with a column for each."""
        hashes, counts = texts.once(self, self._count)
        return hashes, counts[texts.rows]

    def _count(self, pool: Texts) -> tuple[np.ndarray, sparse.csr_matrix]:
        vectorizer = HashingVectorizer(
            analyzer=self.unit,
            ngram_range=(self.low, self.high),
            token_pattern=TOKEN.pattern,
            n_features=_HASHES,
            alternate_sign=False,
            norm=None,
            dtype=np.float32,
        )
        strings = self.normaliser(pool)
        if self.unit != "char_wb":
            return _narrowed(vectorizer.transform(strings))
        # These n-grams stay within words, so each distinct word is cut up once.
        split = [string.split() for string in strings]
        words = Texts(word for text in split for word in text)
        # The empty string is for a pool without words, which the vectorizer would refuse.
        hashes, per_word = _narrowed(vectorizer.transform([*words.pool, ""]))
        occurrences = sparse.csr_matrix(
            (np.ones(len(words), np.float32), words.rows, np.cumsum([0, *map(len, split)])),
            (len(strings), per_word.shape[0]),
        )
        return hashes, (occurrences @ per_word).sorted_indices()


def _narrowed(wide: sparse.csr_matrix) -> tuple[np.ndarray, sparse.csr_matrix]:
    """The hashes that occur, and the matrix with only their columns."""
    hashes, columns = np.unique(wide.indices, return_inverse=True)
    shape = (wide.shape[0], len(hashes))
    return hashes, sparse.csr_matrix((wide.data, columns, wide.indptr), shape)


class Ngrams(Featurizer):
    """Unit-length sublinear TF-IDF, or plain counts, of the n-grams in `min_texts` texts or more.

    It learns from the labelled rows alone, so the rest of the pool leaves no trace.
    """

    def __init__(self, counts: NgramCounts, min_texts: int, tfidf: bool = True) -> None:
        self.counts = counts
        self.min_texts = min_texts
        self.tfidf = tfidf

    def prepare(self, texts: Texts) -> None:
        self.counts(texts)

    def fit(self, texts: Texts, labels: np.ndarray) -> None:
        hashes, counts = self.counts(texts.take(np.flatnonzero(labels != ABSENT)))
        frequency = np.bincount(counts.indices, minlength=len(hashes))
        kept = frequency >= self.min_texts
        # Classifiers need a column even when no n-gram recurs; no hash is this large.
        self.vocabulary_ = np.append(hashes[kept], _HASHES).astype(np.int32)
        frequency = np.append(frequency[kept], 0)
        self.idf_ = (np.log((1 + counts.shape[0]) / (1 + frequency)) + 1).astype(np.float32)

    def transform(self, texts: Texts) -> sparse.csr_matrix:
        hashes, counts = self.counts(texts)
        places = np.searchsorted(self.vocabulary_, hashes)
        known = np.flatnonzero(self.vocabulary_[places] == hashes)
        counts = counts[:, known]
        shape = (len(texts), len(self.vocabulary_))
        matrix = sparse.csr_matrix(
            (counts.data, places[known][counts.indices], counts.indptr), shape
        )
        if not self.tfidf:
            return matrix
        matrix.data = (1 + np.log(matrix.data)) * self.idf_[matrix.indices]
        return normalize(matrix, copy=False)

    def get_state(self) -> State:
        return {"vocabulary": self.vocabulary_, "idf": self.idf_}

    def set_state(self, state: State) -> None:
        self.vocabulary_, self.idf_ = state["vocabulary"], state["idf"]
