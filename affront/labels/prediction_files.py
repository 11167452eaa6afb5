"""Predictions that were made elsewhere, as labels or probabilities, to be joined to rows by id."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from affront._base.errors import AffrontError, option
from affront._base.progress import log
from affront.data.dataset import ABSENT, Dataset, Task
from affront.data.duplicates import duplicate_key
from affront.data.tasks import (
    as_share,
    class_numbers,
    fits,
    harmless_class,
    label_key,
    whole_number,
)
from affront.labels import columns
from affront.labels.column_names import SPLIT_NAMES, TEXT_NAMES
from affront.labels.known import KNOWN_TASKS, TASK_OF_COLUMN
from affront.labels.label_files import read_label_table
from affront.labels.options import ReadOptions, Table
from affront.tables.frames import Source, place
from affront.tables.ids import require_joinable_ids
from affront.tables.names import name_key

_PREFIXES = ("", "p", "prob", "proba", "probability", "score")
_NOT_PREDICTIONS = (*TEXT_NAMES, *SPLIT_NAMES, "fold", "barred_from")
# Probabilities that were rounded miss 1 by a little.
_SUM_TOLERANCE = 0.05


@dataclass(frozen=True, eq=False)
class PredictionFile:
    """`by_task` is rows × classes, NaN in a row whose cells are empty.

    `unread` names the columns that look like labels too.
    """

    source: Source
    ids: list[str]
    texts: list[str] | None
    by_task: dict[Task, np.ndarray]
    unread: list[str]

    def of(self, rows: Dataset, needed: dict[Task, np.ndarray]) -> dict[str, np.ndarray]:
        """Each task's probabilities for `rows`. `needed` masks those that must be in the file."""
        require_joinable_ids(rows.ids, rows.name)
        position = {id_: row for row, id_ in enumerate(self.ids)}
        found = np.array([position.get(whole_number(id_), -1) for id_ in rows.ids], np.intp)
        if len(missing := np.flatnonzero(np.any([*needed.values()], axis=0) & (found < 0))):
            more = f", and {len(missing) - 1:,} more" * (len(missing) > 1)
            raise AffrontError(
                f"{self.source} lacks the id {rows.ids[missing[0]]!r} of {rows.name}{more}. "
                "Give it a prediction for every row."
            )
        self._check_texts(rows, found)
        if unused := len(self.ids) - np.count_nonzero(found >= 0):
            log.warning("%s: %d ids are not among those of %s.", self.source, unused, rows.name)
        given = {task.name: self._of_task(task, found, mask) for task, mask in needed.items()}
        for name in given.keys() & rows.labels.keys():
            self._check_for_gold(name, given[name], rows.labels[name])
        return given

    def _check_for_gold(self, task: str, given: np.ndarray, gold: np.ndarray) -> None:
        known = np.flatnonzero(gold != ABSENT)
        if not len(known) or (given[known].argmax(1) != gold[known]).any():
            return
        if self.unread and (given[known].max(1) == 1).all():
            raise AffrontError(
                f"In {self.source}, the answers to {task} equal the gold labels, and may be their "
                f"copy beside {self.unread[0]!r}. Name the predictions in the setting `column`."
            )

    def _of_task(self, task: Task, found: np.ndarray, needed: np.ndarray) -> np.ndarray:
        own = self.by_task[task][found]
        empty = np.isnan(own[:, 0]) | (found < 0)
        blanks = found[empty & needed]
        # A model may leave a task out where its own answer to the parent rules the task out.
        if len(blanks) and not task.parent:
            raise AffrontError(
                f"{self.source} has no prediction of {task.name} for the id "
                f"{self.ids[blanks[0]]!r}. Fill it in."
            )
        if len(blanks):
            log.warning(
                "%s leaves %s empty in %d rows. There, it favours no class.",
                *(self.source, task.name, len(blanks)),
            )
        return np.where(empty[:, None], 1 / len(task.classes), own)

    def _check_texts(self, rows: Dataset, found: np.ndarray) -> None:
        if self.texts is None:
            return
        pairs = [
            (text, self.texts[at]) for text, at in zip(rows.texts, found, strict=True) if at >= 0
        ]
        # Under the same id, some texts may have been cleaned.
        if 2 * sum(duplicate_key(one) != duplicate_key(other) for one, other in pairs) > len(pairs):
            raise AffrontError(
                f"Most ids of {self.source} have other texts in {rows.name}, so it predicts other "
                "rows. Name the right file, or drop its texts if they were only changed."
            )


