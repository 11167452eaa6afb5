"""File: predictions that were made elsewhere. They belong to ids, and nothing is trained."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import BeforeValidator, PlainSerializer

from affront._base.errors import AffrontError, unknown
from affront._base.progress import log
from affront.data.dataset import ABSENT, Dataset, Task
from affront.data.duplicates import duplicate_key
from affront.features.normalised import Preset
from affront.labels.options import read_options
from affront.labels.pairing import rows_by_id
from affront.labels.predictions import PredictionFile, read_predictions
from affront.models.base import Member, Settings
from affront.models.capabilities import Given
from affront.tables.frames import (
    Frame,
    Source,
    as_file_names,
    as_source,
    as_sources,
    as_written,
    is_column,
    is_same,
    is_table,
    located_file,
)


def one_table(value: Any) -> str | Frame:
    return as_written(as_source(value, "predictions"))


def tables_of_tests(value: Any) -> list[str | Frame] | dict[str, str | Frame]:
    """The tables of predictions, as a list in the order of the test sets or as a dict by name."""
    if isinstance(value, Mapping) and not _is_dict_of_columns(value):
        return {
            name: as_written(as_source(file, "test_predictions")) for name, file in value.items()
        }
    return [*map(as_written, as_sources(value, "test_predictions"))]


def _is_dict_of_columns(value: Mapping[str, Any]) -> bool:
    def holds_cells(cells: Any) -> bool:
        return is_column(cells) and not is_table(cells)

    return any(map(holds_cells, value.values()))


_AS_NAMES = PlainSerializer(as_file_names, when_used="json")


class FileSettings(Settings):
    locations: ClassVar[tuple[str, ...]] = ("predictions", "test_predictions")
    table_readers: ClassVar = {"predictions": one_table, "test_predictions": tables_of_tests}

    normaliser: Preset = "none"
    predictions: Annotated[Any, BeforeValidator(one_table), _AS_NAMES]
    test_predictions: Annotated[Any, BeforeValidator(tables_of_tests), _AS_NAMES] = ()
    id_column: str | None = None
    column: str | None = None
    # Vouches that its model saw no label of the rows that it predicts, however well it scores.
    out_of_fold: bool = False


class File(Member[FileSettings]):
    settings_type = FileSettings
    multi_task = True

    @classmethod
    def answers_tests(cls, written: Mapping[str, Any]) -> bool:
        return bool(written.get("test_predictions"))

    @classmethod
    def vouches(cls, settings: FileSettings) -> bool:
        return settings.out_of_fold

    def of_training_rows(self, rows: Dataset, held_out: np.ndarray | bool = True) -> Given:
        """The training rows' probabilities.

        Rows that are never `held_out` get NaN, and the file need not have them.
        """
        needed = {task: (rows.labels[task.name] != ABSENT) & held_out for task in self.tasks}
        given = self._joined(located_file(self.settings.predictions), rows, needed)
        return {
            n: np.where(np.reshape(held_out, (-1, 1)), shares, np.nan)
            for n, shares in given.items()
        }

    def of_tests(self, tests: Sequence[Dataset], train: Dataset) -> list[Given]:
        """The probabilities for each test set. One that tests none of its tasks needs no file."""
        tested = [test for test in tests if any(task.name in test.labels for task in self.tasks)]
        sources = self._test_sources([test.name for test in tested])
        taken = [(located_file(self.settings.predictions), train)]
        given = {}
        for test in tested:
            source = located_file(sources[test.name])
            for earlier, rows in taken:
                if is_same(earlier, source) and not set(rows.ids).isdisjoint(test.ids):
                    raise AffrontError(
                        f"{rows.name} and the test set {test.name} use the same ids, so {source} "
                        "cannot hold the predictions of both. Give each its own file."
                    )
            taken.append((source, test))
            tasks = [task for task in self.tasks if task.name in test.labels]
            given[test.name] = self.of_new_rows(source, test, tasks)
        return [given.get(test.name, {}) for test in tests]

    def of_new_rows(self, source: Source, rows: Dataset, tasks: Sequence[Task]) -> Given:
        return self._joined(source, rows, {task: np.ones(len(rows), bool) for task in tasks})

    def _joined(self, source: Source, rows: Dataset, needed: dict[Task, np.ndarray]) -> Given:
        """Each task's probabilities for `rows`. `needed` masks those that must be in the file."""
        names = [
            n for task in needed for n in (task.name, *(f"{task.name}_{c}" for c in task.classes))
        ]
        settings = self.settings
        options = read_options(id=settings.id_column, labels=settings.column, likely=names)
        file = read_predictions(source, options, "the setting `column`")
        if file.ids is None or file.options.id != options.id:
            raise AffrontError(
                f"{source} has no column {options.id or 'id'!r}, and predictions are joined by id. "
                "Add one, or name it in the member's setting `id_column`."
            )
        by_task, unread = file.as_probabilities(list(needed))
        is_needed = np.any([*needed.values()], axis=0)
        found = rows_by_id(rows.ids, rows.name, file.ids, source, is_needed)
        _check_texts(file, rows, found)
        given = {t.name: _of_rows(t, by_task[t], found, needed[t], rows, source) for t in needed}
        for task in given.keys() & rows.labels.keys() if unread else ():
            known = np.flatnonzero(rows.labels[task] != ABSENT)
            if len(known) and (given[task][known, rows.labels[task][known]] == 1).all():
                raise AffrontError(
                    f"In {source}, the answers to {task} equal the gold labels, and may be their "
                    f"copy beside {unread[0]!r}. Name the predictions in the setting `column`."
                )
        return given

    def _test_sources(self, names: list[str]) -> Mapping[str, str | Frame]:
        written = self.settings.test_predictions
        if not isinstance(written, Mapping):
            written = dict(zip(names, written, strict=True)) if len(written) == len(names) else {}
        if absent := [name for name in names if name not in written]:
            if strange := [name for name in written if name not in names]:
                raise unknown("test set in test_predictions", strange[0], names)
            example = "{" + ", ".join(f'{name} = "FILE"' for name in names) + "}"
            raise AffrontError(
                f"A File member needs one file of predictions for each test set, {absent[0]} too. "
                f"Set its test_predictions to {'that file' if len(names) == 1 else example}."
            )
        return written


def _of_rows(
    task: Task,
    given: np.ndarray,
    found: np.ndarray,
    needed: np.ndarray,
    rows: Dataset,
    source: Source,
) -> np.ndarray:
    is_empty = np.isnan(given[found, 0]) | (found < 0)
    if len(blanks := np.flatnonzero(is_empty & needed)):
        # A model may leave a task out where its own answer to the parent rules the task out.
        if not task.parent:
            raise AffrontError(
                f"{source} has no prediction of {task.name} for the id {rows.ids[blanks[0]]!r}. "
                "Fill it in."
            )
        no_answer = "%s leaves %s empty in %d rows. There, it favours no class."
        log.warning(no_answer, source, task.name, len(blanks))
    return np.where(is_empty[:, None], 1 / len(task.classes), given[found])


def _check_texts(file: PredictionFile, rows: Dataset, found: np.ndarray) -> None:
    if file.texts is None:
        return
    pairs = [(text, file.texts[at]) for text, at in zip(rows.texts, found, strict=True) if at >= 0]
    # Under the same id, some texts may have been cleaned.
    if 2 * sum(duplicate_key(one) != duplicate_key(other) for one, other in pairs) > len(pairs):
        raise AffrontError(
            f"Most ids of {file.table.path} have other texts in {rows.name}, so it predicts other "
            "rows. Name the right file, or drop its texts if they were only changed."
        )
