"""Which columns of a file of predictions answer a task, and their cells as probabilities."""

import numpy as np

from affront._base.errors import AffrontError, option
from affront.data.dataset import Task
from affront.data.tasks import as_share, class_numbers, fits, label_key
from affront.labels import columns
from affront.labels.habits import likely_harmless, sounds_harmless
from affront.labels.known import TASK_OF_COLUMN
from affront.tables.names import name_key
from affront.tables.table import Table

_PREFIXES = ("", "p", "prob", "proba", "probability", "score")
# Probabilities that were rounded miss 1 by a little.
_SUM_TOLERANCE = 0.05


def of_columns(table: Table, found: dict[int, int] | int, task: Task) -> np.ndarray:
    """Rows × classes, NaN in an empty row, from a column for each class or from a lone one."""
    return (
        _from_cells(table, found, task)
        if isinstance(found, int)
        else _from_shares(table, found, task)
    )


def class_columns(table: Table, free: list[int], task: Task, others: list[Task]) -> dict[int, int]:
    """Each class's column, such as `a_OFF`, `OFF` or `p_OFF`. Of two classes, one will do."""
    is_shared = any(class_numbers(task).keys() & class_numbers(other).keys() for other in others)
    keys = {name_key(table.header[index]): index for index in free}
    # A task may be called as one of its classes is.
    if (named := keys.get(name_key(task.name))) is not None and fits(table.column(named), task):
        del keys[name_key(task.name)]
    usual = (column for column, known in TASK_OF_COLUMN.items() if known.name == task.name)
    for prefix in (task.name, *usual, *(() if is_shared else _PREFIXES)):
        names = (name_key(f"{prefix}{name}") for name in task.classes)
        found = {label: keys[name] for label, name in enumerate(names) if name in keys}
        if len(found) == len(task.classes) or (found and len(task.classes) == 2):
            return found
        if found:
            absent = next(name for label, name in enumerate(task.classes) if label not in found)
            raise AffrontError(
                f"{table.path} has {columns.named(table, [*found.values()])}, and no such column "
                f"for the class {absent!r}. Add it."
            )
    return {}


def lone_column(table: Table, free: list[int], task: Task, others: list[Task]) -> int:
    """The one column whose cells can answer the task."""
    numbers = class_numbers(task)

    def is_named(index: int, wanted: Task) -> bool:
        return name_key(columns.task_name(table.header[index])) == name_key(wanted.name)

    def can_answer(index: int) -> bool:
        cells = [cell for cell in table.column(index) if label_key(cell)]
        fitting = sum(label_key(c) in numbers or as_share(c) is not None for c in cells)
        return 2 * fitting > len(cells)

    free = [n for n in free if not any(is_named(n, other) for other in others)]
    found = [n for n in free if is_named(n, task) or can_answer(n)] or (free if not others else [])
    if len(found) > 1:
        raise which_predicts(table, found, task)
    if not found:
        raise AffrontError(
            f"{table.path} has no predictions for the task {task.name!r}. Add a column of that "
            f"name, or leave the task out with {option('--task')} or the member's `tasks`."
        )
    return found[0]


def _from_cells(table: Table, index: int, task: Task) -> np.ndarray:
    """Labels, or the probability of the class that the name suggests, or else the flagged one."""
    numbers, keys = class_numbers(task), [label_key(cell) for cell in table.column(index)]
    strange = [row for row, key in enumerate(keys) if key and key not in numbers]
    if not strange:
        rows = np.vstack([np.eye(len(task.classes)), np.full(len(task.classes), np.nan)])
        return rows[[numbers.get(key, -1) for key in keys]]
    harmless, cell = likely_harmless(task), table.column(index)[strange[0]]
    if len(task.classes) == 2 and harmless is not None and as_share(cell) is not None:
        label = harmless if sounds_harmless(table.header[index]) else 1 - harmless
        return _from_shares(table, {label: index}, task)
    raise AffrontError(
        f"{table.place(strange[0])}: {table.header[index]} is {cell[:40]!r}. "
        f"Write one of {', '.join(task.classes)}. For probabilities, name each column after its "
        f"class, such as {task.name}_{task.classes[-1]}."
    )


def _from_shares(table: Table, per_class: dict[int, int], task: Task) -> np.ndarray:
    shares = np.full((len(table), len(task.classes)), np.nan)
    for label, index in per_class.items():
        for row, cell in enumerate(table.column(index)):
            if (share := as_share(cell)) is not None:
                shares[row, label] = share
            elif label_key(cell):
                raise AffrontError(
                    f"{table.place(row)}: {table.header[index]} is "
                    f"{cell[:40]!r}. Write a probability, from 0 to 1."
                )
    if len(per_class) == 1:
        (label,) = per_class
        shares[:, 1 - label] = 1 - shares[:, label]
    sums = np.nansum(shares, axis=1)
    for row in np.flatnonzero(~np.isnan(shares).all(1) & (abs(sums - 1) > _SUM_TOLERANCE)).tolist():
        raise AffrontError(
            f"{table.place(row)}: the probabilities of {task.name} add up to "
            f"{sums[row]:.3g}. Give each class one, so that they add up to 1."
        )
    return np.nan_to_num(shares) / np.where(sums > 0, sums, np.nan)[:, None]


def which_predicts(table: Table, found: list[int], task: Task) -> AffrontError:
    return AffrontError(
        f"{table.path}: cannot tell which column predicts the task {task.name!r}: "
        f"{columns.named(table, found)}. Name it in the member's setting `column`, or keep only a "
        "column for each task, under the task's name."
    )
