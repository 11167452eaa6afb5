"""How a label or a share may be spelled, and which class a name means."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress

from affront._base.errors import unknown
from affront.data.dataset import Task

# "none" is not among them: it is one of Waseem's classes.
_NO_LABEL = frozenset({"", "null", "nan", "na", "n/a", "#n/a", "<na>"})
# The spellings that mean the harmless class beyond doubt.
_HARMLESS = {"not", "not-hate", "not-offensive", "nohate", "false", "no", "none", "neither"}
_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0+(?:[eE]\+00)?")
_SHARE = re.compile(r"\s*((?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?)\s*(%?)\s*")
# A list as JSON or Python writes it.
_LIST = re.compile(r"\s*\[(.*)\]\s*", re.DOTALL)
_ITEM = re.compile(r""""([^"]*)"|'([^']*)'|([^\s,]+)""")
_FULL_STOP = re.compile(r"(?<=[^\W\d])\.$")


def whole_number(value: str) -> str:
    """`1` for `1.0`, which is how pandas writes integers in a column that has gaps, or 1.0e+00."""
    match = _WHOLE_NUMBER.fullmatch(value)
    return match[1] if match else value


def label_key(label: str) -> str:
    """What all spellings of a label share. Empty where the cell holds no label."""
    key = whole_number(unicodedata.normalize("NFKC", label).strip()).casefold()
    key = _FULL_STOP.sub("", key)
    return "" if key in _NO_LABEL else key


def items_of_cell(cell: str, separator: str | None = None) -> list[str]:
    """The items of a list, or else the cell's parts between separators."""
    if listed := _LIST.fullmatch(cell):
        with suppress(ValueError, RecursionError):
            return [str(item) for item in json.loads(cell) if item is not None]
        # A class may be written in brackets, as [not sure] is.
        if separator or listed[1].startswith(("'", '"')):
            return ["".join(found) for found in _ITEM.findall(listed[1])]
    if separator is None:
        return [cell]
    return [part.strip() for part in cell.split(separator) if label_key(part)]


def as_amount(cell: str) -> float | None:
    """A number that is not negative, also as a spreadsheet writes it: 0,87 or 87%."""
    match = _SHARE.fullmatch(cell)
    return match and float(match[1].replace(",", ".")) / (100 if match[2] else 1)


def as_share(cell: str) -> float | None:
    amount = as_amount(cell)
    return amount if amount is not None and amount <= 1 else None


def one_spelling(labels: list[str]) -> list[str]:
    """Give each class its commonest spelling, and each cell without a label the empty string."""
    counts = Counter(labels)
    spellings = {"": ""}
    for label in sorted(counts, key=lambda label: (-counts[label], label.strip())):
        spellings.setdefault(label_key(label), whole_number(label.strip()))
    respelled = {label: spellings[label_key(label)] for label in counts}
    return [respelled[label] for label in labels]


def class_numbers(task: Task) -> dict[str, int]:
    """The position of each class, by `label_key`."""
    return {label_key(name): number for number, name in enumerate(task.classes)}


def fits(labels: Iterable[str], task: Task) -> bool:
    """Whether there are labels, and all of them are classes of the task."""
    keys = {label_key(label) for label in set(labels)} - {""}
    return bool(keys) and keys <= class_numbers(task).keys()


def harmless_class(task: Task) -> int | None:
    """The class that means "nothing to see here", if it is declared or exactly one is named so.

    0 is that class only beside 1. Among more numbers it may be any: in Davidson's, it is hate.
    """
    if task.harmless:
        return task.classes.index(task.harmless)
    numbers = class_numbers(task)
    if numbers.keys() == {"0", "1"}:
        return numbers["0"]
    found = [label for key, label in numbers.items() if key in _HARMLESS]
    return found[0] if len(found) == 1 else None


def served_class(task: Task) -> int | None:
    """The class whose F1 the decisions serve, unless they serve macro-F1."""
    return task.classes.index(task.f1_of) if task.f1_of else None


def by_declared_name(tasks: Sequence[Task]) -> dict[str, list[Task]]:
    """The name of a task of several labels stands for all of them."""
    named = {task.name: [task] for task in tasks}
    for task in tasks:
        if task.label_of:
            named.setdefault(task.label_of, []).append(task)
    return named


def with_classes(tasks: Sequence[Task]) -> str:
    """The tasks as a message lists them, such as `a (NOT/OFF)`."""
    return ", ".join(f"{task.name} ({'/'.join(task.classes)})" for task in tasks)


def find_class(tasks: Sequence[Task], name: str) -> tuple[Task, int]:
    """The class written as `TASK.CLASS`, or as `CLASS` of the first task that has one so named."""
    for task in tasks:
        for label, spelled in enumerate(task.classes):
            if label_key(name) in (label_key(spelled), label_key(f"{task.name}.{spelled}")):
                return task, label
    raise unknown("class", name, [f"{task.name}.{each}" for task in tasks for each in task.classes])
