"""Paired tests between runs, members and prediction files, joined by id."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import combinations, product
from pathlib import Path
from typing import Any

import numpy as np

from affront._base.errors import AffrontError, option, unknown
from affront._base.progress import log
from affront.data.dataset import ABSENT, Dataset, Task
from affront.data.tasks import label_key
from affront.labels.gold import read_gold
from affront.labels.label_files import LabelFile
from affront.labels.options import ReadOptions
from affront.metrics.probabilities import cross_entropies, mean_of
from affront.recipes.plan import ENSEMBLE, MATCHED, RAW
from affront.studies.scoring import paired_labels
from affront.studies.tables import (
    CANNOT_TELL,
    SMALLEST_P,
    TWO_FITS,
    Record,
    Records,
    difference_columns,
    measure_column,
    with_verdicts,
)
from affront.tables.frames import Frame, Source
from affront.tables.ids import require_joinable_ids
from affront.training.running import FinishedRun
from affront.training.saved_predictions import RecordedRun, RunSource, load_predictions

OTHER_FOLDS = "nothing, since the folds differ"


@dataclass(frozen=True)
class _Answers:
    """One system's gold and predicted label by id. Labels are keys, so class order is no matter."""

    task: Task
    data: str
    by_id: dict[str, tuple[str, str]]
    # By id too, where the rows have them: their groups, and the cross-entropies against the raters.
    groups: dict[str, int]
    losses: dict[str, float]
    # The fold of each text on which its run trained. A file has none.
    folds: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class System:
    """A run, one of its members, or a table of predictions. `name` stands for `source`."""

    name: str
    source: RunSource | Frame
    member: str = ""

    def __str__(self) -> str:
        return f"{self.name}:{self.member}" if self.member else self.name


def named_system(written: str) -> System:
    """A file, a run's folder, or `FOLDER:MEMBER`."""
    if Path(written).exists():
        return System(written, Path(written))
    folder, _, member = written.rpartition(":")
    if not (folder and Path(folder).is_dir()):
        raise AffrontError(f"There is no run or file {written}. Write a member as RUN:MEMBER.")
    return System(folder, Path(folder), member)


def compare_systems(
    systems: Sequence[System],
    gold: Source | None,
    task: str | None,
    split: str | None,
    options: ReadOptions,
    prediction_column: str | None,
) -> Records:
    """A paired test for each pair of systems and task. `options` describe the file `gold`."""
    names = list(map(str, systems))
    split = split or ("test" if gold or any(name.endswith(MATCHED) for name in names) else "oof")
    if split not in ("oof", "test"):
        raise unknown("split", split, ("oof", "test"))
    open_run, open_gold = cache(load_predictions), cache(partial(read_gold, options=options))
    loaded: list[tuple[str, list[_Answers]]] = []
    for system in systems:
        name, source = system.name, system.source
        if isinstance(source, FinishedRun) or (isinstance(source, Path) and source.is_dir()):
            loaded += _run_answers(system, open_run(source), split, len(names) == 1).items()
        elif gold is None:
            raise AffrontError(
                f"{name} holds only predictions. Name the true labels with {option('--gold')}."
            )
        else:
            labels = open_gold(gold)
            loaded.append((name, _file_answers(source, labels, task, options, prediction_column)))
    if len(loaded) < 2:
        raise AffrontError("Name two systems or more, or one run to compare its members.")
    if task and task not in (known := {a.task.name: None for _, own in loaded for a in own}):
        raise unknown("task", task, known)
    if len({name.endswith(RAW) for name in names}) > 1:
        log.warning("A raw member has no offsets, so this compares decision rules too.")

    rows = []
    for (first, ones), (second, others) in combinations(loaded, 2):
        pairs = _same_task(ones, others, task)
        # Within one run, a member that lacks a task has no other name for it.
        if not pairs and len(names) > 1:
            pairs = _renamed_task(ones, others, task)
        found = [row for a, b in pairs if (row := _difference(first, a, second, b))]
        if not found and len(names) > 1:
            raise AffrontError(
                f"{first} and {second} share no task whose rows have the same ids and gold labels "
                f"(split {split}). Compare predictions for the same data."
            )
        rows += found
    return with_verdicts(sorted(rows, key=lambda row: row["task"]))


