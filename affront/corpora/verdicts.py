"""What the verdict of NLPR's automatic labellers means for OLID's three tasks."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from affront._base.errors import AffrontError
from affront.data.dataset import ABSENT, Dataset, Task
from affront.labels.known import OLID_TASKS

# The kinds of target, the commonest first, with their classes.
TARGETS = {"individual": "IND", "group": "GRP", "other": "OTH"}


class Verdict(NamedTuple):
    is_offensive: bool
    is_aimed: bool
    target: str


def labelled_by(
    judge: Callable[[str], Verdict], dataset: Dataset, tasks: tuple[Task, ...]
) -> Dataset:
    """The rows with labels for those of `tasks` that are OLID's, and `ABSENT` for the others.

    A label that a row already has is kept, and decides which of the lower levels apply.
    """
    if not any(map(_is_olid, tasks)):
        raise AffrontError(
            "Automatic labels exist only for OLID's tasks a, b and c, and this run has "
            f"{', '.join(task.name for task in tasks) or 'none'}. Use labelled rows instead."
        )
    known = [task for task in dataset.tasks if _is_olid(task)]
    labels = {task.name: np.full(len(dataset), ABSENT) for task in tasks}
    labelled = list(filter(_is_olid, tasks))
    for row, text in enumerate(dataset.texts):
        given = {
            task.name: task.classes[label]
            for task in known
            if (label := dataset.labels[task.name][row]) != ABSENT
        }
        names = _classes(judge(text), given)
        for task in labelled:
            if task.name in names:
                labels[task.name][row] = task.classes.index(names[task.name])
    return Dataset(dataset.name, dataset.ids, dataset.texts, tasks, labels)


def _is_olid(task: Task) -> bool:
    return any((olid.name, {*olid.classes}) == (task.name, {*task.classes}) for olid in OLID_TASKS)


def _classes(verdict: Verdict, given: dict[str, str]) -> dict[str, str]:
    if given.get("a", "OFF" if verdict.is_offensive else "NOT") == "NOT":
        return {"a": "NOT"}
    if given.get("b", "TIN" if verdict.is_aimed else "UNT") == "UNT":
        return {"a": "OFF", "b": "UNT"}
    return {"a": "OFF", "b": "TIN", "c": given.get("c", TARGETS[verdict.target])}
