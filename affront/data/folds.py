"""One assignment of rows to folds for all members and tasks."""

from heapq import heapreplace

import numpy as np

from affront._base.errors import AffrontError, option
from affront.data.dataset import ABSENT, Dataset
from affront.data.declaration import example_of

_DEV_SHARE = 0.1
# Rounding up for small classes may take the share this far.
_LARGEST_DEV_SHARE = 0.11
_MIN_DEV_ROWS = 5


def leaf_labels(dataset: Dataset) -> np.ndarray:
    """A number per row for its labels on all tasks together, such as OFF-TIN-GRP."""
    labels = np.column_stack([dataset.labels[task.name] for task in dataset.tasks])
    return np.unique(labels, axis=0, return_inverse=True)[1].ravel()


def rarest_classes(dataset: Dataset) -> np.ndarray:
    """A number per row for the rarest of its classes on any task.

    In a hierarchy this equals `leaf_labels`. It merges the hundreds of leaves of independent tasks.
    """
    labels = np.column_stack([dataset.labels[task.name] for task in dataset.tasks])
    leaves, of_rows = np.unique(labels, axis=0, return_inverse=True)
    sizes = [
        np.bincount(y - ABSENT)[own - ABSENT] for y, own in zip(labels.T, leaves.T, strict=True)
    ]
    task = np.where(leaves.T == ABSENT, np.inf, sizes).argmin(0)
    rarest = np.column_stack([task, leaves[np.arange(len(leaves)), task]])
    _, first_leaf, merged = np.unique(rarest, axis=0, return_index=True, return_inverse=True)
    return first_leaf[merged.ravel()][of_rows.ravel()]


def assign_folds(labels: np.ndarray, groups: np.ndarray, n_folds: int, seed: int) -> np.ndarray:
    """A fold per row, stratified on `labels`, with each group whole in one fold."""
    groups, strata, sizes = _stratify_groups(labels, groups)
    fold_of_group = np.empty(len(sizes), dtype=np.intp)
    totals = [0] * n_folds
    for members in _shuffled_strata(strata, seed):
        # The next group goes to the fold with fewest rows of its stratum, and then of all.
        queue = sorted((0, total, fold) for fold, total in enumerate(totals))
        # Large groups first, so that the small ones can even the folds out.
        in_order = members[np.argsort(-sizes[members], kind="stable")]
        for group, size in zip(in_order.tolist(), sizes[in_order].tolist(), strict=True):
            count, _, fold = queue[0]
            fold_of_group[group] = fold
            totals[fold] += size
            heapreplace(queue, (count + size, totals[fold], fold))
    return fold_of_group[groups]


def set_aside(labels: np.ndarray, groups: np.ndarray, seed: int) -> np.ndarray:
    """A mask of about a tenth of the rows, in whole groups, that leaves no class without rows."""
    groups, strata, _ = _stratify_groups(labels, groups)
    by_stratum = _shuffled_strata(strata, seed)
    sizes = np.array([len(members) for members in by_stratum])
    counts = np.minimum(np.maximum(1, np.round(_DEV_SHARE * sizes)), sizes - 1).astype(int)
    # One row from each of many small classes is more than a tenth, so some of them give none.
    excess = counts.sum() - int(np.ceil(_LARGEST_DEV_SHARE * sizes.sum()))
    counts[np.argsort(_DEV_SHARE * sizes - counts, kind="stable")[: max(excess, 0)]] -= 1
    chosen = [members[:count] for members, count in zip(by_stratum, counts, strict=True)]
    return np.isin(groups, np.concatenate(chosen))


def draw_stratified(labels: np.ndarray, size: int, seed: int) -> np.ndarray:
    """Sorted positions of `size` rows in the classes' shares. A larger draw holds a smaller one."""
    turns = np.empty(len(labels))
    for members in _shuffled_strata(labels, seed):
        turns[members] = np.arange(len(members)) / len(members)
    return np.sort(np.argsort(turns, kind="stable")[:size])


def check_class_sizes(dataset: Dataset, n_folds: int) -> None:
    """Refuse data in which some fold would have to do without a class."""
    other_tasks = f" Or pick other tasks with {option('--task', argument='tasks')}."
    other_tasks *= len(dataset.tasks) > 1
    unit = "text" if dataset.together is None else "group"
    for task in dataset.tasks:
        labels = dataset.labels[task.name]
        if len(task.classes) < 2 or (labels == ABSENT).all():
            raise AffrontError(
                f"Task {task.name!r} of {dataset.name} needs labelled rows of two classes or more. "
                f"Add some.{other_tasks}"
            )
        for label, name in enumerate(task.classes):
            size = len(np.unique(dataset.groups[labels == label]))
            if size < n_folds:
                fewer_folds = f"set {option('--folds')} to {size}, " if size >= 2 else ""
                raise AffrontError(
                    f"Class {name!r} of task {task.name!r} has {size} distinct "
                    f"{unit}{'s' * (size != 1)}, too few for {n_folds} folds. "
                    f"Add rows, {fewer_folds}or merge the class into another.{other_tasks}"
                )


def development_rows(dataset: Dataset) -> np.ndarray:
    if dataset.dev is None or dataset.dev.all():
        lacking = "development" if dataset.dev is None else "training"
        raise AffrontError(
            f"Holding out dev needs an official split, and {dataset.name} has no {lacking} rows. "
            f"Name their file with {option('--dev')}, or their column with "
            f"{option('--split-column')}.{example_of('data')}"
        )
    return dataset.dev


def check_development_set(dataset: Dataset) -> None:
    """Members need every class among the training rows, and the combiner enough others."""
    is_dev = development_rows(dataset)
    for task in dataset.tasks:
        labels = dataset.labels[task.name]
        if lost := [name for n, name in enumerate(task.classes) if n not in labels[~is_dev]]:
            raise AffrontError(
                f"Class {lost[0]!r} of task {task.name!r} has no training row. Add some, or merge "
                f"the class into another.{example_of('map')}"
            )
        held = is_dev & (labels != ABSENT)
        if len(set(dataset.groups[held])) < _MIN_DEV_ROWS or len(set(labels[held])) < 2:
            raise AffrontError(
                f"To fit its combiner, task {task.name!r} needs {_MIN_DEV_ROWS} distinct "
                "development rows, of two classes or more. Add some, or hold out rows."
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
