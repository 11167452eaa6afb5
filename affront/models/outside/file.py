"""File: predictions that were made elsewhere. They belong to ids, and nothing is trained."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import BeforeValidator, PlainSerializer

from affront._base.errors import AffrontError, unknown
from affront.data.dataset import ABSENT, Dataset, Task
from affront.features.normalised import Preset
from affront.labels.prediction_files import read_predictions
from affront.models.base import Member, Settings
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

# Probabilities by task.
Given = dict[str, np.ndarray]


def one_table(value: Any) -> str | Frame:
    return as_written(as_source(value, "predictions"))


def tables_of_tests(value: Any) -> list[str | Frame] | dict[str, str | Frame]:
    """The tables of predictions, as a list in the order of the test sets or as a dict by name."""
    if isinstance(value, Mapping) and not _is_dict_of_columns(value):
        return {name: as_written(as_source(own, "test_predictions")) for name, own in value.items()}
    return [*map(as_written, as_sources(value, "test_predictions"))]


def _is_dict_of_columns(value: Mapping[str, Any]) -> bool:
    def holds_cells(own: Any) -> bool:
        return is_column(own) and not is_table(own)

    return any(map(holds_cells, value.values()))


_AS_NAMES = PlainSerializer(as_file_names, when_used="json")


class FileSettings(Settings):
    locations: ClassVar[tuple[str, ...]] = ("predictions", "test_predictions")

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

    def of_training_rows(self, rows: Dataset, held_out: np.ndarray | bool = True) -> Given:
        """The training rows' probabilities.

        Rows that are never `held_out` get NaN, and the file need not have them.
        """
        needed = {task: (rows.labels[task.name] != ABSENT) & held_out for task in self.tasks}
        given = self._joined(located_file(self.settings.predictions), rows, needed)
        return {n: np.where(np.reshape(held_out, (-1, 1)), own, np.nan) for n, own in given.items()}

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
        settings = self.settings
        file = read_predictions(source, list(needed), settings.id_column, settings.column)
        return file.of(rows, needed)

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
