"""The declaration that a table seems to call for. Where it is unsure, it only suggests."""

import json
import re
from collections.abc import Mapping, Sequence
from itertools import permutations
from typing import Any

from affront._base.errors import AffrontError
from affront.data.dataset import Task
from affront.data.declaration import as_written_keys
from affront.data.tasks import harmless_class, items_of_cell, label_key, one_spelling
from affront.labels import columns
from affront.labels.ambiguity import are_shares, has_minus_one, separator_within
from affront.labels.column_names import LABEL_NAMES
from affront.labels.declared_tasks import keys_of_task
from affront.labels.options import NO_OPTIONS, ReadOptions
from affront.labels.splits import split_named
from affront.labels.table_rows import rejections
from affront.labels.texts import text_candidates
from affront.tables.lines import LINES
from affront.tables.names import name_key
from affront.tables.nested import field_names, with_fields
from affront.tables.table import Hints, Table

# By table, such as `data`, its keys and values. A key that starts with # has a list of candidates.
Proposal = dict[str, dict[str, Any]]

_NO_LABEL = {"none", "-", "--", "nil", "not applicable", "no label"}
_CONTEXTS = ("context", "parent", "parent_text", "previous", "reply_to", "parent_comment")
_GROUPS = (
    "author",
    "author_id",
    "user",
    "user_id",
    "username",
    "thread",
    "thread_id",
    "conversation_id",
)
_OF_RATERS = re.compile(r"soft|share|fraction|proportion|agree")
_NOT_LABELS = re.compile(
    r"(?i:annotator|rater|worker|^number|count$|^lang|round|^source|^domain|hash$|^id_|_id$)|Id$"
)
_OF_VOTES = re.compile(r"label|vote|annotations?$|ratings?$|choices?$|judge?ments?$", re.IGNORECASE)
_HARMLESS = re.compile(r"(not?|non)\b|(neutral|none|normal)$", re.IGNORECASE)
_MOST_CLASSES = 100


def propose(
    table: Table,
    options: ReadOptions,
    sources: Mapping[str, Any],
    known: Sequence[Task],
    has_dev: bool,
) -> str:
    """A declaration as TOML. `known` are the tasks, if they are a known corpus's."""
    texts, ids = options.text or text_candidates(table, options), _id_column(table, options)
    # A list of raters' objects has a field for each thing that they said.
    within = [name for name in field_names(table) if _OF_VOTES.search(name.rpartition(".")[2])]
    table = with_fields(table, Hints(fields=tuple(within)))
    cells = {name: table.column(n) for n, name in enumerate(table.header) if name}
    data: dict[str, Any] = dict(sources) | ({"columns": options.columns} if options.columns else {})
    data |= {
        key: getattr(options, key)
        for key in ("encoding", "where", "missing")
        if getattr(options, key)
    }
    if table.layout != LINES:
        is_sure = options.text or (
            len(texts) == 1 and not table.is_nested(table.header.index(texts[0]))
        )
        data |= {"text": columns.as_key(texts)} if is_sure else {"# text": _wordy(table, texts)}
        data |= {} if ids is None else {"id": table.header[ids]}
    taken = [*data.values(), *(options.text_names or data.get("# text", ())), *options.where]
    data |= _other_roles(table, {n: column for n, column in cells.items() if n not in taken})
    free = {name: column for name, column in cells.items() if name not in (*taken, *data.values())}
    if known:
        tasks = {task.name: as_written_keys(keys_of_task(task)) for task in known}
    else:
        named = [table.header[n] for n in _found_columns(table, options)]
        tasks = _tasks(table, free, named, bool(options.labels), data)
    has_dev = has_dev or "dev" in map(split_named, set(cells.get(data.get("split", ""), ())))
    top = {"": {"hold_out": "dev"}} if has_dev else {}
    return as_toml(top | {"data": data} | {f"task.{_key(n)}": keys for n, keys in tasks.items()})


