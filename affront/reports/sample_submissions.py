"""Fill in a competition's sample submission, as on Kaggle and in HASOC."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from affront._base.errors import AffrontError, option
from affront.data.dataset import Task
from affront.data.tasks import class_numbers, harmless_class, label_key
from affront.ensemble.decider import Decisions
from affront.labels.columns import is_named_like_labels, task_name
from affront.tables.names import name_key
from affront.tables.table import Table

# A column's cells, and the values that it may hold; None for probabilities.
_FilledColumn = tuple[list[str], Sequence[str] | None]


class Filled(NamedTuple):
    """`copied` names the columns that keep the sample's own cells."""

    columns: Sequence[list[str]]
    allowed: list[Sequence[str] | None]
    id_column: int
    copied: list[str]


def fill_sample(
    sample: Table,
    ids: Sequence[str],
    chosen: Task,
    tasks: Sequence[Task],
    decisions: Mapping[str, Decisions],
) -> Filled:
    """The sample's header and row order, with our answers in place of all its placeholders."""
    places = range(len(sample.header))
    id_column = next((c for c in places if sorted(sample.column(c)) == sorted(ids)), None)
    if id_column is None:
        raise AffrontError(
            f"No column of {sample.path} has the same {len(ids)} ids as the input. Check that the "
            f"two files belong together, or name the input's ids with {option('--id-column')}."
        )
    row_of = {id_: row for row, id_ in enumerate(ids)}
    order = [row_of[id_] for id_ in sample.column(id_column)]
    answers: dict[int, _FilledColumn] = {}
    # The chosen task comes last: it alone may take a column that is not named after it.
    for task in sorted(tasks, key=lambda task: task == chosen):
        free = [c for c in places if c != id_column and c not in answers]
        decided = decisions[task.name]
        answers |= _answers(
            sample, free, task, Decisions(decided.probabilities[order], decided.labels[order])
        )
    copied = [c for c in places if c != id_column and c not in answers]
    if left := [sample.header[c] for c in copied if _holds_placeholders(sample, c, answers)]:
        raise AffrontError(
            f"{sample.path} also asks for {', '.join(left)}, which this model does not answer. "
            f"Train with a {option('--label-column')} for each, or remove those columns from the "
            "sample."
        )
    columns, allowed = zip(*(answers.get(c, (sample.column(c), None)) for c in places), strict=True)
    names = [sample.header[c] for c in copied]
    return Filled(columns, list(allowed), id_column, names)


def _answers(
    sample: Table, free: list[int], task: Task, decisions: Decisions
) -> dict[int, _FilledColumn]:
    """A column for each class, or else one column in the form of the sample's own examples."""

    def of_class(label: int) -> _FilledColumn:
        return [f"{value:.6f}" for value in decisions.probabilities[:, label]], None

    numbers, column = class_numbers(task), own_column(sample, task)
    per_class = {c: numbers[key] for c in free if (key := label_key(sample.header[c])) in numbers}
    if per_class and (column is None or column in per_class):
        return {c: of_class(label) for c, label in per_class.items()}
    column = _unnamed_column(sample, free, task) if column is None else column
    examples = set(sample.column(column)) - {""}
    if examples and all(_is_number(value) and "." in value for value in examples):
        return {column: of_class(1 - _harmless(task))}
    if {label_key(value) for value in examples} <= numbers.keys():
        return {column: ([task.classes[label] for label in decisions.labels], task.classes)}
    if examples <= {"0", "1"}:
        return {column: (as_binary(task, decisions.labels), ("0", "1"))}
    raise AffrontError(
        f"{sample.path} has labels such as {min(examples)!r}, and the task {task.name!r} has "
        f"{', '.join(task.classes)}. Train on the competition's own labels."
    )


def own_column(sample: Table, task: Task) -> int | None:
    keys = [name_key(task_name(name)) for name in sample.header]
    return keys.index(name_key(task.name)) if name_key(task.name) in keys else None


def _unnamed_column(sample: Table, free: list[int], task: Task) -> int:
    if len(found := [c for c in free if sample.header[c].casefold() == "label"] or free) != 1:
        raise AffrontError(
            f"Cannot tell which column of {sample.path} takes the answers: "
            f"{', '.join(sample.header)}. Train with a label column of that name; this task is "
            f"called {task.name!r}."
        )
    return found[0]


def _holds_placeholders(sample: Table, column: int, answered: Iterable[int]) -> bool:
    """Named like labels, empty, shares from 0 to 1, or like a column that takes answers."""
    cells = set(sample.column(column)) - {""}
    return (
        is_named_like_labels(sample.header[column])
        or all(_is_number(cell) and float(cell) <= 1 for cell in cells)
        or any(cells <= set(sample.column(other)) for other in answered)
    )


def _is_number(cell: str) -> bool:
    return cell.replace(".", "", 1).isdecimal()


def _harmless(task: Task) -> int:
    harmless = harmless_class(task)
    if len(task.classes) != 2 or harmless is None:
        raise AffrontError(
            f"This format wants 0 or 1, and task {task.name!r} has {', '.join(task.classes)}. "
            "Use a task whose classes are 0 and 1, or NOT and one other."
        )
    return harmless


def as_binary(task: Task, labels: np.ndarray) -> list[str]:
    return [str(int(flagged)) for flagged in labels != _harmless(task)]
