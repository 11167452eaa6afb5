"""Which submission files answer a test set, and what each is called."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from affront._base.errors import AffrontError, option
from affront.corpora.layouts import safe_name
from affront.data.dataset import ABSENT, Dataset, Task
from affront.labels.known import HATEVAL_TASKS
from affront.reports.submissions import EDOS_ID, WITH_ALL_TASKS, Submission

_TWEETEVAL_TESTS = ("hate", "offensive")
_ENDINGS = {"edos": ".csv", "tweeteval": ".txt"}


def by_file(asked: Submission, tasks: Sequence[Task], out: Path) -> dict[Path, Submission]:
    """What `submit` writes to `out`, which is a folder if several tasks need a file each."""
    if asked.task or asked.format in WITH_ALL_TASKS:
        return {out: asked}
    if len(tasks) == 1 and not out.is_dir():
        return {out: replace(asked, task=tasks[0].name)}
    if not out.is_dir() and (out.suffix or out.exists()):
        raise AffrontError(
            f"Say with {option('--task')} which task to answer: "
            f"{', '.join(task.name for task in tasks)}. For a file of each, give "
            f"{option('--out')} a folder."
        )
    return {out / name: submission for name, submission in _for_every_task(asked, tasks).items()}


def _for_every_task(like: Submission, tasks: Sequence[Task]) -> dict[str, Submission]:
    """A submission for each task, by file name, in a format that takes a file for each."""
    names = [task.name for task in tasks]
    if like.format == "hateval":
        names = ["a", "b"] if names == [task.name for task in HATEVAL_TASKS] else ["a"]
    files = [safe_name(name) for name in names]
    if len(set(map(str.casefold, files))) < len(files):
        files = [f"{place}_{name}" for place, name in enumerate(files, 1)]
    ending = _ENDINGS.get(like.format, ".zip")
    return {f + ending: replace(like, task=name) for f, name in zip(files, names, strict=True)}


def for_test_set(test: str, tasks: Sequence[Task], id_column: str | None) -> dict[str, Submission]:
    """A test set's submissions by file name, in the format of the competition that it is from."""
    names = [task.name for task in tasks]
    if test in _TWEETEVAL_TESTS and names in (["a"], ["hs"]):
        return {f"{test}.txt": Submission("tweeteval", names[0])}
    if any(task.label_of for task in tasks):
        return {f"{test}.csv": Submission("table", "")}
    if "hs" in names:
        language = "es" if "es" in test.replace("-", "_").split("_") else "en"
        like = Submission("hateval", "", language)
    else:
        like = Submission("edos" if id_column == EDOS_ID else "offenseval", "")
    stem = test if like.format == "hateval" else None
    return {
        f"{stem or test.removesuffix(f'_{submission.task}')}_{name}": submission
        for name, submission in _for_every_task(like, tasks).items()
    }


def rows_to_answer(submission: Submission, test: Dataset) -> np.ndarray:
    """EDOS's organisers test a finer task on the rows that have a label for it."""
    if submission.format == "edos" and (known := test.labels[submission.task] != ABSENT).any():
        return np.flatnonzero(known)
    return np.arange(len(test))
