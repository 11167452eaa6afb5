"""How files are read, and what is wrong with their rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from affront._base.errors import AffrontError
from affront.corpora import file_rows, layouts
from affront.corpora.declared import declared_sources, options_for
from affront.corpora.locating import list_files
from affront.data import flaws
from affront.data.dataset import ABSENT, Dataset, Task
from affront.data.declaration import Declaration
from affront.data.keywords import find_keywords
from affront.data.overlap import in_groups, shared_rows
from affront.data.tasks import fits, label_key
from affront.labels import columns
from affront.labels.declared_labels import as_declared
from affront.labels.declared_tasks import declared_tasks
from affront.labels.known import CATALOGUE
from affront.labels.label_numbers import encode_as_written, hierarchy_breaks, ruled_out
from affront.labels.labelled_rows import LabelledRows, columns_for, inferred_tasks
from affront.labels.options import NO_OPTIONS, ReadOptions, read_table
from affront.labels.splits import split_named
from affront.studies.inferring import as_toml, propose
from affront.studies.tables import Record, Records
from affront.tables.frames import Source
from affront.tables.table import Table

_KEYWORDS_PER_TASK = 10
UNREADABLE = "cannot be read"
# A file, its neighbours, how to read it, and whether it is a test.
_Listed = tuple[Source, layouts.CorpusFiles, ReadOptions, bool]


@dataclass(frozen=True, eq=False)
class _CheckedFile:
    path: Source
    is_test: bool
    how: Record
    rows: LabelledRows
    lines: list[int]
    dataset: Dataset
    table: Table

    def flaws(self, kind: str, rows: Sequence[int], detail: str = "") -> Records:
        return [
            {"file": str(self.path), "flaw": kind, "line": self.lines[row], "detail": detail}
            | {"text": self.rows.texts[row]}
            for row in rows
        ]


def check(sources: Sequence[str | Source], options: ReadOptions) -> dict[str, Records]:
    """The tables `files`, `classes`, `keywords`, `declaration`, and `flaws` by place."""
    listed = _listed([(source, _options_of(source, options), False) for source in sources])
    tables, files = _checked(listed)
    return tables | {"declaration": _declaration(sources, *listed[0][:3], files)}


def check_declared(declaration: Declaration) -> dict[str, Records]:
    """The same tables for the files that a declaration names. None needs to be proposed."""
    return _checked(_listed(declared_sources(declaration)))[0] | {"declaration": []}


def _listed(sources: Sequence[tuple[str | Source, ReadOptions, bool]]) -> list[_Listed]:
    return [
        (path, neighbours, options, is_test or path in layouts.test_files(neighbours))
        for source, options, is_test in sources
        for path, neighbours in list_files(source)
    ]


def _checked(listed: list[_Listed]) -> tuple[dict[str, Records], list[_CheckedFile]]:
    files: list[_CheckedFile] = []
    tables: dict[str, Records] = {"files": [], "classes": [], "keywords": [], "flaws": []}
    for path, neighbours, options, is_test in listed:
        try:
            tasks = next((file.dataset.tasks for file in files if file.dataset.tasks), ())
            files.append(_read(path, neighbours, options, tasks, is_test, first=not files))
        except AffrontError as error:
            tables["flaws"].append({"file": str(path), "flaw": UNREADABLE, "detail": str(error)})
    for file in files:
        tables["files"].append({"file": str(file.path), "rows": len(file.lines), **file.how})
        tables["flaws"] += _own_flaws(file)
        for task in file.dataset.tasks:
            for name, rows in _of_task(file, task).items():
                tables[name] += rows
    for place, file in enumerate(files):
        tables["flaws"] += _shared(file, [each for each in files[:place] if not each.is_test])
    return tables, files


def _options_of(source: str | Source, options: ReadOptions) -> ReadOptions:
    """A corpus's name brings its declaration, unless the user says how to read it."""
    return options_for(source, Declaration()) if options == NO_OPTIONS else options


def _declaration(
    sources: Sequence[str | Source],
    path: Source,
    neighbours: layouts.CorpusFiles,
    options: ReadOptions,
    files: Sequence[_CheckedFile],
) -> Records:
    """Propose a declaration for the first file, even if its label columns could not be told."""
    first = next((file for file in files if file.path is path), None)
    if first and first.is_test:
        return []
    named: dict[str, Any] = {"train": str(sources[0])}
    for source in map(str, sources[1:]):
        if split_named(Path(source).name) == "dev":
            named.setdefault("dev", source)
        else:
            named.setdefault("test", []).append(source)
    is_folder = str(sources[0]) != str(path)
    has_dev = "dev" in named or (is_folder and bool(layouts.development_files(neighbours)))
    if options.task:
        entry = CATALOGUE[named["train"]]
        own = {f"task.{name}": keys for name, keys in entry["task"].items()}
        return [{"file": str(path), "toml": as_toml({"data": named | entry["data"]} | own)}]
    try:
        table = first.table if first else read_table(path, options)
        tasks, headers = (first.dataset.tasks, first.rows.label_headers) if first else ((), {})
        is_known = any(headers.get(task.name) != task.name for task in tasks)
        toml = propose(table, options, named, tasks if is_known else (), has_dev)
    except AffrontError:
        return []
    return [{"file": str(path), "toml": toml}]


