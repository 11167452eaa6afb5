"""Score a file of predictions against a file of gold labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from affront._base.errors import AffrontError, unknown
from affront._base.progress import log
from affront.corpora import label_habits
from affront.corpora.loading import load_gold_rows
from affront.data.dataset import ABSENT, Dataset, Task
from affront.data.hierarchy import all_right, families
from affront.data.tasks import by_declared_name, class_numbers, fits, label_key
from affront.files.frames import Source, is_same
from affront.files.label_files import LabelFile, load_labels, load_predicted
from affront.files.labelled_rows import numbered
from affront.files.pairing import matching_rows
from affront.files.tables import NO_OPTIONS, ReadOptions
from affront.inference.bundled_models import ADDED_TASK
from affront.metrics.scores import share_of
from affront.training.results import LabelsResult, Result, labels_result, result_of


@dataclass(frozen=True, eq=False)
class Gold:
    """`tasks` are the declared ones, if there are any."""

    file: LabelFile
    tasks: tuple[Task, ...] = ()


def load_gold(path: Source, options: ReadOptions) -> Gold:
    if not options.tasks:
        return Gold(load_labels(path, options))
    rows, has_ids = load_gold_rows(path, options)
    words = {t.name: [(*t.classes, "")[n] for n in rows.labels[t.name]] for t in rows.tasks}
    texts = rows.texts if any(rows.texts) else None
    file = LabelFile(rows.ids if has_ids else None, words, path, texts, reading="as declared")
    return Gold(replace(file, groups=rows.together), rows.tasks)


def score_files(
    gold_path: Source,
    predicted_path: Source,
    task: str | None = None,
    options: ReadOptions = NO_OPTIONS,
    prediction_column: str | None = None,
) -> list[Result | LabelsResult]:
    """A result for each task that both files have. `options` describe the gold file."""
    gold, system = load_gold(gold_path, options), predicted_path.name
    rows, predicted = paired_labels(gold, predicted_path, task, options, prediction_column)
    roots = {family[0]: family for family in families(rows.tasks) if len(family) > 1}
    results: list[Result | LabelsResult] = []
    for each in rows.tasks:
        known = rows.labels[each.name] != ABSENT
        if blank := np.count_nonzero(predicted[each.name][known] == ABSENT):
            log.warning(
                "%d rows have no prediction for task %s, and count as misses. "
                "`affront submit --task` labels every row, whatever the parent task says.",
                blank,
                each.name,
            )
        result = result_of(system, each, "test", rows, predicted[each.name])
        if absent := result.absent_classes:
            log.warning("No gold row of task %s is %s.", each.name, " or ".join(absent))
        elif len(each.classes) < 2:
            log.warning("Every gold row of task %s is %s.", each.name, each.classes[0])
        if each in roots:
            right = all_right(roots[each], rows.labels, predicted)[known]
            match = share_of(right, rows.together_in(known))
            result = replace(result, further={**result.further, "exact_match": match})
        results.append(result)
    for labels in by_declared_name(gold.tasks).values():
        if len(labels) > 1 and all(label.name in predicted for label in labels):
            answers = [predicted[label.name] for label in labels]
            results += labels_result(system, labels, "test", rows, answers)
    return results


def paired_labels(
    golden: Gold,
    path: Source,
    task: str | None = None,
    options: ReadOptions = NO_OPTIONS,
    prediction_column: str | None = None,
) -> tuple[Dataset, dict[str, np.ndarray]]:
    """The gold rows with the tasks that both files have, and the predictions in their order."""
    gold, declared = golden.file, {each.name: each for each in golden.tasks}
    is_one_file = is_same(path, gold.path)
    own = options if is_one_file else ReadOptions(id_column=options.id_column)
    named = (prediction_column,) if prediction_column else ()
    predicted = load_predicted(path, replace(own, label_columns=named), list(declared))
    if named and not predicted.columns.keys() & {task, *gold.columns}:
        # A name such as `guess` is no task's.
        predicted = replace(predicted, columns={"label": next(iter(predicted.columns.values()))})
    if declared:
        gold = _without_unasked(gold, predicted, task)
    rows = matching_rows(gold, predicted)
    pairs = _matching_columns(gold, predicted, task)
    if not pairs:
        raise AffrontError(
            f"Cannot pair the labels of {gold.path} ({', '.join(gold.columns)}) with those of "
            f"{path} ({', '.join(predicted.columns)}). Check the files, or pick the columns with "
            "--label-column and --prediction-column."
        )
    found = [
        _encode(
            name,
            gold.columns[column],
            [predicted.columns[other][row] for row in rows],
            predicted.classes.get(other, ()),
            declared.get(column),
        )
        for name, (column, other) in pairs.items()
    ]
    unread = [name for name in predicted.others if is_one_file or name not in gold.others]
    is_a_copy = all(np.array_equal(truth, answers) for _, truth, answers in found)
    if is_a_copy and unread and not (named or predicted.classes):
        raise AffrontError(
            f"In {path}, {', '.join(map(repr, predicted.columns))} equals the gold labels, and may "
            f"be their copy beside {unread[0]!r}. Name the predictions with --prediction-column."
        )
    log.info(
        "Read %s gold rows from %s (%s) and predictions from %s (%s), paired by %s.",
        *(f"{len(gold):,}", gold.path, gold.reading, path, predicted.reading),
        "id" if gold.ids and predicted.ids else "row",
    )
    tasks, labels = tuple(each for each, *_ in found), {t.name: truth for t, truth, _ in found}
    ids, blank = gold.ids or numbered(len(gold)), [""] * len(gold)
    scored = Dataset(gold.path.name, ids, blank, tasks, labels, together=gold.groups)
    return scored, {each.name: answers for each, _, answers in found}


def _without_unasked(gold: LabelFile, predicted: LabelFile, task: str | None) -> LabelFile:
    """A file of one task's predictions may leave out the rows to which that task does not apply."""
    asked = [gold.columns[own] for own, _ in _matching_columns(gold, predicted, task).values()]
    if gold.ids is None or predicted.ids is None or not asked:
        return gold
    given = set(predicted.ids)
    kept = [n for n, id_ in enumerate(gold.ids) if id_ in given or any(own[n] for own in asked)]

    def taken(cells: list[str] | None) -> list[str]:
        return [cells[row] for row in kept] if cells else []

    columns = {name: taken(cells) for name, cells in gold.columns.items()}
    groups = None if gold.groups is None else gold.groups[kept]
    return replace(
        gold, ids=taken(gold.ids), texts=taken(gold.texts), columns=columns, groups=groups
    )


