"""What all studies' tables share."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from affront.metrics.paired import Difference, holm, paired_difference
from affront.metrics.scores import Score, absent_classes

Record = dict[str, Any]
Records = list[Record]

LEVEL = 0.05


def score_columns(score: Score) -> Record:
    return {"macro_f1": score.macro_f1, "low": score.low, "high": score.high}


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
    """Holm's correction over these rows, and which side is ahead by it, if either is."""
    adjusted = holm([row["p"] for row in differences])
    return [
        row | {"p_holm": p, "ahead": _ahead(row) if p < LEVEL else "cannot tell"}
        for row, p in zip(differences, adjusted, strict=True)
    ]


def grouped(rows: Iterable[Record], columns: Sequence[str]) -> dict[tuple[Any, ...], Records]:
    groups: dict[tuple[Any, ...], Records] = {}
    for row in rows:
        groups.setdefault(tuple(row[column] for column in columns), []).append(row)
    return groups


def _ahead(row: Record) -> str:
    return row["first"] if row["difference"] > 0 else row["second"]