def as_toml(proposal: Proposal) -> str:
    def value(held: Any) -> str:
        if isinstance(held, Mapping):
            return f"{{ {', '.join(f'{_key(k)} = {value(v)}' for k, v in held.items())} }}"
        return json.dumps(held, ensure_ascii=False).replace("\x7f", "\\u007f")

    tables = (
        f"[{name}]\n" * bool(name)
        + "".join(
            f"{k} = {value(each)}\n"
            for k, v in keys.items()
            for each in (v if k[0] == "#" else [v])
        )
        for name, keys in proposal.items()
    )
    return "\n".join(tables)


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else json.dumps(name, ensure_ascii=False)


def _found_columns(table: Table, options: ReadOptions) -> list[int]:
    try:
        return list(columns.label_columns(table, options).values())
    except AffrontError:
        return columns.present(table, LABEL_NAMES)


def _id_column(table: Table, options: ReadOptions) -> int | None:
    distinct = (
        n
        for n, name in enumerate(table.header)
        if name_key(name).endswith("id") and len(set(table.column(n))) == len(table)
    )
    found = columns.id_column(table, options)
    return next(distinct, None) if found is None else found


def _wordy(table: Table, candidates: Sequence[str]) -> list[str]:
    """The columns and fields that hold varied sentences, or else the candidates."""
    table = with_fields(table.take(slice(50)), Hints(fields=tuple(field_names(table))))
    cells = {name: set(table.column(n)) for n, name in enumerate(table.header)}
    varied = (name for name in cells if 2 * len(cells[name]) > len(table))
    wordy = [n for n in varied if _are_sentences(cells[n]) and "{" not in min(cells[n])[:2]]
    return wordy or list(candidates)


def _are_sentences(cells: set[str]) -> bool:
    return 2 * sum(" " in cell for cell in cells) > len(cells)


def _other_roles(table: Table, cells: dict[str, list[str]]) -> dict[str, Any]:
    found: dict[str, list[str]] = {"split": [], "context": [], "group": []}
    for name, column in cells.items():
        distinct = set(column)
        if 1 < len(distinct) <= 6 and all(
            len(cell) < 15 and split_named(cell) for cell in distinct
        ):
            found["split"].append(name)
        elif name_key(name) in map(name_key, _CONTEXTS) and _are_sentences(distinct):
            found["context"].append(name)
        elif name_key(name) in map(name_key, _GROUPS) and 5 <= len(distinct) < len(table):
            found["group"].append(name)
    sure = {role: names[0] for role, names in found.items() if len(names) == 1}
    return sure | {f"# {role}": names for role, names in found.items() if len(names) > 1}


def _tasks(
    table: Table,
    cells: dict[str, list[str]],
    named: list[str],
    only_named: bool,
    data: dict[str, Any],
) -> Proposal:
    shares = [name for name, column in cells.items() if are_shares(column)]
    shares += [
        name
        for name in cells
        if _OF_RATERS.search(name.casefold()) and table.is_nested(table.header.index(name))
    ]
    likely = {table.header[n] for n in columns.label_like_columns(table, ())}
    likely = {name for name in likely if not (only_named or _NOT_LABELS.search(name))}
    likely -= rejections(table, NO_OPTIONS, columns.present(table, named)).keys()
    labels = {
        name: one_spelling(column)
        for name, column in cells.items()
        if name in {*named, *likely} - {*shares} and 1 < len(set(column)) <= _MOST_CLASSES
    }
    votes = [name for name, column in cells.items() if _are_votes(column)]
    labels = {name: column for name, column in labels.items() if name not in votes}
    tasks: Proposal = {name: {"column": name} for name in labels}
    _add_hierarchy(tasks, labels, data)
    for name, column in labels.items():
        classes = tuple(sorted(set(column) - {""}))
        harmless = [each for each in classes if _HARMLESS.match(each)]
        lists = any(len(items_of_cell(each)) > 1 for each in classes)
        if separator := "," if lists else separator_within({*map(label_key, classes)}):
            tasks[name] = {"column": name, "separator": separator}
        elif harmless_class(Task(name, classes)) is not None or "parent" in tasks[name]:
            continue
        if len(harmless) == 1:
            tasks[name]["harmless"] = harmless[0]
    binary = [n for n, keys in tasks.items() if {*labels[n]} <= {"", "0", "1"} and len(keys) == 1]
    if len(binary) > 1 and not any(keys.keys() & {"parent", "refines"} for keys in tasks.values()):
        several = "labels" if "labels" not in cells else "all_labels"
        tasks = {several: {"columns": binary}} | {n: k for n, k in tasks.items() if n not in binary}
    _add_raters(tasks, shares, {name: cells[name] for name in votes}, labels)
    if any(has_minus_one({*map(label_key, column)}) for column in labels.values()):
        data.setdefault("# missing", []).append(["-1"])
    taken = columns.present(table, labels)
    if marked := rejections(table, NO_OPTIONS.but(where=data.get("where", {})), taken):
        data["# where"] = [{name: kept} for name, kept in marked.items()]
    return tasks