def _matching_columns(
    gold: LabelFile, predicted: LabelFile, task: str | None
) -> dict[str, tuple[str, str]]:
    """The two files' columns for each task: by name, or else by the labels that they hold."""
    golds = {name: labels for name, labels in gold.columns.items() if any(labels)}
    if task and task not in golds.keys() | predicted.columns.keys():
        raise unknown("task", task, golds | predicted.columns)
    own, other = (
        [task] if task in columns else list(columns) for columns in (golds, predicted.columns)
    )
    if shared := [name for name in own if name in other]:
        if ADDED_TASK in shared and len(shared) > 1:
            spelt = label_habits.in_one_spelling(
                ADDED_TASK, golds[ADDED_TASK], predicted.columns[ADDED_TASK]
            )
            if not _agree(*spelt):
                log.warning("The two columns %s share no label, and are not scored.", ADDED_TASK)
                shared.remove(ADDED_TASK)
        return {name: (name, name) for name in shared}
    pairs = [(column, match) for column in own for match in other]
    if len(pairs) > 1:
        pairs = [(c, m) for c, m in pairs if _agree(golds[c], predicted.columns[m])]
    if len(pairs) > 1:
        pairs = _with_or_without_hate(pairs, golds)
    pairs = [pair for pair in pairs if label_habits.LONE_BINARY_TASK in pair] or pairs
    if len(pairs) != 1:
        return {}
    return {next((name for name in pairs[0] if name != "label"), "label"): pairs[0]}


def _with_or_without_hate(
    pairs: list[tuple[str, str]], golds: dict[str, list[str]]
) -> list[tuple[str, str]]:
    """Choose between the bundled models' tasks `a` and `hate`, which both have the class `NOT`.

    A gold column is matched with `hate` if it has the label `HATE`, or if no other task fits.
    """
    added = [pair for pair in pairs if pair[1] == ADDED_TASK]
    meant = [pair for pair in added if ADDED_TASK in map(label_key, set(golds[pair[0]]))]
    return meant or [pair for pair in pairs if pair not in added] or pairs


def _agree(gold: list[str], predicted: list[str]) -> bool:
    own, other = (
        {label_key(label) for label in set(labels)} - {""} for labels in (gold, predicted)
    )
    return bool(own & other) or own | other <= label_habits.SAME_CLASSES


def _encode(
    name: str, gold: list[str], predicted: list[str], listed: Sequence[str], declared: Task | None
) -> tuple[Task, np.ndarray, np.ndarray]:
    if not declared:
        gold, predicted = label_habits.in_one_spelling(name, gold, predicted)
    known = declared or label_habits.known_task(name, gold)
    task = known or Task(name, tuple(sorted(set(gold) - {""})))
    name, classes, numbers = task.name, task.classes, class_numbers(task)
    strange = sorted({label for label in predicted if label and label_key(label) not in numbers})
    if (
        strange
        and (known or set(strange) == set(predicted) - {""})
        and not fits(gold, Task(name, tuple(listed)))
    ):
        raise AffrontError(
            f"The predictions hold the label {strange[0]!r}, and the gold labels are "
            f"{', '.join(classes)}. Check that both files are for the same task."
        )
    if strange:
        log.warning("Predicted, but never among the gold labels: %s.", ", ".join(strange))
    task = replace(task, classes=(*classes, *strange))
    if fits(task.classes, Task(name, tuple(listed))):
        unseen = (own for own in listed if label_key(own) not in class_numbers(task))
        task = replace(task, classes=(*task.classes, *unseen))
    numbers = class_numbers(task) | {"": ABSENT}
    encoded = (np.array([numbers[label_key(x)] for x in labels]) for labels in (gold, predicted))
    return task, next(encoded), next(encoded)
