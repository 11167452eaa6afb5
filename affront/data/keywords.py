"""Words and hashtags that give a label away. A corpus that was collected by keyword has many."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from affront._base.errors import AffrontError
from affront.data.dataset import ABSENT, Dataset
from affront.data.folds import assign_folds, leaf_labels
from affront.metrics.association import log_odds

_WORD = re.compile(r"[#@]?\w+")
_MOST = 50
_MIN_ROWS, _MIN_SHARE = 5, 0.005
# A frequent word is significant at any odds, and a rare one has any odds by chance.
_MIN_ODDS, _MIN_Z = 3, 3.5
# A handful of exceptions to a keyword must not outweigh the rest of the corpus.
_MAX_WEIGHT = 10


class Keyword(NamedTuple):
    """`rows` labelled rows hold the word, and the share `share` of them has the class `label`."""

    word: str
    label: int
    rows: int
    share: float


def find_keywords(texts: Iterable[str], labels: np.ndarray) -> list[Keyword]:
    """The words that give a label away, the surest first."""
    labelled = labels != ABSENT
    words, present = _presence(texts)
    present, labels = present[labelled], labels[labelled]
    rows = np.asarray(present.sum(0)).ravel()
    frequent = rows >= max(_MIN_ROWS, _MIN_SHARE * len(labels))
    found = []
    for label in np.unique(labels).tolist():
        ratios, z = log_odds(present, labels == label)
        own = present.T @ (labels == label).astype(np.float64)
        for at in np.flatnonzero(frequent & (ratios >= np.log(_MIN_ODDS)) & (z >= _MIN_Z)):
            share = float(own[at] / rows[at])
            found.append((-z[at], Keyword(words[at], label, int(rows[at]), share)))
    surest: dict[str, Keyword] = {}
    for _, keyword in sorted(found):
        surest.setdefault(keyword.word, keyword)
    return list(surest.values())[:_MOST]


def keyword_folds(train: Dataset, n_folds: int, seed: int) -> tuple[np.ndarray, list[list[str]]]:
    """A fold per row, and the keywords of each fold.

    A row goes with its surest keyword on the first task.
    """
    words = [each.word for each in find_keywords(train.texts, train.labels[train.tasks[0].name])]
    holds, n_keywords = keyword_table(train.texts, words), len(words)
    if n_keywords < n_folds:
        raise AffrontError(
            f"{train.name} has {n_keywords} keywords, too few to hold out in {n_folds} folds. "
            "Use fewer folds, or hold out rows."
        )
    surest = np.full(train.groups.max() + 1, n_keywords)
    np.minimum.at(surest, train.groups, np.where(holds.any(1), holds.argmax(1), n_keywords))
    keyword = surest[train.groups]
    groups = np.where(keyword < n_keywords, keyword, n_keywords + train.groups)
    folds = assign_folds(leaf_labels(train), groups, n_folds, seed)
    return folds, [
        [words[at] for at in np.unique(keyword[(folds == fold) & (keyword < n_keywords)])]
        for fold in range(n_folds)
    ]


def confined_words(texts: Sequence[str], inside: np.ndarray) -> list[str]:
    """The words that are frequent enough to be keywords, and occur only in the rows `inside`."""
    words, present = _presence(texts)
    within, outside = (np.asarray(present[rows].sum(0)).ravel() for rows in (inside, ~inside))
    return [words[at] for at in np.flatnonzero((within >= _MIN_ROWS) & (outside == 0))]


def neutral_weights(texts: Sequence[str], labels: np.ndarray) -> np.ndarray:
    """Weights under which rows with a keyword have the same class shares as all rows."""
    from sklearn.linear_model import LogisticRegression

    holds = keyword_table(texts, [each.word for each in find_keywords(texts, labels)])
    if not holds.size:
        return np.ones(len(labels))
    _, labels, counts = np.unique(labels, return_inverse=True, return_counts=True)
    expected = LogisticRegression().fit(holds, labels).predict_proba(holds)
    weights = counts[labels] / len(labels) / expected[np.arange(len(labels)), labels]
    weights = np.minimum(weights, _MAX_WEIGHT)
    return weights / weights.mean()


def keyword_table(texts: Sequence[str], keywords: Sequence[str]) -> np.ndarray:
    """Rows × keywords: which row holds which."""
    holds = [[word in own for word in keywords] for own in map(_words, texts)]
    return np.array(holds, dtype=bool).reshape(len(texts), len(keywords))


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def _presence(texts: Iterable[str]) -> tuple[list[str], Any]:
    from sklearn.preprocessing import MultiLabelBinarizer

    binariser = MultiLabelBinarizer(sparse_output=True)
    present = binariser.fit_transform(map(_words, texts))
    return list(binariser.classes_), present
