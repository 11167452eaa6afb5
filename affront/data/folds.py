"""One assignment of rows to folds for all members and tasks."""

import numpy as np

from affront._base.errors import AffrontError
from affront.data.dataset import ABSENT, Dataset

_DEV_SHARE = 0.1


def leaf_labels(dataset: Dataset) -> np.ndarray:
    """A number per row for its labels on all tasks together, such as OFF-TIN-GRP."""
    labels = np.column_stack([dataset.labels[task.name] for task in dataset.tasks])
    return np.unique(labels, axis=0, return_inverse=True)[1].ravel()


def assign_folds(labels: np.ndarray, groups: np.ndarray, n_folds: int, seed: int) -> np.ndarray:
    """A fold per row, stratified on `labels`, with each group whole in one fold."""
    groups, strata, sizes = _stratify_groups(labels, groups)
    fold_of_group = np.empty(len(sizes), dtype=np.intp)
    totals = [0] * n_folds
    for members in _shuffled_strata(strata, seed):
        counts = [0] * n_folds
        # Large groups first, so that the small ones can even the folds out.
        for group in members[np.argsort(-sizes[members], kind="stable")]:
            fold = min(range(n_folds), key=lambda fold: (counts[fold], totals[fold]))
            fold_of_group[group] = fold
            counts[fold] += sizes[group]
            totals[fold] += sizes[group]
    return fold_of_group[groups]


def set_aside(labels: np.ndarray, groups: np.ndarray, seed: int) -> np.ndarray:
    """A mask of about a tenth of the rows, in whole groups, that leaves no class without rows."""
    groups, strata, _ = _stratify_groups(labels, groups)
    chosen = [
        members[: min(max(1, round(_DEV_SHARE * len(members))), len(members) - 1)]
        for members in _shuffled_strata(strata, seed)
    ]
    return np.isin(groups, np.concatenate(chosen))


def draw_stratified(labels: np.ndarray, size: int, seed: int) -> np.ndarray:
    """Sorted positions of `size` rows in the classes' shares. A larger draw holds a smaller one."""
    turns = np.empty(len(labels))
    for members in _shuffled_strata(labels, seed):
        turns[members] = np.arange(len(members)) / len(members)
    return np.sort(np.argsort(turns, kind="stable")[:size])


def check_class_sizes(dataset: Dataset, n_folds: int) -> None:
    """Refuse data in which some fold would have to do without a class."""
    for task in dataset.tasks:
        labels = dataset.labels[task.name]
        if len(task.classes) < 2 or (labels == ABSENT).all():
            raise AffrontError(
                f"Task {task.name!r} of {dataset.name} needs labelled rows of two classes or more. "
                "Add some, or pick other tasks with --task."
            )
        for label, name in enumerate(task.classes):
            size = len(np.unique(dataset.groups[labels == label]))
            if size < n_folds:
                fewer_folds = f"use --folds {size}, " if size >= 2 else ""
                raise AffrontError(
                    f"Class {name!r} of task {task.name!r} has {size} distinct "
                    f"text{'s' * (size != 1)}, too few for {n_folds} folds. "
                    f"Add rows, {fewer_folds}merge the class into another, "
                    "or pick other tasks with --task."
                )


def _stratify_groups(
    labels: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Groups numbered from 0, with the stratum and size of each. A group's rarest label counts."""
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    rarity = np.argsort(np.argsort(np.bincount(labels), kind="stable"))
    strata = np.full(len(sizes), len(rarity))
    np.minimum.at(strata, groups, rarity[labels])
    return groups, strata, sizes


def _shuffled_strata(strata: np.ndarray, seed: int) -> list[np.ndarray]:
    random = np.random.default_rng(seed)
    return [random.permutation(np.flatnonzero(strata == stratum)) for stratum in np.unique(strata)]
