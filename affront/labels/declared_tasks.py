"""The tasks that `[task.NAME]` declares, checked against the training rows' labels."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches

from affront._base.errors import unknown
from affront.data.dataset import Task
from affront.data.declaration import TaskKeys, in_order, wrong_task
from affront.data.tasks import label_key, one_spelling
from affront.labels.ambiguity import require_plain_classes
from affront.labels.declared_labels import as_declared
from affront.labels.label_numbers import without_fillers
from affront.labels.labelled_rows import LabelledRows
from affront.labels.options import ReadOptions
from affront.labels.votes import RowVotes, majority


def declared_tasks(raw: LabelledRows, options: ReadOptions) -> tuple[Task, ...]:
    """The declared tasks, parents first. `raw` has the columns as they were read."""
    tasks: dict[str, Task] = {}
    columns: dict[str, list[str]] = {}
    for name in in_order(options.task):
        keys = options.task[name]
        if not raw.columns.keys() & {name, *keys.named_columns}:
            raise wrong_task(name, "task", unknown("column", keys.column or name, raw.columns))
        rows = as_declared(raw, options.but(task={name: keys}))
        parent = _parent(name, keys, tasks)
        columns |= rows.columns
        if keys.has_several_labels:
            if rows.columns.keys() == raw.columns.keys() and not keys.columns:
                raise wrong_task(name, "separator", "its column holds no label.")
            binary = Task(name, ("0", "1"), parent, f1_of="1", filler=parent and "0", label_of=name)
            tasks |= {label: replace(binary, name=label) for label in rows.columns}
            if name in rows.columns:
                raise wrong_task(
                    name, "columns", "one of its labels has its name. Rename the task."
                )
            continue
        columns |= without_fillers(columns, name, parent, keys.filler)
        voted = [label for votes in rows.votes.get(name, ()) for label in votes]
        _check_raters(name, keys, columns.get(name, ()), rows.votes.get(name, ()))
        _check_map(name, keys, raw.columns.get(keys.column or name, ()))
        if not keys.classes:
            require_plain_classes(columns.get(name, ()), keys.column or name, raw.origins[0][0])
        classes = _classes(name, keys, [*columns.get(name, ()), *voted])
        tasks[name] = Task(
            name,
            classes,
            parent,
            _refinement(name, classes, tasks[keys.refines], columns) if keys.refines else None,
            keys.harmless and _spelled(name, "harmless", keys.harmless, classes),
            keys.f1_of and _spelled(name, "f1_of", keys.f1_of, classes),
            keys.filler,
            rated=keys.is_rated,
        )
    return tuple(tasks.values())


def keys_of_task(task: Task, column: str | None = None) -> TaskKeys:
    """What would have declared a task that was inferred."""
    parent = dict([task.parent] if task.parent else [])
    return TaskKeys(column=column, classes=task.classes, parent=parent, filler=task.filler)


def _parent(name: str, keys: TaskKeys, tasks: Mapping[str, Task]) -> tuple[str, str] | None:
    """A refinement applies where the task that it refines does."""
    for other, label in keys.parent.items():
        return other, _spelled(name, "parent", label, tasks[other].classes)
    return tasks[keys.refines].parent if keys.refines else None


def _spelled(name: str, key: str, label: str, classes: Sequence[str]) -> str:
    for spelling in classes:
        if label_key(spelling) == label_key(label):
            return spelling
    raise wrong_task(name, key, unknown(f"class in {key}", label, classes))


def _classes(name: str, keys: TaskKeys, labels: list[str]) -> tuple[str, ...]:
    classes = keys.classes or tuple(sorted(set(one_spelling(labels)) - {""}))
    if len(set(map(label_key, classes)) - {""}) < max(2, len(classes)):
        found = ", ".join(map(repr, classes)) or "none"
        raise wrong_task(
            name, "classes", f"it needs two or more distinct classes, and has {found}."
        )
    return classes


def _check_map(name: str, keys: TaskKeys, cells: Sequence[str]) -> None:
    """A map may list classes that only a test has, but a misspelt one would leave a class as is."""
    seen = {label_key(cell): cell for cell in set(cells) if label_key(cell)}
    left = seen.keys() - {label_key(label) for pair in keys.map.items() for label in pair}
    unseen = [old for old in keys.map if label_key(old) not in seen]
    for old in unseen if left else ():
        if len(unseen) == len(keys.map) or get_close_matches(label_key(old), left, 1, 0.75):
            raise wrong_task(name, "map", unknown("class in map", old, sorted(seen.values())[:50]))


def _check_raters(
    name: str, keys: TaskKeys, labels: Sequence[str], votes: Sequence[RowVotes]
) -> None:
    """Shares of the wrong class, or under other names, would teach the opposite of the labels."""
    pairs = zip(labels, map(majority, votes), strict=False)
    agree = [label_key(a) == label_key(b) for a, b in pairs if label_key(a) and b]
    if 2 * sum(agree) < len(agree):
        raise wrong_task(
            name,
            "soft" if keys.soft else "map",
            f"most raters disagree with the label in {agree.count(False):,} of {len(agree):,} "
            "rows. Check which class the shares belong to, or map the raters' classes.",
        )


def _refinement(
    name: str, classes: Sequence[str], coarse: Task, columns: Mapping[str, list[str]]
) -> tuple[str, tuple[str, ...]]:
    """The coarser task's name, and for each class the one of its own that most rows have.

    A row that disagrees is reported later, when the labels are encoded.
    """
    pairs = Counter(
        zip(*(map(label_key, columns[each]) for each in (name, coarse.name)), strict=True)
    )
    within = []
    for fine in classes:
        rows = {other: pairs[label_key(fine), label_key(other)] for other in coarse.classes}
        within.append(max(rows, key=rows.__getitem__))
        if 0.9 * sum(rows.values()) >= rows[within[-1]]:
            found = " and ".join(repr(other) for other in rows if rows[other]) or "no class"
            problem = (
                f"{fine!r} must lie within one class of {coarse.name}, and lies within {found}."
            )
            raise wrong_task(name, "refines", problem)
    return coarse.name, tuple(within)
