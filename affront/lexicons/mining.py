"""Terms mined from labelled rows: those that mark a class, be it offensive or harmless."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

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
    in_all = present.T @ np.ones(len(labels))
    mined = []
    for label in range(n_classes):
        own = labels == label
        in_own = present.T @ own
        in_others = in_all - in_own
        # The 2 × 2 table of word by class, with Haldane's half added to each cell.
        table = 0.5 + np.array([in_own, own.sum() - in_own, in_others, (~own).sum() - in_others])
        log_odds = np.log(table[0] * table[3] / (table[1] * table[2]))
        z = log_odds / np.sqrt((1 / table).sum(0))
        marks = np.flatnonzero((z >= _MIN_Z) & (in_own >= _MIN_TEXTS))
        mined.append([words[mark] for mark in marks[np.argsort(-z[marks], kind="stable")]])
    return mined
