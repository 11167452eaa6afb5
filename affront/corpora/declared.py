"""A corpus from a declaration, whose sources may bring declarations of their own."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from affront._base.errors import AffrontError, option
from affront._base.progress import log
from affront.corpora.data_sources import with_sources
from affront.corpora.datasets import load_corpus, load_extra, load_tests
from affront.corpora.layouts import safe_name
from affront.data.dataset import Corpus, Dataset, Task, concatenate
from affront.data.declaration import (
    SOURCE_KEYS,
    CorpusKeys,
    DataKeys,
    Declaration,
    TaskKeys,
    example_of,
    merged,
    merged_tasks,
    only_tasks,
)
from affront.data.folds import draw_stratified, leaf_labels
from affront.data.overlap import repeats
from affront.data.tasks import find_class, with_classes
from affront.labels.columns import task_name
from affront.labels.known import CATALOGUE, keys_of
from affront.labels.options import ReadOptions, read_options
from affront.tables.names import name_key


def load_declared(declaration: Declaration) -> Corpus:
    """The training rows with all their test sets."""
    return with_declared_tests(own_rows(declaration), declaration)


def load_across(declarations: Sequence[Declaration]) -> list[Corpus]:
    """Each corpus with the test sets of all, and without the training rows that repeat those."""
    corpora = [own_rows(declaration) for declaration in declarations]
    by_corpus = []
    for corpus in corpora:
        name = corpus.train.name
        if not corpus.tests:
            raise AffrontError(
                f"To test across corpora, {name} needs a test set. Give it `test` in its "
                f"[corpus.NAME].{example_of('corpus')}"
            )
        is_alone = len(corpus.tests) == 1
        by_corpus.append(
            [replace(t, name=name if is_alone else f"{name}_{t.name}") for t in corpus.tests]
        )
    tested = concatenate([test for tests in by_corpus for test in tests], ())
    finished = []
    for corpus, declaration in zip(corpora, declarations, strict=True):
        train = corpus.train
        kept = np.flatnonzero(~repeats(train, tested))
        log.info("%s: dropped %d duplicates of test texts", train.name, len(train) - len(kept))
        answerable = tuple(test for tests in by_corpus for test in _answerable(train, tests))
        tested_across = replace(corpus, train=train.take(kept), tests=answerable)
        finished.append(with_declared_tests(tested_across, declaration))
    return finished


def own_rows(declaration: Declaration, likely_group: str | None = None) -> Corpus:
    """The training rows, and the test sets that come with them."""
    source = declaration.data.train or "sample"
    keys, name = _keys_for(source, declaration), _own_name(source, declaration)
    if keys.train is None:
        raise AffrontError(f"[corpus.{source}] has no `train`.{example_of('corpus')}")
    corpus = load_corpus(keys.train, _options(keys).but(likely_group=likely_group), keys.dev)
    train = replace(_serving(corpus.train, declaration.f1_of), name=name or corpus.train.name)
    tests = [_in_the_terms_of(train, test) for test in corpus.tests]
    if name and keys.test:
        tests = declared_tests(source, train.tasks, declaration)
    return Corpus(train, tuple(tests), _as_read(declaration, source, keys, corpus), corpus.columns)


def with_declared_tests(corpus: Corpus, declaration: Declaration) -> Corpus:
    """Add the tests of `[data]`, and cut the training rows down to `max_rows`, stratified."""
    train, tests = corpus.train, list(corpus.tests)
    for source in declaration.data.test:
        tests += declared_tests(source, train.tasks, declaration)
    most = _keys_for(declaration.data.train or "sample", declaration).max_rows
    return replace(corpus, train=_at_most(train, most), tests=_told_apart(tests))


def declared_tests(source: Any, tasks: tuple[Task, ...], declaration: Declaration) -> list[Dataset]:
    keys = _keys_of_other(source, declaration)
    if not (name := _own_name(source, declaration)):
        return load_tests(source, tasks, _options(keys))
    tests = [
        t for each in keys.test or [keys.train] for t in load_tests(each, tasks, _options(keys))
    ]
    return [replace(t, name=name if len(tests) == 1 else f"{name}_{t.name}") for t in tests]


def declared_extra(source: Any, corpus: Corpus) -> Dataset:
    """Declared tasks, `text`, `where` and `group` hold for extra rows too. Other keys do not."""
    declaration, tasks = corpus.declaration, corpus.train.tasks
    if declaration.data.inferred:
        data = DataKeys(text=declaration.data.text, where=declaration.data.where)
        declaration = Declaration(data=data, corpus=declaration.corpus)
    keys = _keys_of_other(source, declaration)
    training = keys.train if _own_name(source, declaration) else source
    options = _options(keys) if keys.task else ReadOptions(text=keys.text, where=keys.where)
    rows = load_extra(training, tasks, options.but(likely_group=training_keys(corpus).group))
    return _at_most(rows, _own_limit(source, declaration))


def declared_auxiliary(source: Any, corpus: Corpus) -> Dataset:
    """Another corpus's training rows with its own tasks, whatever this one's are."""
    alone = Declaration(data=DataKeys(train=source), corpus=corpus.declaration.corpus)
    return _at_most(own_rows(alone, training_keys(corpus).group).train, _own_limit(source, alone))


def training_keys(corpus: Corpus) -> CorpusKeys:
    """The keys by which its training rows were read, wherever those keys are stated."""
    return _keys_for(corpus.declaration.data.train or "sample", corpus.declaration)


def _at_most(rows: Dataset, most: int | None) -> Dataset:
    if most is None or len(rows) <= most:
        return rows
    return rows.take(draw_stratified(leaf_labels(rows), most, seed=0))


def _own_limit(source: Any, declaration: Declaration) -> int | None:
    return declaration.corpus[source].max_rows if _own_name(source, declaration) else None


def _told_apart(tests: Iterable[Dataset]) -> tuple[Dataset, ...]:
    named: dict[str, Dataset] = {}
    for test in tests:
        name = test.name if test.name not in named else f"{test.name}_{len(named) + 1}"
        named[name] = replace(test, name=name)
    return tuple(named.values())


def options_for(source: Any, declaration: Declaration) -> ReadOptions:
    """How to read `source` as training data."""
    return _options(_keys_for(source, declaration))


def declared_sources(declaration: Declaration) -> list[tuple[Any, ReadOptions, bool]]:
    """Each source that it names, with how to read it, and whether it is a test."""
    data, found = declaration.data, []
    for source in dict.fromkeys([*filter(None, [data.train, *data.test]), *declaration.corpus]):
        is_test = source in data.test
        keys = (_keys_of_other if is_test else _keys_for)(source, declaration)
        if _own_name(source, declaration) or not is_test:
            found += [(part, _options(keys), False) for part in (keys.train, keys.dev) if part]
        tests = keys.test if _own_name(source, declaration) else [source] * is_test
        found += [(test, _options(keys), True) for test in tests]
    return found


def _own_name(source: Any, declaration: Declaration) -> str | None:
    return safe_name(source) if isinstance(source, str) and source in declaration.corpus else None


def _published(source: Any) -> CorpusKeys:
    """The keys of a known corpus that has a `[data]` table. The others are known by columns."""
    entry = CATALOGUE.get(source, {}) if isinstance(source, str) else {}
    return keys_of(source) if "data" in entry else CorpusKeys()


def _keys_for(source: Any, declaration: Declaration) -> CorpusKeys:
    """The user's keys over those of the corpus. Declared tasks are the only ones."""
    data, tasks = declaration.data.model_copy(update={"train": source}), declaration.task
    if _own_name(source, declaration):
        declared = declaration.corpus[source]
        if not (declared.train or declared.test):
            raise AffrontError(f"[corpus.{source}] needs `train` or `test`.{example_of('corpus')}")
        sources = {key: getattr(declared, key) for key in SOURCE_KEYS}
        data, tasks = (
            merged(data, declared).model_copy(update=sources),
            merged_tasks(tasks, declared.task),
        )
    published = _published(data.train or data.test[0])
    if data.labels:
        tasks = _of_label_columns(data.labels, tasks)
    elif tasks:
        tasks = merged_tasks(only_tasks(published.task, [*tasks]), tasks)
    else:
        tasks = published.task
    return CorpusKeys(**vars(merged(DataKeys(), merged(published, data))), task=tasks)


