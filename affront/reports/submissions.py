"""Submission files for each competition, read back and checked before they are kept."""

import csv
import io
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from affront._base.errors import AffrontError, unknown
from affront._base.files import whole_file
from affront.data.dataset import Task
from affront.data.ids import require_joinable_ids
from affront.data.tables import Table, read_table
from affront.data.tasks import HATEVAL_TASKS, class_numbers, harmless_class, label_key
from affront.ensemble.decider import Decisions
from affront.experiment.model import applicable_labels

Format = Literal["offenseval", "hateval", "tweeteval", "kaggle", "hasoc"]


@dataclass(frozen=True)
class Submission:
    """What to write. `sample` is the competition's sample submission, for Kaggle and HASOC."""

    format: Format
    task: str
    language: str = "en"
    sample: Path | None = None
    description: Path | None = None

    def tasks(self, available: Sequence[Task]) -> list[Task]:
        """The tasks to predict. HatEval's own subtask names, a and b, stand for its columns."""
        by_name = {task.name: task for task in available}
        names = [self.task if self.task in by_name else self.task.lower()]
        if self.format == "hateval" and names[0] not in by_name:
            names = {"a": ["hs"], "b": [task.name for task in HATEVAL_TASKS]}.get(names[0], names)
        for name in names:
            if name not in by_name:
                raise unknown("task", name, by_name)
        return [by_name[name] for name in names]

    def check(self, ids: Sequence[str], tasks: Sequence[Task], source: object) -> None:
        """Refuse what could not be written, before anything is predicted."""
        if self.description and self.format != "offenseval":
            raise AffrontError("Only OffensEval takes a --description. Leave it out.")
        if self.format != "tweeteval":
            require_joinable_ids(ids, source)
        blank = {
            t.name: Decisions(np.zeros((len(ids), len(t.classes))), np.zeros(len(ids), int))
            for t in tasks
        }
        _sheet(self, ids, tasks, blank)


@dataclass(frozen=True)
class _Sheet:
    """`allowed` has, for each column, the values it may hold; None for ids and probabilities."""

    rows: list[list[str]]
    allowed: list[Sequence[str] | None]
    name: str
    id_column: int | None = 0
    header: list[str] | None = None
    separator: str = ","


def write_submission(
    submission: Submission,
    ids: Sequence[str],
    tasks: Sequence[Task],
    decisions: Mapping[str, Decisions],
    out: Path,
) -> None:
    """An `out` that ends in .zip gets the archive to upload; any other, the bare file."""
    sheet = _sheet(submission, ids, tasks, decisions)
    text = io.StringIO()
    writer = csv.writer(text, delimiter=sheet.separator, lineterminator="\n")
    writer.writerows([*([sheet.header] if sheet.header else []), *sheet.rows])
    zipped = out.suffix.lower() == ".zip"
    if submission.description and not zipped:
        raise AffrontError("A description goes into the archive. Give --out a name ending in .zip.")
    with whole_file(out) as draft:
        if zipped:
            with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
                archive.writestr(sheet.name, text.getvalue())
                if submission.description:
                    archive.writestr("description.txt", submission.description.read_bytes())
            with zipfile.ZipFile(draft) as archive:
                written = archive.read(sheet.name)
        else:
            draft.write_bytes(text.getvalue().encode())
            written = draft.read_bytes()
        _validate(written.decode(), sheet, ids)


def _validate(text: str, sheet: _Sheet, ids: Sequence[str]) -> None:
    rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=sheet.separator))
    rows = rows[bool(sheet.header) :]
    column = sheet.id_column
    if len(rows) != len(ids) or (column is not None and {r[column] for r in rows} != set(ids)):
        raise AffrontError("The submission would not hold every id once. Check the input's ids.")
    for row in rows:
        for value, allowed in zip(row, sheet.allowed, strict=True):
            if allowed and value not in allowed:
                raise AffrontError(f"The submission would hold the unknown label {value!r}.")


