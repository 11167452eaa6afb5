"""The readers that some published files need, and what their labels say about other tasks."""

import html
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from affront._base.errors import AffrontError, option, unknown
from affront.data.tasks import label_key, whole_number
from affront.labels.columns import present, whole_rows
from affront.labels.known import CATALOGUE, KNOWN_TASKS, keys_of
from affront.labels.labelled_rows import (
    LabelledRows,
    LabelsByTask,
    SoftLabels,
    join,
    with_implied_parents,
)
from affront.labels.options import read_table
from affront.labels.votes import Renamer
from affront.tables.frames import Frame, place
from affront.tables.table import Table

MEANINGS: dict[str, dict[str, dict[str, str]]] = {
    name: entry["meanings"] for name, entry in CATALOGUE.items() if "meanings" in entry
}
WIKIPEDIA_COMMENTS = "_annotated_comments.tsv"
SOLID_CAVEAT = (
    "The models that labelled SOLID were trained on OLID, so its rows can flatter OLID's "
    "out-of-fold scores."
)

_SIGNATURES = [
    (name, names) for name in CATALOGUE for names in CATALOGUE[name].get("signatures", ())
]
_ESCAPE = re.compile(r"((?:\\x[0-9a-f]{2})+)|\\u([0-9a-f]{4})|\\U(000[0-9a-f]{5})|\\([nrt'\"\\])")


def recognise(table: Table) -> str | None:
    """The corpus whose layout the table has."""
    for corpus, names in _SIGNATURES:
        if len(present(table, names)) == len(names):
            # Anyone's table may have dates and comments. Only Impermium's quotes them all twice.
            if corpus == "impermium" and not all(map(_is_wrapped, _column(table, "comment"))):
                continue
            return corpus
    if present(table, ["label"]):
        classes = set(map(label_key, set(_column(table, "label"))))
        if classes - {"none"} and classes <= MEANINGS["waseem"].keys():
            return "waseem"
    return None


def restored(corpus: str | None, ids: list[str], texts: list[str]) -> tuple[list[str], list[str]]:
    """Undo what the corpus's export did to its ids and texts."""
    if corpus == "davidson":
        texts = [html.unescape(text) for text in texts]
    elif corpus == "impermium":
        # Many comments went through Python's repr twice.
        texts = [_unescape(_unescape(text[1:-1])) for text in texts]
    elif corpus == "wikipedia":
        texts = [text.replace("NEWLINE_TOKEN", "\n").replace("TAB_TOKEN", "\t") for text in texts]
        # The toxicity files write 37675.0 where the others write 37675.
        ids = [*map(whole_number, ids)]
    return ids, texts


def published_labels(corpus: str | None, table: Table) -> LabelsByTask:
    """The corpus's labels, where they are more than a column with a usual name."""
    if corpus == "solid":
        name, scores = _solid_scores(table)
        return {name: [KNOWN_TASKS[name].classes[row.index(max(row))] for row in scores]}
    if corpus == "wikipedia":
        return _wikipedia_labels(table)
    return {
        name: [*map(Renamer(keys, ()), _column(table, keys.column or name))]
        for name, keys in (keys_of(corpus).task if corpus else {}).items()
    }


def soft_labels(corpus: str | None, table: Table, texts: list[str]) -> SoftLabels:
    if corpus != "solid":
        return {}
    name, scores = _solid_scores(table)
    shares = ([score / (sum(row) or 1) for score in row] for row in scores)
    return {name: dict(zip(texts, shares, strict=True))}


def shared_task_labels(rows: LabelledRows) -> LabelsByTask:
    """What the labels of a corpus in `MEANINGS` say about OLID's and HatEval's tasks."""
    meanings = MEANINGS[str(rows.corpus)]
    keys = [label_key(label) for label in next(iter(rows.columns.values()))]
    for row, key in enumerate(keys):
        if key and key not in meanings:
            raise AffrontError(f"{rows.place(row)}: {unknown('label', key, meanings)}")
    tasks = dict.fromkeys(task for implied in meanings.values() for task in implied)
    return {task: [key and meanings[key].get(task, "") for key in keys] for task in tasks}


