"""NLPR's automatic labellers: a blacklist filter for OLID's `a`, and word lists for `b` and `c`."""

import re
from collections import Counter
from functools import cache

import numpy as np

from affront._base.errors import AffrontError
from affront.data.dataset import ABSENT, Dataset, Task
from affront.lexicons.entries import Hit
from affront.lexicons.lexicon import Lexicon
from affront.lexicons.lists import DATA, read_terms
from affront.text.characters import mend

_OLID_CLASSES = {"a": {"NOT", "OFF"}, "b": {"TIN", "UNT"}, "c": {"GRP", "IND", "OTH"}}
_TARGET_LISTS = {"IND": "individual", "GRP": "group", "OTH": "other"}
_AIMED_CATEGORIES = ("insult", "slur", "threat")


def label_automatically(dataset: Dataset, tasks: tuple[Task, ...], lexicon: Lexicon) -> Dataset:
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
        names = _label(text, lexicon.find(text), given)
        for task in labelled:
            if task.name in names:
                labels[task.name][row] = task.classes.index(names[task.name])
    return Dataset(dataset.name, dataset.ids, dataset.texts, tasks, labels)


def _is_olid(task: Task) -> bool:
    return set(task.classes) == _OLID_CLASSES.get(task.name)


def _label(text: str, hits: list[Hit], given: dict[str, str]) -> dict[str, str]:
    # Every tier counts. The strongest alone finds only a quarter of OLID's offensive tweets.
    if given.get("a", "OFF" if hits else "NOT") == "NOT":
        return {"a": "NOT"}
    targets = count_targets(text)
    aimed = bool(targets) or any(hit.category in _AIMED_CATEGORIES for hit in hits)
    if given.get("b", "TIN" if aimed else "UNT") == "UNT":
        return {"a": "OFF", "b": "UNT"}
    # Ties go to the commoner class, as does an insult that names nobody.
    target = max(_TARGET_LISTS, key=targets.__getitem__)
    return {"a": "OFF", "b": "TIN", "c": given.get("c", target)}


def count_targets(text: str) -> Counter[str]:
    """How many of the text's words point at each class of task `c`."""
    classes, pattern = _target_words()
    return Counter(classes[word] for word in pattern.findall(" ".join(mend(text).lower().split())))


@cache
def _target_words() -> tuple[dict[str, str], re.Pattern[str]]:
    """Matched as written, not by the blacklist's matcher: "liberals" is a group, "liberal" not."""
    classes = {
        term: label
        for label, name in _TARGET_LISTS.items()
        for term in read_terms(DATA / f"targets_{name}.txt")
    }
    longest_first = "|".join(map(re.escape, sorted(classes, key=len, reverse=True)))
    return classes, re.compile(rf"(?<![\w@/])(?:{longest_first})\b")
