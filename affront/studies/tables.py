"""What all studies' tables share."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from affront.data.dataset import ABSENT, Dataset, Task
from affront.data.tasks import served_class
from affront.metrics.paired import Difference, holm, paired_difference
from affront.metrics.pooled import pooled_score
from affront.metrics.scores import Score, absent_classes, confusion_f1, confusion_matrix

Record = dict[str, Any]
Records = list[Record]

LEVEL = 0.05
# A p-value is shown down to this. Below, it is extrapolated, and its digits say little.
SMALLEST_P = 0.0001
CANNOT_TELL = "cannot tell"
# What a verdict is about where each side has one seed.
TWO_FITS = "these two fits"


def score_columns(score: Score) -> Record:
    return {"macro_f1": score.macro_f1, "low": score.low, "high": score.high}


def f1_columns(task: Task, rows: Dataset, answers: np.ndarray) -> Record:
    """Macro-F1, and the F1 of any class that the task serves, each with its interval.

    `answers` is fits × rows, and `ABSENT` where a fit scored no row. A score is the fits' mean.
    """
    gold, n_classes = rows.labels[task.name], len(task.classes)
    columns: Record = {}
    answers = np.where(gold == ABSENT, ABSENT, answers)
    names: dict[int | None, tuple[str, ...]] = {None: ("macro_f1", "low", "high")}
    names.setdefault(served_class(task), ("class_f1", "class_f1_low", "class_f1_high"))
    for label, keys in names.items():
        found = pooled_score(gold, answers, n_classes, rows.together, label)
        columns |= dict(zip(keys, vars(found).values(), strict=True))
    return columns


def mean_f1(task: Task, gold: np.ndarray, answers: np.ndarray, label: int | None) -> float:
    """The fits' mean macro-F1, or F1 of the class `label`. `answers` are as in `f1_columns`."""
    scored = (answers != ABSENT) & (gold != ABSENT)
    by_fit = [
        confusion_f1(confusion_matrix(gold[rows], own[rows], len(task.classes)), label)
        for own, rows in zip(answers, scored, strict=True)
    ]
    return float(np.mean(by_fit))


def deciding_score(row: Record) -> float:
    """The score by which to choose: that which the task's decisions serve."""
    return row["class_f1" if "class_f1" in row else "macro_f1"]


def absent_column(classes: Sequence[str], gold: np.ndarray) -> Record:
    absent = absent_classes(classes, np.bincount(gold, minlength=len(classes)))
    return {"absent_classes": ", ".join(absent) or None}


def difference_columns(
    gold: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    n_classes: int,
    groups: np.ndarray | None = None,
    label: int | None = None,
) -> Record:
    found = paired_difference(gold, first, second, n_classes, groups=groups, label=label)
    return {"rows": len(gold)} | columns_of(found)


def measure_column(f1_of: str | None) -> Record:
    """The column that names the measure, if that is not macro-F1."""
    return {"measure": f"F1 of {f1_of}"} if f1_of else {}


def columns_of(found: Difference) -> Record:
    return {
        "first_f1": found.first,
        "second_f1": found.second,
        "difference": found.first - found.second,
        "low": found.low,
        "high": found.high,
        "p": found.p,
    }


def with_verdicts(differences: Records) -> Records:
    """Holm's correction over these rows, and which side is ahead by it, if either is.

    A row without a p-value gets no verdict.
    """
    adjusted = iter(holm([row["p"] for row in differences if row["p"] is not None]))
    corrected = [None if row["p"] is None else next(adjusted) for row in differences]
    return [
        row | {"p_holm": p, "ahead": _ahead(row) if p is not None and p < LEVEL else CANNOT_TELL}
        for row, p in zip(differences, corrected, strict=True)
    ]


def grouped(rows: Iterable[Record], columns: Sequence[str]) -> dict[tuple[Any, ...], Records]:
    groups: dict[tuple[Any, ...], Records] = {}
    for row in rows:
        groups.setdefault(tuple(row[column] for column in columns), []).append(row)
    return groups


def _ahead(row: Record) -> str:
    return row["first"] if row["difference"] > 0 else row["second"]
