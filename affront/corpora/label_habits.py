"""How the known competitions write their labels, so that two files of them can be paired."""

from collections.abc import Sequence
from dataclasses import replace

from affront.corpora.known import HATEVAL_TASKS, KNOWN_TASKS, OLID_TASKS
from affront.data.dataset import Task
from affront.data.tasks import fits

# TweetEval writes the classes of OLID's first task as their positions.
_NUMBERED = {str(place): name for place, name in enumerate(OLID_TASKS[0].classes)}
SAME_CLASSES = {*_NUMBERED, *map(str.casefold, _NUMBERED.values())}
# HatEval's three columns all hold 0 and 1, and a lone column of those is its first.
LONE_BINARY_TASK = HATEVAL_TASKS[0].name
# The bundled models' fourth task. A user's column of that name mostly holds 0 and 1.
HATE_TASK = Task("hate", ("NOT", "HATE"))


def in_one_spelling(
    name: str, gold: list[str], predicted: list[str]
) -> tuple[list[str], list[str]]:
    if name == HATE_TASK.name and fits(predicted, HATE_TASK):
        gold = [{"0": "NOT", "1": "HATE"}.get(label, label) for label in gold]
    if fits(gold, OLID_TASKS[0]) or fits(predicted, OLID_TASKS[0]):
        gold, predicted = ([_NUMBERED.get(x, x) for x in labels] for labels in (gold, predicted))
    if name in KNOWN_TASKS and (filler := KNOWN_TASKS[name].filler) and all(gold):
        # The gold file has its filler where the task does not apply, and `predict` has nothing.
        predicted = [label or filler for label in predicted]
    return gold, predicted


def known_task(name: str, gold: Sequence[str]) -> Task | None:
    """The known task that has these classes. A column called `label` takes that task's name."""
    task = next((task for task in KNOWN_TASKS.values() if fits(gold, task)), None)
    if task and name in KNOWN_TASKS and KNOWN_TASKS[name].classes == task.classes:
        return KNOWN_TASKS[name]
    is_nameless = task and name == "label" and not task.classes[0].isdecimal()
    return task if task is None or is_nameless else replace(task, name=name, parent=None)