def merge(parts: Sequence[LabelledRows]) -> LabelledRows:
    """Join a corpus's files. Those of SOLID and Wikipedia Talk label the same posts again."""
    if len(parts) == 1 or parts[0].corpus not in ("solid", "wikipedia"):
        return join(parts)
    names = dict.fromkeys(name for part in parts for name in part.columns)
    rows = join([replace(part, columns=with_implied_parents(part.columns)) for part in parts])
    ids = [id_ for part in parts for id_ in part.ids]
    # Of a post's rows, the one with the most specific label stays.
    order = ("none", "toxic", "attack")
    depth = [
        sum(order.index(label) if label in order else bool(label) for label in labels)
        for labels in zip(*rows.columns.values(), strict=True)
    ]
    kept = sorted(
        {ids[row]: row for row in sorted(range(len(ids)), key=depth.__getitem__)}.values()
    )
    return replace(rows, ids=ids, columns={name: rows.columns[name] for name in names}).take(kept)


def _solid_scores(table: Table) -> tuple[str, list[list[float]]]:
    """The file's task, and the confidence of SOLID's ensemble in each of its classes."""
    if not present(table, ["average"]):
        columns = (_numbers(table, f"average_{name}") for name in KNOWN_TASKS["c"].classes)
        return "c", [list(row) for row in zip(*columns, strict=True)]
    level = re.search(r"task_([ab])", table.path.name.lower())
    if not level:
        raise AffrontError(
            f"{table.path} is laid out like SOLID, whose subtasks A and B differ only in the "
            "file's name. Put task_a or task_b in the name."
        )
    return level[1], [[1 - score, score] for score in _numbers(table, "average")]


def _wikipedia_labels(table: Table) -> LabelsByTask:
    """The majority's verdict on each comment, from the annotations that lie beside it."""
    if isinstance(table.path, Frame):
        raise AffrontError(
            f"{table.path} is laid out like Wikipedia Talk, whose labels lie in a second file. "
            f"Give the path of its folder, or name your own labels with {option('--label-column')}."
        )
    name = table.path.name
    question = name.partition("_")[0]
    path = table.path.with_name(name.replace(WIKIPEDIA_COMMENTS, "_annotations.tsv"))
    if question not in ("attack", "aggression", "toxicity") or path == table.path:
        raise AffrontError(
            f"{table.path} is laid out like Wikipedia Talk. "
            f"Give it its published name, such as attack{WIKIPEDIA_COMMENTS}."
        )
    votes = read_table(path)
    votes = whole_rows(votes, len(votes.header) - 1)
    margins: Counter[str] = Counter()
    for id_, vote in zip(_column(votes, "rev_id"), _numbers(votes, question), strict=True):
        margins[whole_number(id_)] += 1 if vote else -1
    found = "attack" if question == "attack" else "toxic"
    verdicts = {id_: found if margin > 0 else "none" for id_, margin in margins.items()}
    return {"abuse": [verdicts.get(whole_number(id_), "") for id_ in _column(table, "rev_id")]}


def _column(table: Table, name: str) -> list[str]:
    index = table.find(name)
    if index is None:
        raise AffrontError(f"{table.path} has no column {name!r}. Use the file as published.")
    return table.column(index)


def _numbers(table: Table, name: str) -> list[float]:
    numbers = []
    for line, cell in zip(table.lines, _column(table, name), strict=True):
        try:
            numbers.append(float(cell))
            if not 0 <= numbers[-1] <= 1:
                raise ValueError
        except ValueError:
            raise AffrontError(
                f"{place(table.path, line)}: {name} is {cell[:40]!r}. Write a number from 0 to 1."
            ) from None
    return numbers


def _is_wrapped(text: str) -> bool:
    return len(text) > 1 and text[0] == text[-1] == '"'


def _unescape(text: str) -> str:
    # Through UTF-16, so that an emoji escaped as two halves becomes one character.
    halves = _ESCAPE.sub(_escaped_characters, text).encode("utf-16", "surrogatepass")
    return halves.decode("utf-16", "replace")


def _escaped_characters(match: re.Match[str]) -> str:
    run, short, long, letter = match.groups()
    if letter:
        return {"n": "\n", "r": "\r", "t": "\t"}.get(letter, letter)
    if not run:
        return chr(int(short or long, 16))
    # The repr of a byte string spells UTF-8; that of a Unicode string spells code points.
    data = bytes.fromhex(run.replace("\\x", ""))
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("latin-1")
