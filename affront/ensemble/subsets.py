"""The soft vote of every subset of members. A subset is a number: bit `i` stands for member `i`."""

from math import comb

import numpy as np

from affront.metrics.scores import confusion_f1

MAX_MEMBERS = 12


def subset_confusions(votes: np.ndarray, gold: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Subsets × folds × gold × predicted counts. The empty subset answers the commonest class."""
    _, n_members, n_classes = votes.shape
    shape = (folds.max() + 1, n_classes, n_classes)
    places = (folds * n_classes + gold) * n_classes
    by_member = np.ascontiguousarray(votes.transpose(1, 0, 2))
    confusions = np.empty((2**n_members, *shape), dtype=np.int32)

    def count(subset: int, predicted: np.ndarray) -> None:
        confusions[subset] = np.bincount(places + predicted, minlength=np.prod(shape)).reshape(
            shape
        )

    def extend(subset: int, total: np.ndarray) -> None:
        for member in range(subset.bit_length(), n_members):
            larger = total + by_member[member]
            count(subset | 1 << member, larger.argmax(1))
            extend(subset | 1 << member, larger)

    count(0, np.full(len(gold), np.bincount(gold).argmax()))
    extend(0, np.zeros_like(by_member[0]))
    return confusions


def membership(n_members: int) -> np.ndarray:
    """Subsets × members: who is in which."""
    return (np.arange(2**n_members)[:, None] >> np.arange(n_members) & 1).astype(bool)


def shapley_values(worth: np.ndarray) -> np.ndarray:
    """Each member's gain, averaged over all orders of joining. `worth` has a row per subset."""
    n_members = len(worth).bit_length() - 1
    inside = membership(n_members)
    weights = np.array([1 / (n_members * comb(n_members - 1, size)) for size in range(n_members)])
    values = []
    for member in range(n_members):
        without = np.flatnonzero(~inside[:, member])
        gains = worth[without | 1 << member] - worth[without]
        values.append(weights[inside[without].sum(1)] @ gains)
    return np.array(values)


def choose_subset(
    confusions: np.ndarray, candidates: np.ndarray, label: int | None = None
) -> tuple[int, np.ndarray]:
    """The candidate that is best on all rows, and for each fold the best on the other folds.

    Only the latter can be scored honestly. `confusions` need not be those of subsets. The best
    has the highest macro-F1, or the highest F1 of the class `label`.
    """
    by_fold = confusions[candidates]
    total = by_fold.sum(1)
    chosen = confusion_f1(total[:, None] - by_fold, label).argmax(0)
    return int(candidates[confusion_f1(total, label).argmax()]), candidates[chosen]