def _keys_of_other(source: Any, declaration: Declaration) -> CorpusKeys:
    """A plain file is read as the training data is. A corpus says where its own columns are."""
    if _own_name(source, declaration):
        return _keys_for(source, declaration)
    keys = _keys_for(declaration.data.train or "sample", declaration)
    if (published := _published(source)) == CorpusKeys():
        return keys
    columns = {name: TaskKeys(column=of_task.column) for name, of_task in published.task.items()}
    tasks = merged_tasks(keys.task, columns)
    return published.model_copy(update={"task": tasks, "context": keys.context})


def _of_label_columns(columns: Sequence[str], tasks: dict[str, TaskKeys]) -> dict[str, TaskKeys]:
    """`--label-column` picks among the declared tasks, and may add others."""
    if not tasks:
        return {}
    names = {
        name_key(spelling): n for n, keys in tasks.items() for spelling in (n, keys.column or n)
    }
    chosen = {names.get(name_key(column), task_name(column)): column for column in columns}
    return {name: TaskKeys(column=column) for name, column in chosen.items()} | only_tasks(
        tasks, [*chosen]
    )


def _options(keys: CorpusKeys) -> ReadOptions:
    how = {key: value for key, value in vars(keys).items() if key not in SOURCE_KEYS}
    return ReadOptions(**how).but(labels=() if keys.task else keys.labels)


