"""One file of a corpus as rows, with the labels that it has or that lie beside it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from affront._base.errors import AffrontError
from affront.corpora import other_corpora
from affront.corpora.layouts import TWEETEVAL, CorpusFiles, file_name, safe_name, test_files
from affront.labels import columns, table_rows
from affront.labels.gold import read_gold
from affront.labels.labelled_rows import LabelledRows
from affront.labels.options import ReadOptions, read_table
from affront.labels.texts import choose_text
from affront.tables.decoding import read_lines
from affront.tables.frames import Source
from affront.tables.ids import require_joinable_ids, warn_of_damage
from affront.tables.sources import TABLES, plain_name
from affront.tables.table import Table

# The test file of one subtask, its corpus, and the file of its gold labels.
_SUBTASK_TESTS = (
    (re.compile(r"testset-level([abc])\.tsv"), "olid", "labels-level{}.csv"),
    (re.compile(r"test_([abc])_tweets\.tsv"), "offenseval2020", "test_{}_labels.csv"),
)


@dataclass(frozen=True)
class TestRows:
    """`subtask` is set where the file's name says that it tests only that one."""

    name: str
    rows: LabelledRows
    subtask: str | None = None


def read_rows(
    path: Source,
    files: CorpusFiles,
    options: ReadOptions,
    task_names: Iterable[str] = (),
    training: bool = False,
    is_extra: bool = False,
) -> LabelledRows:
    """Extra rows train, but need only have some of the columns that `options` names."""
    table = read_table(path, options, options.hints(not training), training and not is_extra)
    if is_extra:
        found = table_rows.declared_columns(table, options).keys()
        tasks = {n: k for n, k in options.task.items() if {*(k.named_columns or [n])} <= found}
        context = columns.if_present(table, options.context)
        options = columns.options_that_apply(table, options).but(task=tasks, context=context)
    return rows_in(table, files, options, task_names, training)


def rows_in(
    table: Table,
    files: CorpusFiles,
    options: ReadOptions,
    task_names: Iterable[str],
    training: bool,
) -> LabelledRows:
    """A table's rows, with what its corpus's layout says of them. Training rows need labels."""
    if not training:
        options = columns.options_that_apply(table, options)
    labels = table_rows.find_labels(table, options, task_names, training)
    declared = {name for keys in options.task.values() for name in keys.named_columns}
    is_named = bool(options.labels or declared & labels.keys())
    options = options.but(text=choose_text(table, options))
    rows, table = table_rows.rows_of(table, options, labels, may_skip=training)
    corpus = other_corpora.recognise(table)
    ids, texts = other_corpora.restored(corpus, rows.ids, rows.texts)
    warn_of_damage(ids, table.path)
    corpus = None if is_named else corpus
    soft = other_corpora.soft_labels(corpus, table, texts)
    rows = replace(rows, ids=ids, texts=texts, corpus=corpus, soft=soft)
    if published := other_corpora.published_labels(corpus, table):
        return replace(rows, columns=published, label_headers={})
    split = TWEETEVAL.fullmatch(plain_name(table.path.name))
    if split and (gold := files.get(f"{split[1]}_labels.txt")):
        return _with_tweeteval_labels(rows, gold, _tweeteval_name(table.path, files))
    if training:
        table_rows.require_labels(table, options, labels)
    return rows


def as_test(rows: LabelledRows, path: Source, files: CorpusFiles) -> TestRows:
    """The rows of the file at `path`, with any gold labels that lie beside it."""
    name = plain_name(path.name)
    for pattern, corpus, gold_name in _SUBTASK_TESTS:
        if match := pattern.fullmatch(name):
            subtask = match[1]
            if gold := files.get(gold_name.format(subtask)):
                rows = _with_gold(rows, gold, subtask)
            return TestRows(f"{corpus}_{subtask}", rows, subtask)
    if TWEETEVAL.fullmatch(name):
        return TestRows(safe_name(_tweeteval_name(path, files)), rows)
    golds = [gold for other, gold in files.items() if "gold" in other and other.endswith(TABLES)]
    if not rows.columns and len(golds) == 1 and test_files(files) == [path]:
        rows = _with_gold(rows, golds[0], "label")
    return TestRows(file_name(path), rows)


def _with_gold(rows: LabelledRows, path: Path, task_name: str) -> LabelledRows:
    gold = read_gold(path)
    if gold.ids is None:
        raise AffrontError(f"{path} has no ids. Write each line as id,LABEL.")
    require_joinable_ids(gold.ids, path)
    position = {id_: row for row, id_ in enumerate(gold.ids)}
    for row, id_ in enumerate(rows.ids):
        if id_ not in position:
            raise AffrontError(
                f"{rows.place(row)}: the id {id_!r} has no label in {path.name}. "
                "Add it, or move that file away to test blind."
            )
    labels = {
        task_name if name == "label" else name: [column[position[id_]] for id_ in rows.ids]
        for name, column in gold.columns.items()
    }
    origins = [(path, position[id_] + 1) for id_ in rows.ids]
    readings = rows.readings | {path: gold.reading}
    return replace(rows, columns=labels, origins=origins, readings=readings)


def _tweeteval_name(path: Source, files: CorpusFiles) -> str:
    """`hate` or `offensive`, by the name of class 1, which outlasts renaming the folder."""
    if "mapping.txt" in files:
        names = " ".join(read_lines(files["mapping.txt"])).split()
        if names[2:] in (["1", "hate"], ["1", "offensive"]):
            return names[3]
    return Path(str(path)).resolve().parent.name


def _with_tweeteval_labels(rows: LabelledRows, path: Path, corpus: str) -> LabelledRows:
    labels = [label.strip() for label in read_lines(path)]
    if len(labels) != len(rows.texts):
        raise AffrontError(
            f"{path} has {len(labels)} lines and {rows.origins[0][0].name} has {len(rows.texts)}. "
            "They pair line by line, blank lines included."
        )
    if corpus == "offensive":
        labels = [{"0": "NOT", "1": "OFF"}.get(label, label) for label in labels]
    name = {"hate": "hs", "offensive": "a"}.get(corpus, "label")
    origins, readings = [(path, line) for _, line in rows.origins], {path: "a label on each line"}
    return replace(rows, columns={name: labels}, origins=origins, readings=rows.readings | readings)