def _read(
    path: Source,
    neighbours: layouts.CorpusFiles,
    options: ReadOptions,
    known: Sequence[Task],
    is_test: bool,
    first: bool,
) -> _CheckedFile:
    """Read a file as `run` would. The options hold for the first, and for others where they can."""
    table = read_table(path, options, options.hints(may_be_blind=not first), strict=first)
    options = options if first else columns.options_that_apply(table, options)
    names = [task.name for task in known]
    labelled = bool(options.task or columns.label_columns(table, options, names))
    rows = file_rows.rows_in(table, neighbours, options, names, labelled and not is_test)
    lines = [line for _, line in rows.origins]
    rows = file_rows.as_test(rows, path, neighbours).rows
    known = known or declared_tasks(rows, options)
    rows = as_declared(rows, options, known)
    rows = replace(rows, columns={n: c for n, c in rows.columns.items() if any(map(label_key, c))})
    answering = columns_for(rows.columns, known)
    tasks = tuple(t for t in known if t.name in answering and fits(answering[t.name], t))
    if tasks and len(tasks) == len(rows.columns):
        rows = replace(rows, columns=answering)
    else:
        tasks = inferred_tasks(rows)
    source, layout, text = rows.origins[0][0], table.layout, rows.headers.get("text", "text")
    how = {
        "read as": f"{table.encoding}, {layout}" if table.encoding else layout,
        "id": rows.headers.get("id", "row numbers"),
        "text": text if isinstance(text, str) else " and ".join(text),
        "labels": ", ".join(rows.columns) + f" from {source.name}" * (source != path) or "none",
    }
    dataset = encode_as_written(rows, tasks, path.name)
    return _CheckedFile(path, is_test, how, rows, lines, dataset, table)


def _own_flaws(file: _CheckedFile) -> Iterator[Record]:
    yield from file.flaws("empty text", flaws.empty_rows(file.dataset))
    first_rows: dict[str, int] = {}
    for row, id_ in enumerate(file.rows.ids):
        if (first := first_rows.setdefault(id_, row)) != row:
            yield from file.flaws("repeated id", [row], f"as on line {file.lines[first]}")
    for row, fault in hierarchy_breaks(file.rows, file.dataset):
        yield from file.flaws("label breaks the hierarchy", [row], fault)


def _shared(file: _CheckedFile, training: Sequence[_CheckedFile]) -> Records:
    """Each row once, under the first file that has it too."""
    found: Records = []
    done: set[int] = set()
    for earlier in training:
        shared, relabelled = (
            set(rows) - done for rows in shared_rows(earlier.dataset, file.dataset)
        )
        found += file.flaws(f"also in {earlier.path.name}", sorted(shared - relabelled))
        found += file.flaws(f"in {earlier.path.name} with another label", sorted(relabelled))
        done |= shared
        of_groups = np.flatnonzero(in_groups(file.dataset, earlier.dataset.named_groups))
        found += file.flaws(f"its group is also in {earlier.path.name}", of_groups.tolist())
    return found


def _of_task(file: _CheckedFile, task: Task) -> dict[str, Records]:
    dataset, place = file.dataset, {"file": str(file.path), "task": task.name}
    labels, found = dataset.labels[task.name], []
    for first, *others in flaws.conflicts(dataset, task):
        detail = f"line {file.lines[first]} has {task.classes[labels[first]]}"
        differing = [row for row in others if labels[row] != labels[first]]
        found += file.flaws(f"duplicate with another label for {task.name}", differing, detail)
    missing = (labels == ABSENT) & ~ruled_out(task, dataset)
    found += file.flaws(f"no label for {task.name}", np.flatnonzero(missing).tolist())
    # To show a test's would invite tuning on it.
    keywords = [] if file.is_test else find_keywords(dataset.texts, labels)
    found += [
        {"file": str(file.path), "flaw": "leak", "detail": flaws.describe_leak(each, task)}
        for each in flaws.leaks(keywords, labels)
    ]
    counts = np.bincount(labels[labels != ABSENT], minlength=len(task.classes)).tolist()
    return {
        "flaws": found,
        "classes": [
            place | {"class": name, "rows": count, "share": count / max(sum(counts), 1)}
            for name, count in zip(task.classes, counts, strict=True)
        ],
        "keywords": [
            place | {"word": word, "rows": rows, "class": task.classes[label], "share": share}
            for word, label, rows, share in keywords[:_KEYWORDS_PER_TASK]
        ],
    }
