"""How labels are usually written, so that two files of them can be paired."""

from collections.abc import Sequence
from dataclasses import replace

from affront.data.dataset import Task
from affront.data.tasks import fits, harmless_class, label_key
from affront.labels.known import HATEVAL_TASKS, KNOWN_TASKS

# HatEval's three columns all hold 0 and 1, and the one column of its subtask A is the first.
LONE_BINARY_TASK = HATEVAL_TASKS[0].name
# Labels that only say whether a row has something, and leave it to the column's name to say what.
_FLAGS = [Task("", pair) for pair in (("0", "1"), ("false", "true"), ("no", "yes"))]


def in_one_spelling(
    gold: list[str], predicted: list[str], listed: Sequence[str], declared: Task | None = None
) -> tuple[list[str], list[str]]:
    """Where one side has flags such as 0 and 1, write both as two classes, the harmless one for 0.

    `listed` are the classes that the predictions' header lists. Declared ones are never rewritten.
    """
    ours = declared or Task("", _classes_of(gold))
    theirs = Task("", tuple(listed or _classes_of(predicted)))
    if _has_flags(ours) and not (declared or _has_flags(theirs)):
        return _respelled(gold, ours, theirs), predicted
    if _has_flags(ours) or _has_flags(theirs):
        return gold, _respelled(predicted, theirs, ours)
    return gold, predicted


def _has_flags(task: Task) -> bool:
    return any(fits(task.classes, flags) for flags in _FLAGS)


def _respelled(labels: list[str], task: Task, other: Task) -> list[str]:
    pairs = []
    for each in (task, other):
        if len(each.classes) != 2 or (harmless := harmless_class(each)) is None:
            return labels
        pairs.append((each.classes[harmless], each.classes[1 - harmless]))
    spellings = dict(zip(map(label_key, pairs[0]), pairs[1], strict=True))
    by_label = {label: spellings.get(label_key(label), label) for label in set(labels)}
    return [by_label[label] for label in labels]


def _classes_of(labels: Sequence[str]) -> tuple[str, ...]:
    """Those of the known task that has all these labels, or else the labels themselves."""
    known = (task.classes for task in KNOWN_TASKS.values() if fits(labels, task))
    return next(known, tuple(sorted(set(labels) - {""})))


def known_task(name: str, gold: Sequence[str]) -> Task | None:
    """The known task that has these classes. A column called `label` takes that task's name."""
    task = next((task for task in KNOWN_TASKS.values() if fits(gold, task)), None)
    if task and name in KNOWN_TASKS and KNOWN_TASKS[name].classes == task.classes:
        return KNOWN_TASKS[name]
    is_nameless = task and name == "label" and not task.classes[0].isdecimal()
    return task if task is None or is_nameless else replace(task, name=name, parent=None)
