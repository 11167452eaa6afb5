"""Submission files for each competition, read back and checked before they are kept."""

import csv
import io
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from affront._base.errors import AffrontError, look_up, option, unknown
from affront._base.files import whole_file
from affront._base.progress import log
from affront.data.dataset import Task
from affront.data.tasks import by_declared_name
from affront.ensemble.decider import Decisions
from affront.inference.model import applicable_labels
from affront.labels.known import HATEVAL_TASKS
from affront.labels.options import read_table
from affront.reports.sample_submissions import as_binary, fill_sample, own_column
from affront.tables.delimited import long_cells
from affront.tables.frames import Source
from affront.tables.ids import require_joinable_ids

_ByTask = Mapping[str, Decisions]
_HATEVAL_LANGUAGES = ("en", "es")
_HATEVAL_SUBTASKS = {"a": [HATEVAL_TASKS[0].name], "b": [task.name for task in HATEVAL_TASKS]}
EDOS_ID = "rewire_id"
# The formats in which one file can answer every task.
WITH_ALL_TASKS = ("table", "kaggle", "hasoc")


@dataclass(frozen=True)
class Submission:
    """What to write. `sample` is the competition's sample submission, for Kaggle and HASOC.

    Without a `task`, a format that has a column for each answers all.
    """

    format: str
    task: str
    language: str = "en"
    sample: Source | None = None
    description: Path | None = None

    def tasks(self, available: Sequence[Task]) -> list[Task]:
        """The tasks to predict. HatEval's own subtask names, a and b, stand for its columns.

        A sample submission adds every task that it has a column for.
        """
        by_name = by_declared_name(available)
        names = [self.task if self.task in by_name else self.task.lower()]
        if self.format == "hateval" and names[0] not in by_name:
            names = _HATEVAL_SUBTASKS.get(names[0], names)
        tasks = [task for name in filter(None, names) for task in look_up("task", name, by_name)]
        if self.sample and _FORMATS.get(self.format) is _like_the_sample:
            sample = read_table(self.sample)
            tasks = [t for t in available if t in tasks or own_column(sample, t) is not None]
        elif len(tasks) > 1 and self.format not in (*WITH_ALL_TASKS, "hateval"):
            raise AffrontError(
                f"The task {self.task!r} has several labels, and the format {self.format} takes "
                f"one. Set {option('--format')} to table, or name one label."
            )
        return tasks or list(available)

    def check(self, ids: Sequence[str], tasks: Sequence[Task], source: object) -> None:
        """Refuse what could not be written, before anything is predicted."""
        if self.description and self.format != "offenseval":
            raise AffrontError(f"Only OffensEval takes a {option('--description')}. Leave it out.")
        if self.format != "tweeteval":
            require_joinable_ids(ids, source)
        blank = {
            t.name: Decisions(np.zeros((len(ids), len(t.classes))), np.zeros(len(ids), int))
            for t in tasks
        }
        _contents(self, ids, tasks, blank)


@dataclass(frozen=True)
class _Contents:
    """`allowed` has, for each column, the values it may hold; None for ids and probabilities."""

    rows: list[list[str]]
    allowed: list[Sequence[str] | None]
    name: str
    id_column: int | None = 0
    header: list[str] | None = None
    separator: str = ","
    copied: Sequence[str] = ()


def write_submission(
    submission: Submission, ids: Sequence[str], tasks: Sequence[Task], decisions: _ByTask, out: Path
) -> None:
    """An `out` that ends in .zip gets the archive to upload; any other, the bare file."""
    contents = _contents(submission, ids, tasks, decisions)
    text = io.StringIO()
    writer = csv.writer(text, delimiter=contents.separator, lineterminator="\n")
    writer.writerows([*([contents.header] if contents.header else []), *contents.rows])
    zipped = out.suffix.lower() == ".zip"
    if submission.description and not zipped:
        raise AffrontError(
            f"A description goes into the archive. Give {option('--out')} a name ending in .zip."
        )
    with whole_file(out) as draft:
        if zipped:
            with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
                archive.writestr(contents.name, text.getvalue())
                if submission.description:
                    archive.writestr("description.txt", submission.description.read_bytes())
            with zipfile.ZipFile(draft) as archive:
                written = archive.read(contents.name)
        else:
            draft.write_bytes(text.getvalue().encode())
            written = draft.read_bytes()
        _validate(written.decode(), contents, ids)
    if contents.copied:
        log.info("Copied from the sample as they are: %s.", ", ".join(contents.copied))