def read_predictions(
    source: Source, tasks: Sequence[Task], id_column: str | None, column: str | None
) -> PredictionFile:
    """`column` holds the answers, where the table alone does not tell."""
    names = [
        name for task in tasks for name in (task.name, *(f"{task.name}_{c}" for c in task.classes))
    ]
    options = ReadOptions(id_column=id_column, label_columns=(*names, *filter(None, [column])))
    table = read_label_table(source, options)
    ids = table.find(id_column) if id_column else columns.id_column(table, options)
    if ids is None:
        raise AffrontError(
            f"{source} has no column {id_column or 'id'!r}, and predictions are joined by id. "
            "Add one, or name it in the member's setting `id_column`."
        )
    if not table.rows:
        raise AffrontError(f"{source} has a header and no rows.")
    table = columns.whole_rows(table, ids + 1 if ids + 1 < len(table.header) else ids)
    own_ids = [whole_number(id_.strip()) for id_ in table.column(ids)]
    require_joinable_ids(own_ids, source)
    free = columns.other_columns(table, [ids, *columns.present(table, _NOT_PREDICTIONS)])
    if column:
        free = [columns.named_column(table, column, "the setting `column`")]
    by_task = {}
    read: dict[str, list[int]] = {}
    for task in tasks:
        others = [other for other in tasks if other != task]
        per_class = _class_columns(table, free, task, others)
        used = list(per_class.values()) or [_lone_column(table, free, task, others)]
        if used in read.values():
            raise _ambiguous(table, used, task)
        read[task.name] = used
        by_task[task] = (
            _from_shares(table, per_class, task) if per_class else _from_cells(table, used[0], task)
        )
    shown = (f"{task} from {_listed(table, used)}" for task, used in read.items())
    log.info("Read %s predictions from %s: %s.", f"{len(own_ids):,}", source, "; ".join(shown))
    texts = [n for n in columns.present(table, TEXT_NAMES) if not columns.holds_numbers(table, n)]
    rivals = columns.label_like_columns(table, chain.from_iterable(read.values()))
    names = [table.header[n] for n in rivals if n in free]
    unread = [name for name in names if columns.task_name(name) not in KNOWN_TASKS]
    return PredictionFile(
        source, own_ids, table.column(texts[0]) if texts else None, by_task, unread
    )


def _class_columns(table: Table, free: list[int], task: Task, others: list[Task]) -> dict[int, int]:
    """Each class's column, such as `a_OFF`, `OFF` or `p_OFF`. Of two classes, one will do."""
    is_shared = any(class_numbers(task).keys() & class_numbers(other).keys() for other in others)
    keys = {name_key(table.header[index]): index for index in free}
    # A task may be called as one of its classes is.
    if (own := keys.get(name_key(task.name))) is not None and fits(table.column(own), task):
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
                f"{table.path} has {_listed(table, [*found.values()])}, and no such column for the "
                f"class {absent!r}. Add it."
            )
    return {}


def _lone_column(table: Table, free: list[int], task: Task, others: list[Task]) -> int:
    """The one column whose cells can answer the task."""
    numbers = class_numbers(task)

    def is_named(index: int, own: Task) -> bool:
        return name_key(columns.task_name(table.header[index])) == name_key(own.name)

    def can_answer(index: int) -> bool:
        cells = [cell for cell in table.column(index) if label_key(cell)]
        fitting = sum(label_key(c) in numbers or as_share(c) is not None for c in cells)
        return 2 * fitting > len(cells)

    free = [n for n in free if not any(is_named(n, other) for other in others)]
    found = [n for n in free if is_named(n, task) or can_answer(n)] or (free if not others else [])
    if len(found) > 1:
        raise _ambiguous(table, found, task)
    if not found:
        raise AffrontError(
            f"{table.path} has no predictions for the task {task.name!r}. Add a column of that "
            f"name, or leave the task out with {option('--task')} or the member's `tasks`."
        )
    return found[0]


def _from_cells(table: Table, index: int, task: Task) -> np.ndarray:
    """Labels, or the probability of the class that is not the harmless one."""
    numbers, keys = class_numbers(task), [label_key(cell) for cell in table.column(index)]
    strange = [row for row, key in enumerate(keys) if key and key not in numbers]
    if not strange:
        rows = np.vstack([np.eye(len(task.classes)), np.full(len(task.classes), np.nan)])
        return rows[[numbers.get(key, -1) for key in keys]]
    harmless, cell = harmless_class(task), table.rows[strange[0]][index]
    if len(task.classes) == 2 and harmless is not None and as_share(cell) is not None:
        return _from_shares(table, {1 - harmless: index}, task)
    raise AffrontError(
        f"{place(table.path, table.lines[strange[0]])}: {table.header[index]} is {cell[:40]!r}. "
        f"Write one of {', '.join(task.classes)}. For probabilities, name each column after its "
        f"class, such as {task.name}_{task.classes[-1]}."
    )


def _from_shares(table: Table, per_class: dict[int, int], task: Task) -> np.ndarray:
    shares = np.full((len(table.rows), len(task.classes)), np.nan)
    for label, index in per_class.items():
        for row, cell in enumerate(table.column(index)):
            if (share := as_share(cell)) is not None:
                shares[row, label] = share
            elif label_key(cell):
                raise AffrontError(
                    f"{place(table.path, table.lines[row])}: {table.header[index]} is "
                    f"{cell[:40]!r}. Write a probability, from 0 to 1."
                )
    if len(per_class) == 1:
        (label,) = per_class
        shares[:, 1 - label] = 1 - shares[:, label]
    sums = np.nansum(shares, axis=1)
    for row in np.flatnonzero(~np.isnan(shares).all(1) & (abs(sums - 1) > _SUM_TOLERANCE)).tolist():
        raise AffrontError(
            f"{place(table.path, table.lines[row])}: the probabilities of {task.name} add up to "
            f"{sums[row]:.3g}. Give each class one, so that they add up to 1."
        )
    return np.nan_to_num(shares) / np.where(sums > 0, sums, np.nan)[:, None]


def _ambiguous(table: Table, found: list[int], task: Task) -> AffrontError:
    return AffrontError(
        f"{table.path}: cannot tell which column predicts the task {task.name!r}: "
        f"{_listed(table, found)}. Name it in the member's setting `column`, or keep only a column "
        "for each task, under the task's name."
    )


def _listed(table: Table, found: list[int]) -> str:
    return ", ".join(repr(table.header[index]) for index in found)
