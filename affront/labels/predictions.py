"""The one reader of predictions, which may be labels or probabilities."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from affront._base.errors import AffrontError, option
from affront._base.progress import log
from affront.data.dataset import Task
from affront.data.tasks import fits
from affront.labels import columns, label_files, probabilities
from affront.labels.ambiguity import are_shares
from affront.labels.column_names import SPLIT_NAMES, TEXT_NAMES
from affront.labels.declared_labels import single_labels
from affront.labels.known import KNOWN_TASKS
from affront.labels.label_files import LabelFile, Roles
from affront.labels.options import ReadOptions
from affront.labels.texts import ids_in, text_to_compare, texts_in
from affront.tables.frames import Source
from affront.tables.table import Table

_NOT_PREDICTIONS = (*TEXT_NAMES, *SPLIT_NAMES, "fold", "barred_from")
_FLAG = "--prediction-column"


@dataclass(frozen=True, eq=False)
class PredictionFile:
    """`free` has the columns that may hold answers. `options.labels` names one, if the user did."""

    table: Table
    options: ReadOptions
    id_column: int | None
    texts: list[str] | None
    free: list[int]

    @cached_property
    def ids(self) -> list[str] | None:
        return None if self.id_column is None else ids_in(self.table, self.id_column)

    def as_probabilities(self, tasks: Sequence[Task]) -> tuple[dict[Task, np.ndarray], list[str]]:
        """Each task's rows × classes, NaN in an empty row, and other columns that seem labels."""
        table, found = self.table, {}
        read: dict[str, list[int]] = {}
        for task in tasks:
            others = [other for other in tasks if other != task]
            per_class = probabilities.class_columns(table, self.free, task, others)
            used = [*per_class.values()] or [
                probabilities.lone_column(table, self.free, task, others)
            ]
            if used in read.values():
                raise probabilities.which_predicts(table, used, task)
            read[task.name] = used
            found[task] = probabilities.of_columns(table, per_class or used[0], task)
        shown = "; ".join(
            f"{task} from {columns.named(table, used)}" for task, used in read.items()
        )
        log.info("Read %s predictions from %s: %s.", f"{len(table):,}", table.path, shown)
        rivals = columns.label_like_columns(table, chain.from_iterable(read.values()))
        names = [table.header[index] for index in rivals if index in self.free]
        return found, [name for name in names if columns.task_name(name) not in KNOWN_TASKS]

    def as_labels(self, gold: Mapping[str, Task], declared: list[str]) -> LabelFile:
        """`gold` has the gold file's tasks by column. Probabilities give their likeliest class."""
        table, options = self.table, self.options
        roles = label_files.find_roles(table, options, declared, _FLAG)
        labels = roles.labels or {n: at for n in gold if (at := table.find(n)) is not None}
        is_sure = options.labels or roles.listed
        if roles.labels and not is_sure and label_files.has_rival(table, roles):
            raise columns.which_column(table, "the predictions", _FLAG)
        forced = {name: index for name, index in roles.forced.items() if name in labels}
        by_task = self._columns_of_shares(labels, gold, roles)
        used = [index for each in by_task.values() for index in _indexes(each)]
        found = {
            name: label_files.usual_spelling(single_labels(table.column(index), name, table.place))
            for name, index in (labels | forced).items()
            if index not in used
        }
        for name, each in by_task.items():
            shares, classes = probabilities.of_columns(table, each, gold[name]), gold[name].classes
            likeliest = np.where(np.isnan(shares[:, 0]), -1, shares.argmax(1))
            found[name] = [(*classes, "")[label] for label in likeliest]
        if not found:
            raise columns.which_column(table, "the predictions", _FLAG)
        rest = [index for index in roles.rest if index not in (*used, *labels.values())]
        read = {"id": [roles.ids], "labels": dict.fromkeys([*labels.values(), *used])}
        return LabelFile(
            None if roles.ids is None else ids_in(table, roles.ids),
            found,
            table.path,
            self.texts,
            {table.header[index]: table.column(index) for index in rest},
            {name: classes for name, classes in roles.listed.items() if name in labels},
            columns.describe(table, read, columns.other_columns(table, rest)),
            forced=tuple(forced),
        )

    def _columns_of_shares(
        self, labels: dict[str, int], gold: Mapping[str, Task], roles: Roles
    ) -> dict[str, dict[int, int] | int]:
        """By gold column, the column of each class, or else its one column of probabilities."""
        table, tasks = self.table, list(gold.values())
        shares = {
            name: index
            for name, index in labels.items()
            if are_shares(cells := table.column(index)) and not any(fits(cells, t) for t in tasks)
        }
        free = [*shares.values()] if labels else [n for n in roles.rest if n in self.free]
        found: dict[str, dict[int, int] | int] = {}
        for name, task in gold.items() if free else ():
            others = [other for other in tasks if other != task]
            if per_class := probabilities.class_columns(table, free, task, others):
                found[name] = per_class
            elif name in shares:
                found[name] = shares[name]
        if shares and not found:
            able = [
                name for name, task in gold.items() if len(task.classes) == 2 and not task.parent
            ]
            if len(able := able or [*gold]) > 1 or len(shares) > 1:
                raise AffrontError(
                    f"{table.path}: cannot tell which task's probabilities are in "
                    f"{columns.named(table, free)}. Choose one with {option('--task')}."
                )
            found[able[0]] = free[0]
        return found


def _indexes(found: dict[int, int] | int) -> list[int]:
    return [found] if isinstance(found, int) else list(found.values())


def read_predictions(source: Source, options: ReadOptions, flag: str = _FLAG) -> PredictionFile:
    """The file need not have the named ids or texts. `flag` names its column of answers."""
    table = label_files.read_label_table(source, options, strict=False)
    text = text_to_compare(table, options)
    options = options.but(id=columns.if_present(table, options.id), text=text)
    ids = columns.id_column(table, options)
    free = [columns.named_column(table, name, flag) for name in options.labels]
    free = free or columns.other_columns(table, [ids, *columns.present(table, _NOT_PREDICTIONS)])
    table = columns.whole_rows(table, max(ids or 0, min(free, default=0)))
    texts = texts_in(table, text) if text else None
    return PredictionFile(table, options, ids, texts, free)