def verdict(row: Record) -> str:
    """One row of `compare` as a sentence."""
    first, second = row["first"], row["second"]
    sign = -1 if row["ahead"] == second else 1
    low, high = sorted((sign * row["low"], sign * row["high"]))
    lead = f"{sign * row['difference']:+.3f} {row.get('measure', 'macro-F1')}"
    interval = f"95% interval {low:+.3f} to {high:+.3f}"
    if row["verdict_on"] == OTHER_FOLDS:
        return (
            f"On task {row['task']}, there is no verdict on {first} and {second}, which were "
            f"trained on different folds. They differ by {lead} ({interval}), and the folds alone "
            f"may cause that. Give both runs the same {option('--folds')} and {option('--seed')}."
        )
    p = f"p < {SMALLEST_P}" if row["p_holm"] < SMALLEST_P else f"p = {row['p_holm']:.2g}"
    corrected = " after Holm's correction" if row["p_holm"] != row["p"] else ""
    if row["ahead"] == CANNOT_TELL:
        finding = f"these {row['rows']:,} rows cannot tell {first} from {second}"
    else:
        finding = f"{row['ahead']} is ahead of {second if sign > 0 else first}"
    absent = (
        f" Absent from the gold labels: {row['absent_classes']}." if row["absent_classes"] else ""
    )
    losses = (
        " Against the raters, the cross-entropy of {first} less that of {second} is "
        "{cross_entropy:+.4f} ({cross_entropy_low:+.4f} to {cross_entropy_high:+.4f}; "
        "p = {cross_entropy_p:.2g}), and lower is better."
    )
    losses = losses.format_map(row) if "cross_entropy" in row else ""
    return f"On task {row['task']}, {finding}: {lead} ({interval}; {p}{corrected}).{absent}{losses}"


def _same_task(
    ones: list[_Answers], others: list[_Answers], task: str | None
) -> list[tuple[_Answers, _Answers]]:
    return [
        (a, b)
        for a, b in product(ones, others)
        if a.task.name == b.task.name == (task or a.task.name)
    ]


def _renamed_task(
    ones: list[_Answers], others: list[_Answers], task: str | None
) -> list[tuple[_Answers, _Answers]]:
    """Where a side has just one task, its rows and gold labels say which of the other's it is."""
    if min(len({each.task.name for each in side}) for side in (ones, others)) > 1:
        return []
    pairs = [
        (a, b)
        for a, b in product(ones, others)
        if task in (None, a.task.name, b.task.name) and _shared_ids(a, b)
    ]
    if len({(a.task.name, b.task.name) for a, b in pairs}) > 1:
        raise AffrontError(
            f"The same gold labels fit several tasks. Choose one with {option('--task')}."
        )
    return pairs


def _run_answers(
    system: System, recorded: RecordedRun, split: str, whole_run: bool
) -> dict[str, list[_Answers]]:
    folder, member = system.name, system.member
    answers: dict[str, list[_Answers]] = {}
    for each in recorded.predictions:
        if each.split == split and (each.gold != ABSENT).any():
            require_joinable_ids(each.rows.ids, f"{folder}, {each.rows.name}")
            raw = {name + RAW: own for name, own in each.raw_labels.items() if member.endswith(RAW)}
            votes = zip(raw, each.votes.transpose(1, 0, 2), strict=False)
            given = each.probabilities | dict(votes)
            for name, predicted in ({ENSEMBLE: each.ensemble.labels} | raw | each.labels).items():
                found = _answers(each.task, each.rows, predicted, given.get(name))
                answers.setdefault(name, []).append(replace(found, folds=recorded.folds))
    if not answers:
        raise AffrontError(
            f"{folder} has no test set with labels. Set {option('--split')} to oof. If its test "
            "was blind, compare the file of its answers, from its folder submissions, under "
            f"{option('--gold')}."
        )
    if whole_run and not member:
        return answers
    if member == MATCHED and member not in answers:
        raise AffrontError(
            f"{folder} has no {MATCHED!r} on the split {split}. Only the test sets of a run that "
            "matched shares have it."
        )
    if member and member not in answers:
        raise unknown(f"member of {folder}", member, answers)
    return {str(system): answers[member or ENSEMBLE]}


