"""The declarations of the corpora that affront knows by name.

Each may have a `[data]` and `[task.NAME]` as a user would write them, and these keys besides:

- `folders` lie under AFFRONT_DATA, and the first one also receives the downloads from `url`, whose
  checksums are in `sha256`. A corpus that is not ours to fetch says what users must `bring`.
- With `by_columns`, its tasks are known by their columns in any file.
- `signatures` are sets of columns by which its own files are known, wherever they lie.
- `meanings` says what each of its classes implies for other corpora's tasks. A class says nothing
  about a task that it omits.
"""

import tomllib
from pathlib import Path
from typing import Any

from affront.data.dataset import Task
from affront.data.declaration import CorpusKeys

CATALOGUE: dict[str, dict[str, Any]] = {
    path.stem: tomllib.loads(path.read_text(encoding="utf-8"))
    for path in sorted(Path(__file__).with_name("declarations").glob("*.toml"))
}


def keys_of(name: str) -> CorpusKeys:
    entry = CATALOGUE[name]
    return CorpusKeys(**entry.get("data", {}), task=entry.get("task", {}))


def tasks_of(name: str) -> tuple[Task, ...]:
    """The tasks of a known corpus whose declaration lists their classes."""
    return tuple(
        Task(task, keys.classes, next(iter(keys.parent.items()), None), filler=keys.filler)
        for task, keys in keys_of(name).task.items()
    )


OLID_TASKS, HATEVAL_TASKS = tasks_of("olid"), tasks_of("hateval")
TASK_OF_COLUMN = {
    entry["task"][task.name]["column"]: task
    for name, entry in reversed(CATALOGUE.items())
    if entry.get("by_columns")
    for task in tasks_of(name)
}
KNOWN_TASKS = {task.name: task for task in TASK_OF_COLUMN.values()}
# By their widths, the headers that the competitions' files of labels leave out.
LABEL_HEADERS = {1: ["label"], 2: ["id", "label"], 4: ["id", "HS", "TR", "AG"]}
