"""Datasets from a corpus's name, a folder or a file, read with given options."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from affront._base.errors import AffrontError
from affront._base.progress import log
from affront.corpora import file_rows, layouts, other_corpora
from affront.corpora.locating import Located, is_available, locate
from affront.corpora.posts import stream_posts
from affront.data.dataset import ABSENT, Corpus, Dataset, Task, concatenate
from affront.data.declaration import Declaration
from affront.data.duplicates import duplicate_key
from affront.data.hierarchy import with_coarser
from affront.data.tasks import fits, label_key, with_classes
from affront.labels.declared_labels import as_declared
from affront.labels.declared_tasks import declared_tasks, keys_of_task
from affront.labels.known import KNOWN_TASKS, OLID_TASKS
from affront.labels.label_numbers import encode
from affront.labels.labelled_rows import (
    LabelledRows,
    columns_for,
    inferred_tasks,
    join,
    with_implied_parents,
)
from affront.labels.options import NO_OPTIONS, UNLABELLED, ReadOptions
from affront.tables.frames import Source
from affront.tables.sources import by_whole


def load_texts(
    path: Source, options: ReadOptions = UNLABELLED, usual: ReadOptions = NO_OPTIONS
) -> Dataset:
    """Ids and texts, one row out for each row in."""
    parts = [posts.rows for posts in stream_posts(path, options, usual)]
    return replace(concatenate(parts, ()), name=layouts.file_name(path))


def load_corpus(
    source: str | Source, options: ReadOptions = NO_OPTIONS, dev: str | Source | None = None
) -> Corpus:
    """Training rows and their tasks. A name or a folder brings its test sets along.

    `dev` takes the place of the source's own development rows.
    """
    found = locate(source)
    raw, marked = _training_rows(found, options, dev=None if dev is None else locate(dev))
    rows = as_declared(raw, options)
    tasks = declared_tasks(raw, options) if options.task else inferred_tasks(rows)
    train = encode(rows, tasks, found.name)
    _warn_of_unlabelled(train, rows)
    tests = [] if found.file else _test_rows(found, tasks, options)
    tests += [file_rows.TestRows(f"{found.name}_test", each) for each in marked]
    _name_unread_tables(found, [rows, *(test.rows for test in tests)])
    keys = options.task or {
        task.name: keys_of_task(task, rows.label_headers.get(task.name)) for task in tasks
    }
    return Corpus(
        train,
        tuple(_test_sets(found, tests, tasks, options)),
        Declaration(task=dict(keys)),
        {role: name for role, name in rows.headers.items() if role not in ("split", "group")},
    )


def load_tests(
    source: str | Source, tasks: tuple[Task, ...], options: ReadOptions = NO_OPTIONS
) -> list[Dataset]:
    """A file as a test set, or all those of a folder or corpus, for the training tasks."""
    found = locate(source)
    read = _test_rows(found, tasks, options) or _tests_within(found, tasks, options)
    _name_unread_tables(found, [test.rows for test in read])
    if tests := _test_sets(found, read, tasks, options):
        return tests
    raise AffrontError(
        f"{source} tests none of the tasks {with_classes(tasks)}. Choose another file."
    )


def load_extra(
    source: str | Source, tasks: tuple[Task, ...], options: ReadOptions = NO_OPTIONS
) -> Dataset:
    """More training rows, with labels for those of `tasks` that the source can serve."""
    found = locate(source)
    rows, marked = _training_rows(found, options, tasks)
    declared = as_declared(rows, options, tasks)
    columns = with_implied_parents(declared.columns)
    if rows.corpus not in other_corpora.MEANINGS:
        rows = declared
    else:
        # These corpora are nobody's benchmark here, so their labelled test files train too.
        paths = [] if found.file else layouts.test_files(found.files)
        tests = [*marked, *(file_rows.read_rows(path, found.files, NO_OPTIONS) for path in paths)]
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
            f"{source} has no labels for any of the tasks {with_classes(tasks)}. "
            "Leave it out, or name its label column after the task and use the task's classes."
        )
    log.info("Read extra rows from %s.", extra.reading)
    if rows.corpus == "solid" and is_available("offenseval2020"):
        # That test was drawn from SOLID, and a model may be given it long after its run.
        tested = load_tests("offenseval2020", OLID_TASKS)
        keys = {duplicate_key(text) for test in tested for text in test.texts}
        return extra.take(np.flatnonzero([duplicate_key(text) not in keys for text in extra.texts]))
    return extra


def _training_rows(
    source: Located, options: ReadOptions, tasks: Sequence[Task] = (), dev: Located | None = None
) -> tuple[LabelledRows, list[LabelledRows]]:
    """The rows to train on, and those that a split column marks as a test.

    With `tasks`, they are extra rows, which need not have all the columns that `options` names.
    """
    paths = [source.file] if source.file else layouts.training_files(source.files, source.given)
    parts, tests = [], []
    for place, path in enumerate(paths):
        is_dev = place > 0 and path in layouts.development_files(source.files)
        applied = options.but(split=None) if is_dev else options
        rows = file_rows.read_rows(
            path, source.files, applied, [t.name for t in tasks], True, bool(tasks)
        )
        rest, marked = rows.apart("test")
        if marked.ids and rest.ids:
            kept = "%s: %r marks %d rows as test rows. They were kept out of the training rows."
            say = log.info if options.split else log.warning
            say(kept, path, rows.headers["split"], len(marked.ids))
            rows = rest
            tests.append(marked)
        elif marked.ids:
            all_marked = "%s: training on rows that %r all marks as test rows."
            log.warning(all_marked, path, rows.headers["split"])
        parts.append(rows.marked("dev") if is_dev else rows)
    if dev:
        parts = [*(part.apart("dev")[0] for part in parts), *_development_rows(dev, options)]
    return other_corpora.merge(parts), tests


def _development_rows(source: Located, options: ReadOptions) -> list[LabelledRows]:
    """The rows that the source marks as development rows, or else all rows of its file."""
    paths = [source.file] if source.file else layouts.development_files(source.files)
    parts = []
    for path in paths or layouts.training_files(source.files, source.given):
        applied = options.but(split=None) if paths else options
        rows = file_rows.read_rows(path, source.files, applied, training=True)
        marked = rows.apart("dev")[1]
        if not (marked.ids or paths):
            raise AffrontError(f"{source.given} has no development rows. Name their file.")
        parts.append(marked if marked.ids else rows.marked("dev"))
    return parts


def _warn_of_unlabelled(train: Dataset, rows: LabelledRows) -> None:
    unlabelled = np.all([labels == ABSENT for labels in train.labels.values()], axis=0)
    for task in (task for task in train.tasks if task.rated and task.name in train.soft):
        is_rated = ~np.isnan(train.soft[task.name][:, 0])
        if ties := np.count_nonzero(is_rated & (train.labels[task.name] == ABSENT)):
            log.warning(
                "%d rows have raters and no label for %s, as after a tie. They train through their "
                "shares, and are not scored.",
                *(ties, task.name),
            )
        unlabelled &= ~is_rated
    if unlabelled.any():
        first = rows.place(int(unlabelled.argmax()))
        log.warning("Rows without a label teach nothing: %d, from %s.", unlabelled.sum(), first)


def _test_rows(
    source: Located, tasks: tuple[Task, ...], options: ReadOptions
) -> list[file_rows.TestRows]:
    tests, names = [], [task.name for task in tasks]
    wholes: list[tuple[Source, Sequence[Source]]] = (
        [(source.file, [source.file])]
        if source.file
        else [
            (shards[0].with_name(name) if len(shards) > 1 else shards[0], shards)
            for name, shards in by_whole(layouts.test_files(source.files)).items()
        ]
    )
    for path, shards in wholes:
        rows = join([file_rows.read_rows(shard, source.files, options, names) for shard in shards])
        rest, marked = rows.apart("test")
        if marked.ids and rest.ids:
            say = log.info if options.split else log.warning
            only = "%s: only the rows that %r marks as test rows are tested."
            say(only, path, rows.headers["split"])
            rows = marked
        tests.append(file_rows.as_test(rows, path, source.files))
    return tests


def _tests_within(
    source: Located, tasks: tuple[Task, ...], options: ReadOptions
) -> list[file_rows.TestRows]:
    """A corpus without a test file tests its marked rows, or all if its labels have meanings."""
    with suppress(AffrontError):
        rows, marked = _training_rows(source, options, tasks)
        if marked or rows.corpus in other_corpora.MEANINGS:
            return [file_rows.TestRows(source.name, each) for each in marked or [rows]]
    raise AffrontError(
        f"{source.given} holds no file with 'test' in its name. Name the file itself."
    )


def _name_unread_tables(source: Located, parts: list[LabelledRows]) -> None:
    read = {path for rows in parts for path in rows.readings}
    unread = [path.name for path in layouts.tables_in(source.files) if path not in read]
    # Wikipedia Talk's reader opens the annotations itself.
    if unread and not source.file and parts[0].corpus != "wikipedia":
        log.warning("%s: did not read %s.", source.given, ", ".join(unread))


def _test_sets(
    source: Located, read: list[file_rows.TestRows], tasks: tuple[Task, ...], options: ReadOptions
) -> list[Dataset]:
    tests: dict[str, Dataset] = {}
    for test in read:
        name = source.name if test.name == "test" and not source.file else test.name
        if name in tests:
            name = f"{name}_{len(tests) + 1}"
        path = next(iter(test.rows.readings))
        if dataset := _test_set(test, as_declared(test.rows, options, tasks), tasks, name):
            tests[name] = dataset
            is_blind = all((labels == ABSENT).all() for labels in dataset.labels.values())
            if options.group and dataset.together is None and not is_blind:
                no_groups = "%s has no column %r, so its intervals resample rows."
                log.warning(no_groups, path, options.group)
        elif not source.file:
            log.warning("%s tests none of the tasks %s; left it out.", path, with_classes(tasks))
    return list(tests.values())


def _test_set(
    test: file_rows.TestRows, rows: LabelledRows, tasks: tuple[Task, ...], name: str
) -> Dataset | None:
    # A label column that is empty throughout marks a blind test.
    given = {
        column: labels
        for column, labels in rows.columns.items()
        if any(map(label_key, set(labels)))
    }
    columns = columns_for(given, tasks)
    if given and not columns and rows.corpus in other_corpora.MEANINGS:
        # Labels that settle only one class of a task cannot score it.
        meant = other_corpora.shared_task_labels(test.rows)
        columns = columns_for(
            {n: labels for n, labels in meant.items() if len({*labels} - {""}) > 1}, tasks
        )
    elif not columns and len(given) == 1 and not given.keys() & KNOWN_TASKS.keys():
        # Encoding will say which label does not fit.
        columns = {tasks[0].name: next(iter(given.values()))}
    if given:
        tested = [task for task in tasks if task.name in columns]
    elif test.subtask:
        classes = KNOWN_TASKS[test.subtask].classes
        tested = [task for task in tasks if fits(classes, task)]
    else:
        tested = list(tasks)
    if not tested:
        return None
    return encode(replace(rows, columns=columns), with_coarser(tested, tasks), name)
