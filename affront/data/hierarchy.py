"""How one task's labels bind another's, through `parent` and `refines`."""

from collections.abc import Mapping, Sequence

import numpy as np

from affront.data.dataset import ABSENT, Task

# Each row's class, by task name.
Labels = Mapping[str, np.ndarray]


def _named(tasks: Sequence[Task], name: str) -> Task | None:
    return next((task for task in tasks if task.name == name), None)


def coarser(task: Task, tasks: Sequence[Task]) -> Task | None:
    """The task that it refines, if that is among `tasks`."""
    return _named(tasks, task.refines[0]) if task.refines else None


def with_coarser(chosen: Sequence[Task], tasks: Sequence[Task]) -> list[Task]:
    """The chosen tasks and all that they refine, in the order of `tasks`."""
    needed = set(chosen)
    for task in reversed(tasks):
        if task in needed and (coarse := coarser(task, tasks)):
            needed.add(coarse)
    return [task for task in tasks if task in needed]


def coarse_classes(task: Task, coarse: Task) -> np.ndarray:
    """For each class of `task`, the class of `coarse` within which it lies."""
    assert task.refines
    return np.array([coarse.classes.index(name) for name in task.refines[1]])


def allowed_classes(task: Task, tasks: Sequence[Task], labels: Labels) -> np.ndarray | None:
    """Rows × classes: those within the coarser task's label. None if nothing restricts them."""
    coarse = coarser(task, tasks)
    if coarse is None or coarse.name not in labels:
        return None
    allowed = labels[coarse.name][:, None] == coarse_classes(task, coarse)
    return allowed | ~allowed.any(1, keepdims=True)


def applies(task: Task, tasks: Sequence[Task], labels: Labels) -> np.ndarray:
    """A mask of the rows that the labels of the task's ancestors leave to it."""
    rows = np.ones(len(next(iter(labels.values()))), dtype=bool)
    if task.parent and task.parent[0] in labels and (parent := _named(tasks, task.parent[0])):
        rows &= labels[parent.name] == parent.classes.index(task.parent[1])
        rows &= applies(parent, tasks, labels)
    if coarse := coarser(task, tasks):
        rows &= applies(coarse, tasks, labels)
    return rows


def applicable(tasks: Sequence[Task], labels: Labels) -> dict[str, np.ndarray]:
    """The labels, with `ABSENT` where those of a task's ancestors rule it out."""
    return {t.name: np.where(applies(t, tasks, labels), labels[t.name], ABSENT) for t in tasks}


def families(tasks: Sequence[Task]) -> list[list[Task]]:
    """Each task that depends on none of the others, followed by all that depend on it."""
    found: list[list[Task]] = []
    for task in tasks:
        above = {link[0] for link in (task.parent, task.refines) if link}
        if family := next(
            (members for members in found if above & {t.name for t in members}), None
        ):
            family.append(task)
        else:
            found.append([task])
    return found


def all_right(tasks: Sequence[Task], gold: Labels, predicted: Labels) -> np.ndarray:
    """A mask of the rows in which every gold label was predicted, for the exact match."""
    right = [(gold[t.name] == ABSENT) | (gold[t.name] == predicted[t.name]) for t in tasks]
    return np.all(right, axis=0)
