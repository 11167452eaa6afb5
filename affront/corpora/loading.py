"""Datasets from a corpus's name, a folder or a file. Other layers read data through here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from affront._base.errors import AffrontError, unknown
from affront._base.progress import log
from affront.corpora import layouts, other_corpora
from affront.corpora.catalogue import CORPUS_NAMES, corpus_files, is_available
from affront.corpora.posts import read_posts
from affront.data.dataset import ABSENT, Corpus, Dataset, Task
from affront.data.duplicates import duplicate_key
from affront.data.tasks import KNOWN_TASKS, OLID_TASKS, fits, label_key
from affront.files.frames import Frame, Source
from affront.files.ids import require_joinable_ids
from affront.files.label_files import LabelFile, load_labels
from affront.files.labelled_rows import (
    LabelledRows,
    columns_for,
    encode,
    own_tasks,
    with_implied_parents,
)
from affront.files.sources import plain_name
from affront.files.tables import NO_OPTIONS, ReadOptions

__all__ = [
    "LabelFile",
    "is_available",
    "list_files",
    "load_corpus",
    "load_extra",
    "load_labels",
    "load_tests",
    "load_texts",
    "require_joinable_ids",
    "source_name",
    "with_tests",
]


def load_texts(path: Source, options: ReadOptions = NO_OPTIONS) -> Dataset:
    """Ids and texts, one row out for each row in."""
    posts = read_posts(path, options)
    return Dataset(_file_name(path), posts.ids, posts.texts)


def load_corpus(source: str | Source, options: ReadOptions = NO_OPTIONS) -> Corpus:
    """Training rows and their tasks. A name or a folder brings its test sets along."""
    found = _locate(source)
    rows, marked = _training_rows(found, options)
    train = encode(rows, own_tasks(rows), found.name)
    unlabelled = np.flatnonzero(np.all([own == ABSENT for own in train.labels.values()], axis=0))
    if len(unlabelled):
        first = rows.place(int(unlabelled[0]))
        log.warning("Rows without a label teach nothing: %d, from %s.", len(unlabelled), first)
    tests = (
        []
        if found.file
        else _test_rows(layouts.test_files(found.files), found, train.tasks, options)
    )
    tests += [layouts.TestRows(f"{found.name}_test", own) for own in marked]
    _name_unread_tables(found, [rows, *(test.rows for test in tests)])
    return Corpus(train, tuple(_test_sets(found, tests, train.tasks)))


def load_tests(
    source: str | Source, tasks: tuple[Task, ...], options: ReadOptions = NO_OPTIONS
) -> list[Dataset]:
    """A file as a test set, or all those of a folder or corpus, for the training tasks."""
    found = _locate(source)
    paths = [found.file] if found.file else layouts.test_files(found.files)
    if not paths:
        raise AffrontError(f"{source} holds no file with 'test' in its name. Name the file itself.")
    read = _test_rows(paths, found, tasks, options)
    _name_unread_tables(found, [test.rows for test in read])
    if tests := _test_sets(found, read, tasks):
        return tests
    raise AffrontError(f"{source} tests none of the tasks {_listed(tasks)}. Choose another file.")


def with_tests(
    corpus: Corpus, sources: Sequence[str | Source], options: ReadOptions = NO_OPTIONS
) -> Corpus:
    """The corpus with further test sets, each under a name of its own."""
    tests = {test.name: test for test in corpus.tests}
    for source in sources:
        for test in load_tests(source, corpus.train.tasks, options):
            name = test.name if test.name not in tests else f"{test.name}_{len(tests) + 1}"
            tests[name] = replace(test, name=name)
    return Corpus(corpus.train, tuple(tests.values()))


def load_extra(source: str | Source, tasks: tuple[Task, ...]) -> Dataset:
    """More training rows, with labels for those of `tasks` that the source can serve."""
    found = _locate(source)
    rows, marked = _training_rows(found, NO_OPTIONS, tasks)
    columns = with_implied_parents(rows.columns)
    if rows.corpus in other_corpora.MEANINGS:
        # These corpora are nobody's benchmark here, so their labelled test files train too.
        paths = [] if found.file else layouts.test_files(found.files)
        tests = [*marked, *(layouts.read_rows(path, found.files, NO_OPTIONS) for path in paths)]
        if tests := [test for test in tests if test.columns]:
            log.info("%s is extra data, so its labelled test rows train too.", source)
        rows = other_corpora.merge([rows, *tests])
        columns = other_corpora.shared_task_labels(rows) | {
            task.name: rows.columns[task.name]
            for task in tasks
            if fits(rows.columns.get(task.name, ()), task)
        }
    _name_unread_tables(found, [rows])
    extra = encode(replace(rows, columns=columns_for(columns, tasks)), tasks, found.name)
    if all((labels == ABSENT).all() for labels in extra.labels.values()):
        raise AffrontError(
            f"{source} has no labels for any of the tasks {_listed(tasks)}. "
            "Leave it out, or name its label column after the task and use the task's classes."
        )
    log.info("Read extra rows from %s.", extra.reading)
    if rows.corpus == "solid" and is_available("offenseval2020"):
        # That test was drawn from SOLID, and a model may be given it long after its run.
        tested = load_tests("offenseval2020", OLID_TASKS)
        keys = {duplicate_key(text) for test in tested for text in test.texts}
        return extra.take(np.flatnonzero([duplicate_key(text) not in keys for text in extra.texts]))
    return extra


def source_name(source: str) -> str:
    """The name that its rows will have. Nothing is downloaded."""
    return source if source in CORPUS_NAMES else _locate(source).name


def list_files(source: str | Source) -> list[tuple[Source, layouts.CorpusFiles]]:
    """The file, or a corpus's training and then its test files, each with its neighbours."""
    found = _locate(source)
    if found.file:
        return [(found.file, found.files)]
    tests = layouts.test_files(found.files)
    try:
        training = layouts.training_files(found.files, source)
    except AffrontError:
        if not tests:
            raise
        training = []
    return [(path, found.files) for path in (*training, *tests)]