def _are_votes(cells: list[str]) -> bool:
    """Lists of a few classes, in which one recurs."""
    lists = [items_of_cell(cell, ",") for cell in set(cells[:1000])]
    votes = {vote for items in lists for vote in items}
    return len(votes) <= 10 and any(len(items) > max(2, len(set(items))) for items in lists)


def _add_raters(
    tasks: Proposal, shares: list[str], votes: dict[str, list[str]], labels: dict[str, list[str]]
) -> None:
    """Choose a column only if it alone is vouched for, by its name or by holding the classes.

    Numbers from 0 to 1 may be a model's scores, and lists may say who the raters were.
    """
    if not (shares or votes):
        return
    single = [keys for keys in tasks.values() if not keys.keys() & {"columns", "separator"}]
    keys = single[0] if single else tasks.setdefault("label", {}) if not tasks else {}
    classes = set(map(label_key, set(labels.get(keys.get("column", ""), ())))) - {""}

    def holds_the_classes(cells: list[str]) -> bool:
        return classes <= {
            label_key(vote) for cell in {*cells} for vote in items_of_cell(cell, ",")
        }

    soft = [name for name in shares if _OF_RATERS.search(name.casefold())]
    fitting = [n for n, cells in votes.items() if classes and holds_the_classes(cells)]
    named = [name for name in votes if not classes and len(votes) == 1 and _OF_VOTES.search(name)]
    for key, sure in (("soft", soft), ("votes", fitting or named)):
        if len(sure) == 1 and "soft" not in keys:
            keys[key] = sure[0]
    for key, names in (("soft", shares), ("votes", votes)):
        if others := [name for name in names if name != keys.get(key)]:
            keys[f"# {key}"] = others


def _add_hierarchy(tasks: Proposal, labels: dict[str, list[str]], data: dict[str, Any]) -> None:
    """Propose each task's parent and coarser task.

    A parent has the same class in all rows where the task has a label. A coarser task has the same
    class in all rows that share a class of the task.
    """
    blank = {
        name: {"", *(c for c in set(column) if c.casefold() in _NO_LABEL)}
        for name, column in labels.items()
    }
    rows = {
        n: {row for row, c in enumerate(column) if c not in blank[n]}
        for n, column in labels.items()
    }
    size = {name: len(set(column) - blank[name]) for name, column in labels.items()}
    # The last to fit stays: the parent with the fewest rows, and the finest of the coarser tasks.
    for fine, coarse in sorted(
        permutations(labels, 2), key=lambda p: (-len(rows[p[1]]), size[p[1]])
    ):
        pairs = {(labels[fine][row], labels[coarse][row]) for row in rows[fine]}
        above = {label for _, label in pairs}
        if len(above) == 1 and rows[fine] < rows[coarse] and size[coarse] > 1:
            tasks[fine]["parent"] = {coarse: above.pop()}
        elif rows[fine] == rows[coarse] and len(pairs) == size[fine] > size[coarse] > 1:
            tasks[fine]["refines"] = coarse
    for keys in tasks.values():
        if "refines" in keys:
            keys.pop("parent", None)
    below = [name for name, keys in tasks.items() if "parent" in keys]
    if missing := sorted({cell for name in below for cell in blank[name]} - {""}):
        data["missing"] = missing
    elif doubtful := sorted({cell for empty in blank.values() for cell in empty} - {""}):
        data["# missing"] = [doubtful]
