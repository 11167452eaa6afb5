"""Which row of a file of predictions answers which row of the gold labels."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from affront._base.errors import AffrontError, option
from affront._base.progress import log
from affront.data.duplicates import duplicate_key
from affront.data.tasks import whole_number
from affront.labels.label_files import LabelFile
from affront.labels.labelled_rows import numbered
from affront.tables.ids import require_joinable_ids


def matching_rows(gold: LabelFile, predicted: LabelFile) -> list[int]:
    """For each gold row, the position of its prediction."""
    if gold.ids is not None and predicted.ids is not None:
        rows = rows_by_id(gold.ids, gold.path, predicted.ids, predicted.path).tolist()
    else:
        rows = _by_index(gold, predicted) or _by_position(gold, predicted)
    if gold.texts and predicted.texts:
        _check_texts(gold.texts, [predicted.texts[row] for row in rows], gold, predicted)
    return rows


def rows_by_id(
    ids: Sequence[str], name: object, others: Sequence[str], source: object, needed: Any = True
) -> np.ndarray:
    """For each id, its position among the `others` of `source`, or -1. `needed` masks the ids."""
    ours, theirs = ([*map(whole_number, each)] for each in (ids, others))
    require_joinable_ids(ours, name)
    require_joinable_ids(theirs, source)
    row_of = {id_: row for row, id_ in enumerate(theirs)}
    rows = np.array([row_of.get(id_, -1) for id_ in ours], np.intp)
    if len(missing := np.flatnonzero((rows < 0) & needed)):
        raise AffrontError(
            f"{source} lacks {len(missing)} of the {len(ids)} ids in {name}, such as "
            f"{ids[missing[0]]!r}. Give it a prediction for each of those rows."
        )
    if unused := len(others) - np.count_nonzero(rows >= 0):
        log.warning("%s: %d ids are not among those of %s, and are left out.", source, unused, name)
    return rows


def _by_index(gold: LabelFile, predicted: LabelFile) -> list[int] | None:
    """Pair the rows of two pandas objects as pandas would, if their indexes say anything."""
    ours, theirs = (getattr(file.path, "index", None) for file in (gold, predicted))
    is_numbered = predicted.ids and set(predicted.ids) == set(numbered(len(gold)))
    has_same_texts = gold.texts and gold.texts == predicted.texts
    if ours is None or theirs is None or ours == theirs or is_numbered or has_same_texts:
        return None
    # pandas counts from 0 where it is given no index, whatever rows these are.
    only_counts = any(index == numbered(len(index), -1) for index in (ours, theirs))
    if only_counts and len(ours) == len(theirs) and set(ours) != set(theirs):
        return None
    row_of = {label: row for row, label in enumerate(theirs)}
    is_joinable = (len(ours), len(row_of)) == (len(gold), len(predicted)) and {*ours} <= {*theirs}
    rows = [row_of[label] for label in ours] if is_joinable else []
    may_be_in_order = only_counts and len(ours) == len(theirs)
    if not rows or (may_be_in_order and not _is_borne_out(gold, predicted, rows)):
        raise AffrontError(
            f"{gold.path} and {predicted.path} have different indexes, and it is not clear how "
            "their rows pair. Give both the same index, or pass lists to pair them by position."
        )
    return rows


def _is_borne_out(gold: LabelFile, predicted: LabelFile, rows: list[int]) -> bool:
    """Whether the labels go together in this order, and far better than by position."""
    for truth, answers in product(gold.columns.values(), predicted.columns.values()):
        aligned = [answers[row] for row in rows]
        if aligned == truth or _association(truth, aligned) > _association(truth, answers) + 10:
            return True
    return False


def _association(one: list[str], other: list[str]) -> float:
    """The G statistic, which is near 1 for two unrelated columns of two classes."""
    firsts, seconds = Counter(one), Counter(other)
    return 2 * sum(
        count * math.log(count * len(one) / (firsts[first] * seconds[second]))
        for (first, second), count in Counter(zip(one, other, strict=True)).items()
    )


def _by_position(gold: LabelFile, predicted: LabelFile) -> list[int]:
    if len(gold) != len(predicted):
        raise AffrontError(
            f"{gold.path} has {len(gold)} rows and {predicted.path} has {len(predicted)}. "
            "Without ids in both, rows pair by position, so the counts must agree."
        )
    ours, theirs = _possible_ids(gold), _possible_ids(predicted)
    if any(one != other and set(one) == set(other) for one in ours for other in theirs):
        raise AffrontError(
            f"{gold.path} and {predicted.path} list the same rows in different orders. "
            + _name_the_ids()
        )
    # `predict` numbers the rows of a file without ids, and its output may since have been sorted.
    if predicted.ids and set(predicted.ids) == set(numbers := numbered(len(gold))):
        return rows_by_id(numbers, gold.path, predicted.ids, predicted.path).tolist()
    if (
        ours
        and theirs
        and not any(one in theirs for one in ours)
        and not (gold.texts and predicted.texts)
    ):
        log.warning(
            f"The rows were paired by position. If they have ids, use {option('--id-column')}."
        )
    return list(range(len(gold)))


def _possible_ids(file: LabelFile) -> list[list[str]]:
    """The columns in which every row has a value of its own."""
    columns = [
        file.ids or [],
        *([cell.strip() for cell in cells] for cells in file.others.values()),
    ]
    return [cells for cells in columns if len(set(cells)) == len(file)]


def _check_texts(ours: list[str], theirs: list[str], gold: LabelFile, predicted: LabelFile) -> None:
    one, other = ([duplicate_key(text) for text in texts] for texts in (ours, theirs))
    differing = [row for row, key in enumerate(one) if key != other[row]]
    if not differing:
        return
    fault = (
        f"{len(differing)} rows of {gold.path}, from row {differing[0] + 1}, have another text in "
        f"{predicted.path}."
    )
    # Under the same id, a text may have been cleaned. It cannot have become another row's text.
    if gold.ids is None or predicted.ids is None or Counter(one) == Counter(other):
        raise AffrontError(f"{fault} {_name_the_ids()}")
    log.warning("%s Check that their ids mean the same.", fault)


def _name_the_ids() -> str:
    return f"Give both files ids, and name their column with {option('--id-column')}."
