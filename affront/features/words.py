"""The words of a pool, for features that score each distinct word once."""

import re

import numpy as np
from scipy import sparse

from affront.features.texts import Texts

WORD = re.compile(r"[^\W\d_]+")
_NOT_WORDS = re.compile(r"@\w+|<user>|https?://\S+|\burl\b")


def word_counts(texts: Texts) -> tuple[list[str], sparse.csr_matrix]:
    """The pool's lower-case words, sorted, and these texts' counts with a column for each."""
    words, counts = texts.once("words", _count)
    return words, counts[texts.rows]


def _count(pool: Texts) -> tuple[list[str], sparse.csr_matrix]:
    found = [WORD.findall(_NOT_WORDS.sub(" ", text.lower())) for text in pool]
    words = sorted({word for text in found for word in text})
    column = {word: position for position, word in enumerate(words)}
    columns = [column[word] for text in found for word in text]
    rows = np.repeat(np.arange(len(found)), [len(text) for text in found])
    shape = (len(found), len(words))
    return words, sparse.csr_matrix((np.ones(len(columns)), (rows, columns)), shape)
