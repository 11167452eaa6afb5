"""Paired tests between runs, members and prediction files, joined by id."""

from dataclasses import dataclass
from itertools import combinations, product
from pathlib import Path

import numpy as np

from affront._base.errors import AffrontError, unknown
from affront._base.progress import log
from affront.data.dataset import ABSENT, Task
from affront.data.ids import require_joinable_ids
from affront.data.label_files import load_labels
from affront.data.tasks import label_key
from affront.experiment.plan import ENSEMBLE
from affront.experiment.recorded import load_predictions
from affront.experiment.scoring import paired_labels
from affront.studies.tables import Row, Table, difference_columns, with_verdicts


@dataclass(frozen=True)
class _Answers:
    """One system's gold and predicted label by id. Labels are keys, so class order is no matter."""

    task: str
    data: str
    by_id: dict[str, tuple[str, str]]


def compare(
    *systems: str | Path,
    gold: str | Path | None = None,
    task: str | None = None,
    split: str | None = None,
) -> Table:
    """Every pair of systems on every task that they share, with Holm's correction over all rows.

    A system is a run's folder (its ensemble), `FOLDER:MEMBER`, or a file of predictions, which
    needs `gold`. One run alone stands for its ensemble and all its members. `split` says which of
    a run's predictions count: `oof` by default, and `test` if `gold` is given.
    """
    split = split or ("test" if gold else "oof")
    if split not in ("oof", "test"):
        raise unknown("split", split, ("oof", "test"))
    loaded: list[tuple[str, list[_Answers]]] = []
    for system in map(str, systems):
        loaded += _load(system, gold, split, whole_run=len(systems) == 1).items()
    if len(loaded) < 2:
        raise AffrontError("Name two systems or more, or one run to compare its members.")
    if task and task not in (known := {each.task: None for _, own in loaded for each in own}):
        raise unknown("task", task, known)

    rows = []
    for (first, ones), (second, others) in combinations(loaded, 2):
        candidates = [
            (a, b) for a, b in product(ones, others) if a.task == b.task == (task or a.task)
        ]
        found = [row for a, b in candidates if (row := _difference(first, a, second, b))]
        if not found and len(systems) > 1:
            raise AffrontError(
                f"{first} and {second} share no task whose rows have the same ids and gold labels "
                f"(split {split}). Compare predictions for the same data."
            )
        rows += found
    return with_verdicts(sorted(rows, key=lambda row: row["task"]))


def verdict(row: Row) -> str:
    """One row of `compare` as a sentence."""
    first, second = row["first"], row["second"]
    sign = -1 if row["ahead"] == second else 1
    low, high = sorted((sign * row["low"], sign * row["high"]))
    corrected = " after Holm's correction" if row["p_holm"] != row["p"] else ""
    figures = (
        f"{sign * row['difference']:+.3f} macro-F1 (95% interval {low:+.3f} to {high:+.3f}; "
        f"p = {row['p_holm']:.2g}{corrected})"
    )
    if row["ahead"] not in (first, second):
        finding = f"these {row['rows']:,} rows cannot tell {first} from {second}"
    else:
        finding = f"{row['ahead']} is ahead of {second if sign > 0 else first}"
    return f"On task {row['task']}, {finding}: {figures}."


def _load(
    system: str, gold: str | Path | None, split: str, whole_run: bool
) -> dict[str, list[_Answers]]:
    if Path(system).is_file():
        return {system: _file_answers(Path(system), gold)}
    folder, member = (system, "") if Path(system).is_dir() else system.rpartition(":")[::2]
    if not (folder and Path(folder).is_dir()):
        raise AffrontError(f"There is no run or file {system}. Write a member as RUN:MEMBER.")
    answers: dict[str, list[_Answers]] = {}
    for each in load_predictions(Path(folder)).predictions:
        if each.split == split and (each.gold != ABSENT).any():
            require_joinable_ids(each.rows.ids, f"{folder}, {each.rows.name}")
            labels = dict(zip(each.members, each.votes.argmax(2).T, strict=True))
            for name, predicted in {ENSEMBLE: each.ensemble.labels, **labels}.items():
                found = _answers(each.task, each.rows.name, each.rows.ids, each.gold, predicted)
                answers.setdefault(name, []).append(found)
    if not answers:
        raise AffrontError(f"{folder} has no test set with labels. Use --split oof.")
    if whole_run and not member:
        return answers
    if member and member not in answers:
        raise unknown(f"member of {folder}", member, answers)
    return {system: answers[member or ENSEMBLE]}


def _file_answers(file: Path, gold: str | Path | None) -> list[_Answers]:
    if gold is None:
        raise AffrontError(f"{file} holds only predictions. Name the true labels with --gold.")
    ids = load_labels(Path(gold)).ids
    return [
        _answers(each, Path(gold).name, ids or [str(n + 1) for n in range(len(truth))], truth, own)
        for each, truth, own in paired_labels(Path(gold), file)
    ]


def _answers(
    task: Task, data: str, ids: list[str], gold: np.ndarray, predicted: np.ndarray
) -> _Answers:
    # `ABSENT` is -1, and so picks the empty key at the end.
    keys = [*map(label_key, task.classes), ""]
    rows = zip(ids, gold, predicted, strict=True)
    return _Answers(task.name, data, {i: (keys[g], keys[p]) for i, g, p in rows if g != ABSENT})


def _difference(first: str, one: _Answers, second: str, other: _Answers) -> Row | None:
    ids = sorted(one.by_id.keys() & other.by_id.keys())
    if not ids or any(one.by_id[id_][0] != other.by_id[id_][0] for id_ in ids):
        return None
    if left_out := len(one.by_id) + len(other.by_id) - 2 * len(ids):
        log.warning(
            "Task %s: only one of %s and %s predicted %d further rows, which are left out.",
            *(one.task, first, second, left_out),
        )
    rows = [(*one.by_id[id_], other.by_id[id_][1]) for id_ in ids]
    classes = sorted({key for row in rows for key in row} - {""})
    numbers = {key: number for number, key in enumerate(classes)} | {"": ABSENT}
    gold, ours, theirs = np.array([[numbers[key] for key in row] for row in rows]).T
    sides = {"task": one.task, "data": one.data, "first": first, "second": second}
    return sides | difference_columns(gold, ours, theirs, len(classes))