@dataclass(frozen=True)
class _Located:
    """`file` is set where the user named one. `files` then holds its neighbours."""

    given: str
    name: str
    files: layouts.CorpusFiles
    file: Source | None = None


def _locate(source: str | Source) -> _Located:
    if isinstance(source, Frame):
        return _Located(source.name, source.name, {}, source)
    given, path = str(source), Path(source)
    if given in CORPUS_NAMES and not (isinstance(source, Path) and path.exists()):
        return _Located(given, given, corpus_files(given))
    if path.is_dir():
        return _Located(given, layouts.safe_name(path.resolve().name), layouts.files_in(path))
    if path.exists() or path.suffix or len(path.parts) > 1:
        return _Located(given, _file_name(path), layouts.files_in(path.parent), path)
    raise unknown("corpus, folder or file", given, CORPUS_NAMES)


def _file_name(path: Source) -> str:
    return layouts.safe_name(Path(plain_name(path)).stem)


def _training_rows(
    source: _Located, options: ReadOptions, tasks: Sequence[Task] = ()
) -> tuple[LabelledRows, list[LabelledRows]]:
    """The rows to train on, and those that a split column marks as a test."""
    paths = [source.file] if source.file else layouts.training_files(source.files, source.given)
    parts, tests = [], []
    for path in paths:
        rows = layouts.read_rows(
            path, source.files, options, [t.name for t in tasks], training=True
        )
        rest, marked = rows.apart()
        if rows.split and rest.ids:
            kept = "%s: %r marks %d rows as test rows. They were kept out of the training rows."
            log.warning(kept, path, rows.split[0], len(marked.ids))
            rows = rest
            tests.append(marked)
        elif rows.split:
            log.warning("%s: training on rows that %r all marks as test rows.", path, rows.split[0])
        parts.append(rows)
    return other_corpora.merge(parts), tests


def _test_rows(
    paths: Sequence[Source], source: _Located, tasks: tuple[Task, ...], options: ReadOptions
) -> list[layouts.TestRows]:
    tests = []
    for path in paths:
        rows = layouts.read_rows(path, source.files, options, [task.name for task in tasks])
        rest, marked = rows.apart()
        if rows.split and rest.ids:
            log.warning(
                "%s: only the rows that %r marks as test rows are tested.", path, rows.split[0]
            )
            rows = marked
        tests.append(layouts.as_test(rows, path, source.files))
    return tests


def _name_unread_tables(source: _Located, parts: list[LabelledRows]) -> None:
    read = {path for rows in parts for path in rows.readings}
    unread = [path.name for path in layouts.tables_in(source.files) if path not in read]
    # Wikipedia Talk's reader opens the annotations itself.
    if unread and not source.file and parts[0].corpus != "wikipedia":
        log.warning("%s: did not read %s.", source.given, ", ".join(unread))


def _test_sets(
    source: _Located, read: list[layouts.TestRows], tasks: tuple[Task, ...]
) -> list[Dataset]:
    tests: dict[str, Dataset] = {}
    for test in read:
        name = source.name if test.name == "test" and not source.file else test.name
        if name in tests:
            name = f"{name}_{len(tests) + 1}"
        if dataset := _test_set(test, tasks, name):
            tests[name] = dataset
        elif not source.file:
            path = next(iter(test.rows.readings))
            log.warning("%s tests none of the tasks %s; left it out.", path, _listed(tasks))
    return list(tests.values())


def _test_set(test: layouts.TestRows, tasks: tuple[Task, ...], name: str) -> Dataset | None:
    # A label column that is empty throughout marks a blind test.
    given = {
        column: labels
        for column, labels in test.rows.columns.items()
        if any(map(label_key, set(labels)))
    }
    columns = columns_for(given, tasks)
    if not columns and len(given) == 1 and not given.keys() & KNOWN_TASKS.keys():
        # Encoding will say which label does not fit.
        columns = {tasks[0].name: next(iter(given.values()))}
    if given:
        tested = [task for task in tasks if task.name in columns]
    elif test.subtask:
        classes = KNOWN_TASKS[test.subtask].classes
        tested = [task for task in tasks if fits(classes, task)]
    else:
        tested = list(tasks)
    return encode(replace(test.rows, columns=columns), tested, name) if tested else None


def _listed(tasks: Sequence[Task]) -> str:
    return ", ".join(f"{task.name} ({'/'.join(task.classes)})" for task in tasks)
