"""How labels are usually written, so that two files of them can be paired."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from affront.data.dataset import Task
from affront.data.tasks import class_numbers, fits, harmless_class, label_key
from affront.labels.known import HATEVAL_TASKS, KNOWN_TASKS

# HatEval's three columns all hold 0 and 1, and the one column of its subtask A is the first.
LONE_BINARY_TASK = HATEVAL_TASKS[0].name
# Labels that only say whether a row has something, and leave it to the column's name to say what.
_FLAGS = [Task("", pair) for pair in (("0", "1"), ("false", "true"), ("no", "yes"))]
_HARMLESS = re.compile(
    r"(not?|non)[\W_].*|non\w+|neutral|normal|none|civil|clean|safe", re.IGNORECASE
)
# Names that data sets give to one and the same class.
_SYNONYMS = (
    {"off", "offensive", "offense", "offence", "toxic", "abusive", "abuse", "rude", "insult"},
    {"hate", "hateful", "hate speech", "hate_speech", "hatespeech"},
)


def sounds_harmless(name: str) -> bool:
    return bool(_HARMLESS.fullmatch(name.strip()))


def likely_harmless(task: Task) -> int | None:
    """`harmless_class`, or else the only one whose name sounds so, such as `neutral`."""
    found = [label for label, name in enumerate(task.classes) if sounds_harmless(name)]
    if (harmless := harmless_class(task)) is None and len(found) == 1:
        return found[0]
    return harmless


def in_one_spelling(
    gold: list[str],
    predicted: list[str],
    listed: Sequence[str],
    declared: Task | None = None,
    is_asked: bool = False,
) -> tuple[list[str], list[str]]:
    """Write two columns in the same two classes, if each has a harmless one and they mean the same.

    They do where one has flags such as 0 and 1, where the other classes are synonyms, or where the
    pair `is_asked` for. `listed` are the classes that the predictions' header lists.
    Declared ones are never rewritten.
    """
    ours = declared or Task("", _classes_of(gold))
    theirs = Task("", tuple(listed or _classes_of(predicted)))
    if _has_flags(ours) and not (declared or _has_flags(theirs)):
        return _respelled(gold, ours, theirs, harmless_class), predicted
    if _has_flags(ours) or _has_flags(theirs):
        return gold, _respelled(predicted, theirs, ours, harmless_class)
    one, other = (class_numbers(task).keys() for task in (ours, theirs))
    are_synonyms = any(one & names and other & names for names in _SYNONYMS)
    if are_synonyms or (is_asked and one.isdisjoint(other)):
        return gold, _respelled(predicted, theirs, ours, likely_harmless)
    return gold, predicted


def _has_flags(task: Task) -> bool:
    return any(fits(task.classes, flags) for flags in _FLAGS)


def _respelled(
    labels: list[str], task: Task, other: Task, find: Callable[[Task], int | None]
) -> list[str]:
    pairs = []
    for each in (task, other):
        if len(each.classes) != 2 or (harmless := find(each)) is None:
            return labels
        pairs.append((each.classes[harmless], each.classes[1 - harmless]))
    spellings = dict(zip(map(label_key, pairs[0]), pairs[1], strict=True))
    by_label = {label: spellings.get(label_key(label), label) for label in set(labels)}
    return [by_label[label] for label in labels]


def _classes_of(labels: Sequence[str]) -> tuple[str, ...]:
    """Those of the known task that has all these labels, or else the labels themselves."""
    known = (task.classes for task in KNOWN_TASKS.values() if fits(labels, task))
    return next(known, tuple(sorted(set(labels) - {""})))


def task_of(name: str, gold: Sequence[str]) -> Task:
    """The task of a column of gold labels. One called `label` takes a known task's name."""
    task = next((task for task in KNOWN_TASKS.values() if fits(gold, task)), None)
    if task is None:
        return Task(name, tuple(sorted(set(gold) - {""})))
    if name in KNOWN_TASKS and KNOWN_TASKS[name].classes == task.classes:
        return KNOWN_TASKS[name]
    is_nameless = name == "label" and not task.classes[0].isdecimal()
    return task if is_nameless else replace(task, name=name, parent=None)
