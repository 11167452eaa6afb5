"""The declaration that a table seems to call for. It is a proposal, so it may guess."""

import json
import re
from collections.abc import Mapping, Sequence
from itertools import permutations
from typing import Any

from affront._base.errors import AffrontError
from affront.data.dataset import Task
from affront.data.declaration import as_written_keys
from affront.data.tasks import as_share, harmless_class, label_key, one_spelling
from affront.labels import columns
from affront.labels.column_names import LABEL_NAMES
from affront.labels.declared_labels import parts_of_cell
from affront.labels.declared_tasks import keys_of_task
from affront.labels.options import LINES, ReadOptions, Table
from affront.labels.splits import split_named
from affront.tables.names import name_key

# By table, such as `data`, its keys and values. A key that starts with # is only suggested.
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
_NOT_LABELS = re.compile(r"annotator|rater|worker|^number|count$|^lang|round|^source|^domain")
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
    text, ids = columns.text_column(table, options), _id_column(table, options)
    cells = {name: table.column(n) for n, name in enumerate(table.header) if name}
    data: dict[str, Any] = dict(sources) | ({"columns": options.columns} if options.columns else {})
    data |= {"encoding": options.encoding} if options.encoding else {}
    if table.layout != LINES:
        data |= {"text": table.header[text]} | ({} if ids is None else {"id": table.header[ids]})
    data |= _other_roles(table, {n: own for n, own in cells.items() if n not in data.values()})
    free = {name: own for name, own in cells.items() if name not in data.values()}
    if known:
        tasks = {task.name: as_written_keys(keys_of_task(task)) for task in known}
    else:
        named = [table.header[n] for n in _found_columns(table, options)]
        tasks = _tasks(table, free, named, bool(options.label_columns), data)
    has_dev = has_dev or "dev" in map(split_named, set(cells.get(data.get("split", ""), ())))
    top = {"": {"hold_out": "dev"}} if has_dev else {}
    return as_toml(top | {"data": data} | {f"task.{_key(n)}": keys for n, keys in tasks.items()})


def as_toml(proposal: Proposal) -> str:
    def value(own: Any) -> str:
        if isinstance(own, Mapping):
            return f"{{ {', '.join(f'{_key(k)} = {value(v)}' for k, v in own.items())} }}"
        return json.dumps(own, ensure_ascii=False).replace("\x7f", "\\u007f")

    tables = (
        "".join([f"[{name}]\n" * bool(name), *(f"{k} = {value(v)}\n" for k, v in keys.items())])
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
        if name_key(name).endswith("id") and len(set(table.column(n))) == len(table.rows)
    )
    found = columns.id_column(table, options)
    return next(distinct, None) if found is None else found


def _other_roles(table: Table, cells: dict[str, list[str]]) -> dict[str, str]:
    found: dict[str, str] = {}
    for name, own in cells.items():
        distinct = set(own)
        if 1 < len(distinct) <= 6 and all(
            len(cell) < 15 and split_named(cell) for cell in distinct
        ):
            found.setdefault("split", name)
        elif name_key(name) in map(name_key, _CONTEXTS) and 2 * sum(
            " " in c for c in distinct
        ) > len(distinct):
            found.setdefault("context", name)
        elif name_key(name) in map(name_key, _GROUPS) and 5 <= len(distinct) < len(table.rows):
            found.setdefault("group", name)
    return found


def _tasks(
    table: Table,
    cells: dict[str, list[str]],
    named: list[str],
    only_named: bool,
    data: dict[str, Any],
) -> Proposal:
    shares = [name for name, own in cells.items() if _are_shares(own)]
    shares += [name for name in table.nested if _OF_RATERS.search(name.casefold())]
    likely = {table.header[n] for n in columns.label_like_columns(table, ())}
    likely = {name for name in likely if not (only_named or _NOT_LABELS.search(name.casefold()))}
    labels = {
        name: one_spelling(own)
        for name, own in cells.items()
        if name in {*named, *likely} - {*shares} and 1 < len(set(own)) <= _MOST_CLASSES
    }
    votes = [name for name, own in cells.items() if _are_votes(own)]
    labels = {name: own for name, own in labels.items() if name not in votes}
    tasks: Proposal = {name: {"column": name} for name in labels}
    _add_hierarchy(tasks, labels, data)
    for name, own in labels.items():
        classes = tuple(sorted(set(own) - {""}))
        harmless = [each for each in classes if _HARMLESS.match(each)]
        if any("," in each and {*parts_of_cell(each, ",")} & {*classes} for each in classes):
            tasks[name] = {"column": name, "separator": ","}
        elif harmless_class(Task(name, classes)) is not None or "parent" in tasks[name]:
            continue
        if len(harmless) == 1:
            tasks[name]["harmless"] = harmless[0]
    binary = [n for n, keys in tasks.items() if {*labels[n]} <= {"", "0", "1"} and len(keys) == 1]
    if len(binary) > 1 and not any(keys.keys() & {"parent", "refines"} for keys in tasks.values()):
        several = "labels" if "labels" not in cells else "all_labels"
        tasks = {several: {"columns": binary}} | {n: k for n, k in tasks.items() if n not in binary}
    _add_raters(tasks, shares, votes)
    return tasks


def _are_shares(cells: list[str]) -> bool:
    shares = {as_share(cell) for cell in set(cells) if label_key(cell)}
    return None not in shares and bool(shares - {0, 1})


def _are_votes(cells: list[str]) -> bool:
    """Lists of a few classes, in which one recurs."""
    lists = [parts_of_cell(cell, ",") for cell in set(cells[:1000])]
    votes = {vote for own in lists for vote in own}
    return len(votes) <= 10 and any(len(own) > max(2, len(set(own))) for own in lists)


def _add_raters(tasks: Proposal, shares: list[str], votes: list[str]) -> None:
    """Numbers from 0 to 1 may be a model's scores, so their name has to vouch for them."""
    found = [("soft", n, bool(_OF_RATERS.search(n.casefold()))) for n in shares]
    found += [("votes", name, True) for name in votes]
    if not (tasks or found):
        return
    single = [keys for keys in tasks.values() if not keys.keys() & {"columns", "separator"}]
    keys = single[0] if single else tasks.setdefault("label", {}) if not tasks else {}
    for key, name, is_sure in sorted(found, key=lambda each: not each[2]):
        is_first = not keys.keys() & {"soft", "votes"}
        keys.setdefault(key if is_first and (is_sure or not keys) else f"# {key}", name)


def _add_hierarchy(tasks: Proposal, labels: dict[str, list[str]], data: dict[str, Any]) -> None:
    """Propose each task's parent and coarser task.

    A parent has the same class in all rows where the task has a label. A coarser task has the same
    class in all rows that share a class of the task.
    """
    blank = {
        name: {"", *(c for c in set(own) if c.casefold() in _NO_LABEL)}
        for name, own in labels.items()
    }
    rows = {n: {row for row, c in enumerate(own) if c not in blank[n]} for n, own in labels.items()}
    size = {name: len(set(own) - blank[name]) for name, own in labels.items()}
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
    elif doubtful := sorted({cell for own in blank.values() for cell in own} - {""}):
        data["# missing"] = doubtful