def _sheet(
    submission: Submission,
    ids: Sequence[str],
    tasks: Sequence[Task],
    decisions: Mapping[str, Decisions],
) -> _Sheet:
    task = tasks[0]
    labels = decisions[task.name].labels
    if submission.format == "offenseval":
        rows = _rows(ids, [task.classes[label] for label in labels])
        return _Sheet(rows, [None, task.classes], f"subtask_{task.name}.csv".replace("/", "_"))
    if submission.format == "tweeteval":
        name = "hate.txt" if task.name == "hs" else "offensive.txt"
        return _Sheet(_rows(_binary(task, labels)), [("0", "1")], name, id_column=None)
    if submission.format == "hateval":
        # Where HS is 0, the organisers have TR and AG at 0 too.
        applicable = applicable_labels(tasks, decisions)
        columns = [_binary(each, applicable[each.name].clip(0)) for each in tasks]
        name = f"{submission.language}_{'a' if len(tasks) == 1 else 'b'}.tsv"
        return _Sheet(
            _rows(ids, *columns), [None, *[("0", "1")] * len(tasks)], name, separator="\t"
        )
    if submission.sample is None:
        raise AffrontError(
            f"The format {submission.format} copies the competition's sample submission. "
            "Name it with --sample."
        )
    return _like_sample(
        read_table(submission.sample), submission.sample, ids, task, decisions[task.name]
    )


def _like_sample(
    sample: Table, path: Path, ids: Sequence[str], task: Task, decisions: Decisions
) -> _Sheet:
    """The sample's header, row order and other columns, with our answers in place of its own."""
    id_column = next(
        (c for c in range(len(sample.header)) if sorted(sample.column(c)) == sorted(ids)), None
    )
    if id_column is None:
        raise AffrontError(
            f"No column of {path} has the same {len(ids)} ids as the input. "
            "Check that the two files belong together, or name the input's ids with --id-column."
        )
    row_of = {id_: row for row, id_ in enumerate(ids)}
    order = [row_of[id_] for id_ in sample.column(id_column)]
    labels, probabilities = decisions.labels[order], decisions.probabilities[order]
    columns = [sample.column(column) for column in range(len(sample.header))]
    allowed: list[Sequence[str] | None] = [None] * len(columns)

    numbers = class_numbers(task)
    others = [column for column in range(len(columns)) if column != id_column]
    if per_class := {
        c: numbers[key] for c in others if (key := label_key(sample.header[c])) in numbers
    }:
        for column, label in per_class.items():
            columns[column] = [f"{value:.6f}" for value in probabilities[:, label]]
    else:
        column = _answer_column(sample, others, task, path)
        examples = set(columns[column]) - {""}
        if examples and all(
            value.replace(".", "", 1).isdecimal() and "." in value for value in examples
        ):
            columns[column] = [f"{value:.6f}" for value in probabilities[:, 1 - _harmless(task)]]
        elif {label_key(value) for value in examples} <= numbers.keys():
            columns[column], allowed[column] = [task.classes[n] for n in labels], task.classes
        elif examples <= {"0", "1"}:
            columns[column], allowed[column] = _binary(task, labels), ("0", "1")
        else:
            raise AffrontError(
                f"{path} has labels such as {min(examples)!r}, and the task {task.name!r} has "
                f"{', '.join(task.classes)}. Train on the competition's own labels."
            )
    return _Sheet(_rows(*columns), allowed, "submission.csv", id_column, sample.header)


def _answer_column(sample: Table, candidates: list[int], task: Task, path: Path) -> int:
    named = [
        c for c in candidates if sample.header[c].casefold() in (task.name.casefold(), "label")
    ]
    if len(found := named or candidates) != 1:
        raise AffrontError(
            f"Cannot tell which column of {path} takes the answers: {', '.join(sample.header)}. "
            f"Train with a label column of that name; this task is called {task.name!r}."
        )
    return found[0]


def _harmless(task: Task) -> int:
    harmless = harmless_class(task)
    if len(task.classes) != 2 or harmless is None:
        raise AffrontError(
            f"This format wants 0 or 1, and task {task.name!r} has {', '.join(task.classes)}. "
            "Use a task whose classes are 0 and 1, or NOT and one other."
        )
    return harmless


def _binary(task: Task, labels: np.ndarray) -> list[str]:
    return [str(int(flagged)) for flagged in labels != _harmless(task)]


def _rows(*columns: Iterable[str]) -> list[list[str]]:
    return [list(row) for row in zip(*columns, strict=True)]