def _file_answers(
    file: Source,
    gold: LabelFile,
    task: str | None,
    options: ReadOptions,
    prediction_column: str | None,
) -> list[_Answers]:
    rows, predicted = paired_labels(gold, file, task, options, prediction_column, may_lack=True)
    return [_answers(task, rows, predicted[task.name]) for task in rows.tasks]


def _answers(
    task: Task, rows: Dataset, predicted: np.ndarray, probabilities: np.ndarray | None = None
) -> _Answers:
    def by_id(values: np.ndarray | None) -> dict[str, Any]:
        return {} if values is None else dict(zip(rows.ids, values.tolist(), strict=True))

    # `ABSENT` is -1, and so picks the empty key at the end.
    keys = [*map(label_key, task.classes), ""]
    pairs = by_id(np.column_stack([rows.labels[task.name], predicted])).items()
    labels = {id_: (keys[gold], keys[own]) for id_, (gold, own) in pairs if gold != ABSENT}
    raters = rows.soft.get(task.name)
    losses = (
        None if raters is None or probabilities is None else cross_entropies(raters, probabilities)
    )
    return _Answers(task, rows.name, labels, by_id(rows.together), by_id(losses))


def _shared_ids(one: _Answers, other: _Answers) -> list[str]:
    """The ids that both have, or none if their gold labels differ, as in two different corpora."""
    ids = sorted(one.by_id.keys() & other.by_id.keys())
    return ids if all(one.by_id[id_][0] == other.by_id[id_][0] for id_ in ids) else []


def _on_other_folds(one: Mapping[str, int], other: Mapping[str, int]) -> bool:
    """Whether two runs cut the same training rows differently. Two corpora are no such case."""
    shared = one.keys() & other.keys()
    is_one_corpus = 2 * len(shared) > min(len(one), len(other))
    return is_one_corpus and any(one[text] != other[text] for text in shared)


def _difference(first: str, one: _Answers, second: str, other: _Answers) -> Record | None:
    if not (ids := _shared_ids(one, other)):
        return None
    if left_out := len(one.by_id) + len(other.by_id) - 2 * len(ids):
        log.warning(
            "Task %s: only one of %s and %s predicted %d further rows, which are left out.",
            *(one.task.name, first, second, left_out),
        )
    rows = [(*one.by_id[id_], other.by_id[id_][1]) for id_ in ids]
    classes = sorted({key for row in rows for key in row} - {""})
    numbers = {key: number for number, key in enumerate(classes)} | {"": ABSENT}
    gold, ours, theirs = np.array([[numbers[key] for key in row] for row in rows]).T
    sides = {"task": one.task.name, "data": one.data, "first": first, "second": second}
    golds = {key for key, *_ in rows}
    absent = ", ".join(name for name in one.task.classes if label_key(name) not in golds)
    of_ids = one.groups or other.groups
    groups = np.array([of_ids[id_] for id_ in ids]) if of_ids else None
    # A file says nothing of what its decisions serve.
    served = {each.task.f1_of for each in (one, other)} - {None}
    f1_of = served.pop() if len(served) == 1 else None
    label = numbers.get(label_key(f1_of)) if f1_of else None
    found = difference_columns(gold, ours, theirs, len(classes), groups, label)
    found |= {"absent_classes": absent or None} | measure_column(None if label is None else f1_of)
    if _on_other_folds(one.folds, other.folds):
        return sides | found | {"p": None, "verdict_on": OTHER_FOLDS}
    found["verdict_on"] = TWO_FITS
    if one.losses and other.losses:
        differences = np.array([one.losses[id_] - other.losses[id_] for id_ in ids])
        if mean := mean_of(differences, groups):
            names = (f"cross_entropy{end}" for end in ("", "_low", "_high", "_p"))
            found |= zip(names, (*vars(mean[0]).values(), mean[1]), strict=True)
    return sides | found
