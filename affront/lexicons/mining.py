"""Terms mined from labelled rows: those that mark a class, be it offensive or harmless."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from affront.metrics.association import log_odds

_MIN_TEXTS = 5
# Standard errors by which a word's log odds must favour a class.
_MIN_Z = 2.5


def mine_terms(
    words: Sequence[str], counts: sparse.csr_matrix, labels: np.ndarray, n_classes: int
) -> list[list[str]]:
    """For each class, the words that mark it, surest first. `counts` is rows × words.

    For OLID's task a, the list for OFF extends the blacklist, and that for NOT is the
    "white-list" that NLPR proposed.
    """
    present = (counts > 0).astype(np.float64)
    mined = []
    for label in range(n_classes):
        in_class = labels == label
        _, z = log_odds(present, in_class)
        marks = np.flatnonzero((z >= _MIN_Z) & (present.T @ in_class >= _MIN_TEXTS))
        mined.append([words[mark] for mark in marks[np.argsort(-z[marks], kind="stable")]])
    return mined