@long_cells()
def _validate(text: str, contents: _Contents, ids: Sequence[str]) -> None:
    rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=contents.separator))
    rows = rows[bool(contents.header) :]
    column = contents.id_column
    if len(rows) != len(ids) or (column is not None and {r[column] for r in rows} != set(ids)):
        raise AffrontError("The submission would not hold every id once. Check the input's ids.")
    for row in rows:
        for value, allowed in zip(row, contents.allowed, strict=True):
            if allowed and value not in allowed:
                raise AffrontError(f"The submission would hold the unknown label {value!r}.")


def _contents(
    submission: Submission, ids: Sequence[str], tasks: Sequence[Task], decisions: _ByTask
) -> _Contents:
    return look_up("format", submission.format, _FORMATS)(submission, ids, tasks, decisions)


def _offenseval(
    submission: Submission, ids: Sequence[str], tasks: Sequence[Task], decisions: _ByTask
) -> _Contents:
    task = tasks[0]
    rows = _rows(ids, [task.classes[label] for label in decisions[task.name].labels])
    return _Contents(rows, [None, task.classes], f"subtask_{task.name}.csv".replace("/", "_"))


def _tweeteval(
    submission: Submission, ids: Sequence[str], tasks: Sequence[Task], decisions: _ByTask
) -> _Contents:
    task = tasks[0]
    rows = _rows(as_binary(task, decisions[task.name].labels))
    name = "hate.txt" if task.name == "hs" else "offensive.txt"
    return _Contents(rows, [("0", "1")], name, id_column=None)


def _hateval(
    submission: Submission, ids: Sequence[str], tasks: Sequence[Task], decisions: _ByTask
) -> _Contents:
    if submission.language not in _HATEVAL_LANGUAGES:
        raise unknown("language", submission.language, _HATEVAL_LANGUAGES)
    # Where HS is 0, the organisers have TR and AG at 0 too.
    applicable = applicable_labels(tasks, decisions)
    columns = [as_binary(each, applicable[each.name].clip(0)) for each in tasks]
    name = f"{submission.language}_{'a' if len(tasks) == 1 else 'b'}.tsv"
    return _Contents(_rows(ids, *columns), [None, *[("0", "1")] * len(tasks)], name, separator="\t")


def _edos(
    submission: Submission, ids: Sequence[str], tasks: Sequence[Task], decisions: _ByTask
) -> _Contents:
    contents = _offenseval(submission, ids, tasks, decisions)
    return replace(contents, header=[EDOS_ID, "label_pred"])


def _table(
    submission: Submission, ids: Sequence[str], tasks: Sequence[Task], decisions: _ByTask
) -> _Contents:
    """A task that does not apply has its filler, or an empty cell."""
    applicable = applicable_labels(tasks, decisions)
    allowed = [(*task.classes, task.filler or "") for task in tasks]
    columns = [
        [names[n] for n in applicable[t.name]] for t, names in zip(tasks, allowed, strict=True)
    ]
    header = ["id", *(task.name for task in tasks)]
    return _Contents(_rows(ids, *columns), [None, *allowed], "submission.csv", header=header)


def _like_the_sample(
    submission: Submission, ids: Sequence[str], tasks: Sequence[Task], decisions: _ByTask
) -> _Contents:
    if submission.sample is None:
        raise AffrontError(
            f"The format {submission.format} copies the competition's sample submission. "
            f"Name it with {option('--sample')}."
        )
    sample = read_table(submission.sample)
    named = [
        t for name in (submission.task, submission.task.lower()) for t in tasks if t.name == name
    ]
    chosen = (*named, *tasks)[0]
    cells, allowed, id_column, copied = fill_sample(sample, ids, chosen, tasks, decisions)
    return _Contents(
        _rows(*cells), allowed, "submission.csv", id_column, sample.header, copied=copied
    )


def _rows(*columns: Iterable[str]) -> list[list[str]]:
    return [list(row) for row in zip(*columns, strict=True)]


_FORMATS = {
    "offenseval": _offenseval,
    "hateval": _hateval,
    "tweeteval": _tweeteval,
    "edos": _edos,
    "table": _table,
    "kaggle": _like_the_sample,
    "hasoc": _like_the_sample,
}
