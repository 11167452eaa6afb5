"""One file of a corpus as rows, with the labels that it has or that lie beside it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from affront._base.errors import AffrontError
from affront.corpora import other_corpora
from affront.corpora.layouts import TABLES, TWEETEVAL, CorpusFiles, file_name, safe_name, test_files
from affront.corpora.posts import ids_and_texts, last_needed, texts_in
from affront.data.declaration import wrong_task
from affront.labels import columns
from affront.labels.label_files import load_labels
from affront.labels.labelled_rows import LabelledRows
from affront.labels.options import LINES, ReadOptions, Table, read_table
from affront.labels.splits import split_column, splits_in
from affront.tables.decoding import read_text, split_lines
from affront.tables.frames import Source
from affront.tables.ids import require_joinable_ids, warn_of_damage
from affront.tables.sources import plain_name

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
    table = read_table(path, options, may_be_blind=not training)
    if is_extra:
        found = _declared_columns(table, options).keys()
        tasks = {
            n: keys for n, keys in options.tasks.items() if {*(keys.named_columns or [n])} <= found
        }
        context = columns.if_present(table, options.context_column)
        options = replace(
            columns.options_that_apply(table, options), tasks=tasks, context_column=context
        )
    return rows_of(table, files, options, task_names, training)


def read_gold_rows(path: Source, files: CorpusFiles, options: ReadOptions) -> LabelledRows:
    """Read a file of gold labels, which may have neither texts nor a column for the split."""
    table = read_table(path, options)
    split = columns.if_present(table, options.split_column)
    options = replace(options, split_column=split, context_column=None)
    try:
        columns.text_column(table, options)
    except AffrontError:
        return rows_of(table, files, options, (), training=True, has_text=False)
    return rows_of(table, files, options, (), training=True)


def rows_of(
    table: Table,
    files: CorpusFiles,
    options: ReadOptions,
    task_names: Iterable[str],
    training: bool,
    has_text: bool = True,
) -> LabelledRows:
    """A table's rows with whatever labels it has. Training rows must have some."""
    path = table.path
    if not training:
        options = columns.options_that_apply(table, options)
    found = _declared_columns(table, options)
    is_named = bool(options.label_columns) or any(
        name in found for keys in options.tasks.values() for name in keys.named_columns
    )
    if not (found or (training and options.tasks)):
        found = columns.label_columns(table, options, task_names)
    beside = _other_columns(table, options, found.values())
    text = columns.text_column(table, options) if has_text else None
    needed = max(last_needed(table, options, text), min(found.values(), default=0))
    table = columns.whole_rows(table, needed, may_skip=training)
    if not table.rows:
        raise AffrontError(f"{path} has a header and no rows.")
    corpus = other_corpora.recognise(table)
    ids, texts = ids_and_texts(table, options, text, corpus)
    warn_of_damage(ids, path)
    corpus = None if is_named else corpus
    own_labels = other_corpora.own_labels(corpus, table)
    if own_labels:
        found = {name: index for name, index in found.items() if name in own_labels}
    shown = {role: index for role, index in beside.items() if role != "split"}
    id_ = columns.id_column(table, options)
    rows = LabelledRows(
        ids,
        texts,
        [(path, line) for line in table.lines],
        own_labels or {name: table.column(index) for name, index in found.items()},
        corpus,
        other_corpora.soft_labels(corpus, table, texts),
        {path: columns.describe(table, id_, text, [*found.values()], [*beside.values()], **shown)},
        {role: _cells(table, role, index) for role, index in beside.items()},
        {
            role: table.header[index]
            for role, index in {"id": id_, "text": text, **beside}.items()
            if index is not None and table.layout != LINES
        },
        {} if own_labels else {name: table.header[index] for name, index in found.items()},
    )
    split = TWEETEVAL.fullmatch(plain_name(path.name))
    if split and (gold := files.get(f"{split[1]}_labels.txt")):
        return _with_tweeteval_labels(rows, gold, _tweeteval_name(path, files))
    if training and not own_labels:
        _require_labels(table, options, found)
    return rows


def _declared_columns(table: Table, options: ReadOptions) -> dict[str, int]:
    """The positions of the declared columns that the table has, by their declared names."""
    found: dict[str, int] = {}
    for task, keys in options.tasks.items():
        own = {name: columns.find_column(table, name) for name in keys.named_columns}
        if not keys.columns and own.get(keys.column or task) is None:
            own[task] = columns.find_column(table, task)
        found |= {name: index for name, index in own.items() if index is not None}
    return found


def _require_labels(table: Table, options: ReadOptions, found: dict[str, int]) -> None:
    for task, keys in options.tasks.items():
        for name in keys.named_columns or [task]:
            try:
                columns.named_column(table, name, "`column`")
            except AffrontError as error:
                raise wrong_task(task, "task", error) from None
    if not found:
        raise columns.which_column(table, "the labels", "--label-column")


def _other_columns(table: Table, options: ReadOptions, labels: Iterable[int]) -> dict[str, int]:
    """The positions of the table's `split`, `context` and `group` columns, where it has them."""
    group = options.group_column or columns.if_present(table, options.likely_group)
    found = {
        "split": split_column(table, options, labels),
        "context": columns.if_named(table, options.context_column, "--context-column"),
        "group": columns.if_named(table, group, "--group-column"),
    }
    return {role: index for role, index in found.items() if index is not None}


def _cells(table: Table, role: str, index: int) -> list[str]:
    if role == "group":
        return table.column(index)
    return splits_in(table.column(index)) if role == "split" else texts_in(table, index)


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
    golds = [gold for own, gold in files.items() if "gold" in own and own.endswith(TABLES)]
    if not rows.columns and len(golds) == 1 and test_files(files) == [path]:
        rows = _with_gold(rows, golds[0], "label")
    return TestRows(file_name(path), rows)


def _with_gold(rows: LabelledRows, path: Path, task_name: str) -> LabelledRows:
    gold = load_labels(path)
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
        names = read_text(files["mapping.txt"])[0].split()
        if names[2:] in (["1", "hate"], ["1", "offensive"]):
            return names[3]
    return Path(str(path)).resolve().parent.name


def _with_tweeteval_labels(rows: LabelledRows, path: Path, corpus: str) -> LabelledRows:
    labels = [label.strip() for label in split_lines(read_text(path)[0].rstrip())]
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