def _serving(train: Dataset, classes: Sequence[str]) -> Dataset:
    served = dict(find_class(train.tasks, name) for name in classes)
    if len(served) < len(classes):
        raise AffrontError(
            f"A task's decisions can serve one class. Give {option('--f1-of')} one for each task."
        )
    tasks = (replace(t, f1_of=t.classes[served[t]]) if t in served else t for t in train.tasks)
    return replace(train, tasks=tuple(tasks))


def _answerable(train: Dataset, tests: list[Dataset]) -> list[Dataset]:
    """Those of another corpus's tests that share a task with `train`. At least one must."""
    shared = [test for test in tests if test.labels.keys() & train.labels.keys()]
    return [_in_the_terms_of(train, test) for test in shared or tests]


def _in_the_terms_of(train: Dataset, test: Dataset) -> Dataset:
    theirs = {task.name: task.classes for task in test.tasks}
    shared = [task for task in train.tasks if task.name in theirs]
    if not shared or any(theirs[task.name] != task.classes for task in shared):
        ours, others = with_classes(train.tasks), with_classes(test.tasks)
        raise AffrontError(
            f"{train.name} has {ours}, and {test.name} has {others}. Declare one task for both, "
            f"and map their classes to the same names.{example_of('map')}"
        )
    return replace(test, tasks=tuple(shared))


def _as_read(declaration: Declaration, source: Any, keys: CorpusKeys, read: Corpus) -> Declaration:
    """The declaration, completed with all that was found in the files or came with the corpus."""
    declaration = with_sources(declaration.declared(), Path.cwd())
    if _own_name(source, declaration):
        return declaration
    inferred = declaration.data.inferred or not declaration.task
    found = merged(merged(DataKeys(), read_options(**read.columns)), keys)
    sources = {key: getattr(declaration.data, key) for key in SOURCE_KEYS}
    data = found.model_copy(
        update=sources | {"train": sources["train"] or source, "labels": (), "inferred": inferred}
    )
    return declaration.model_copy(update={"data": data, "task": read.declaration.task})
