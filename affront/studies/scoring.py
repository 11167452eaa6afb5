"""Score a file of predictions against a file of gold labels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from affront._base.errors import AffrontError, option, unknown
from affront._base.progress import log
from affront.data.dataset import ABSENT, Dataset, Task
from affront.data.hierarchy import all_right, families
from affront.data.tasks import by_declared_name, class_numbers, fits, label_key
from affront.labels import habits
from affront.labels.ambiguity import require_plain_classes
from affront.labels.column_names import FORCED
from affront.labels.gold import read_gold
from affront.labels.known import KNOWN_TASKS
from affront.labels.label_files import LabelFile
from affront.labels.label_numbers import without_fillers
from affront.labels.labelled_rows import numbered
from affront.labels.options import NO_OPTIONS, ReadOptions
from affront.labels.pairing import matching_rows
from affront.labels.predictions import read_predictions
from affront.metrics.scores import share_of
from affront.tables.frames import Source, is_same
from affront.training.results import LabelsResult, Result, labels_result, result_of


def score_files(
    gold_path: Source,
    predicted_path: Source,
    task: str | None = None,
    options: ReadOptions = NO_OPTIONS,
    prediction_column: str | None = None,
) -> list[Result | LabelsResult]:
    """A result for each task that both files have. `options` describe the gold file."""
    gold, system = read_gold(gold_path, options), predicted_path.name
    rows, predicted = paired_labels(gold, predicted_path, task, options, prediction_column)
    roots = {family[0]: family for family in families(rows.tasks) if len(family) > 1}
    results: list[Result | LabelsResult] = []
    for each in rows.tasks:
        known = rows.labels[each.name] != ABSENT
        if blank := np.count_nonzero(predicted[each.name][known] == ABSENT):
            advice = " `affront submit --task` labels every row." * bool(each.parent)
            no_answer = "%d rows have no prediction for task %s, and count as misses.%s"
            log.warning(no_answer, blank, each.name, advice)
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
    gold: LabelFile,
    path: Source,
    task: str | None = None,
    options: ReadOptions = NO_OPTIONS,
    prediction_column: str | None = None,
    may_lack: bool = False,
) -> tuple[Dataset, dict[str, np.ndarray]]:
    """The gold rows with the tasks that both files have, and the predictions in their order.

    With `may_lack`, a `task` that neither file has is no error, and is not asked for.
    """
    declared, is_one_file = {each.name: each for each in gold.tasks}, is_same(path, gold.path)
    named = (prediction_column,) if prediction_column else ()
    how = options if is_one_file else ReadOptions(id=options.id, text=options.text)
    file = read_predictions(path, how.but(labels=named, task={}, likely=tuple(declared)))
    predicted = _by_their_names(file.as_labels(_tasks_of(gold, task), list(declared)), gold)
    if named and not predicted.columns.keys() & {task, *gold.columns}:
        # A name such as `guess` is no task's.
        predicted = replace(predicted, columns={"label": next(iter(predicted.columns.values()))})
    if may_lack and task not in {*gold.columns, *predicted.columns}:
        task = None
    gold = _as_in_a_run(gold, predicted)
    if declared:
        gold = _without_unasked(gold, predicted, task)
    rows = matching_rows(gold, predicted)
    pairs = _matching_columns(gold, predicted, task)
    if not pairs:
        raise AffrontError(
            f"Cannot pair the labels of {gold.path} ({', '.join(gold.columns)}) with those of "
            f"{path} ({', '.join(predicted.columns)}). Check the files, or pick the columns with "
            f"{option('--label-column')} and {option('--prediction-column')}."
        )
    for column in (column for column, _ in pairs.values() if not declared):
        require_plain_classes(gold.columns[column], column, gold.path)
    found = [
        _encode(
            name,
            gold.columns[column],
            [predicted.columns[other][row] for row in rows],
            predicted.classes.get(other, ()),
            declared.get(column),
            is_asked=bool(task),
        )
        for name, (column, other) in pairs.items()
    ]
    if not any(any(predicted.columns[other]) for _, other in pairs.values()):
        raise AffrontError(f"{path} has no prediction in any row ({predicted.reading}).")
    for (each, truth, answers), (_, other) in zip(found, pairs.values(), strict=True):
        _check_child(each, truth, answers, predicted, other)
    unread = [name for name in predicted.others if is_one_file or name not in gold.others]
    is_a_copy = all(np.array_equal(truth, answers) for _, truth, answers in found)
    if is_a_copy and unread and not (named or predicted.classes):
        raise AffrontError(
            f"In {path}, {', '.join(map(repr, predicted.columns))} equals the gold labels, and "
            f"may be their copy beside {unread[0]!r}. Name the predictions with "
            f"{option('--prediction-column')}."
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


def _tasks_of(gold: LabelFile, asked: str | None) -> dict[str, Task]:
    """The gold file's tasks by column, or only the one that was asked for."""
    declared = {task.name: task for task in gold.tasks}
    return {
        name: declared.get(name) or habits.task_of(name, labels)
        for name, labels in gold.columns.items()
        if any(labels) and (name == asked or asked not in gold.columns)
    }


def _by_their_names(predicted: LabelFile, gold: LabelFile) -> LabelFile:
    """Where the gold file has names for its classes' numbers, predicted numbers mean those."""
    columns, classes = dict(predicted.columns), dict(predicted.classes)
    for name, labels in predicted.columns.items():
        column = name if name in gold.columns or len(gold.columns) > 1 else next(iter(gold.columns))
        names = {str(number): each for number, each in enumerate(gold.classes.get(column, ()))}
        is_named = not set(names.values()).isdisjoint(gold.columns.get(column, ()))
        if is_named and set(labels) <= {*names, ""}:
            log.info("The predicted numbers are read as in %s: %s.", gold.path, names)
            columns[name] = [names.get(label, "") for label in labels]
            classes[name] = [names.get(each, each) for each in classes.get(name, ())]
    return replace(predicted, columns=columns, classes=classes)


def _as_in_a_run(gold: LabelFile, predicted: LabelFile) -> LabelFile:
    """Where `predict` answers a known task in every row, the gold file's fillers are no labels."""
    columns = dict(gold.columns)
    for task in (KNOWN_TASKS[name] for name in predicted.forced if name in KNOWN_TASKS):
        columns |= without_fillers(columns, task.name, task.parent, task.filler)
    return replace(gold, columns=columns)


def _check_child(
    task: Task, gold: np.ndarray, answers: np.ndarray, predicted: LabelFile, column: str
) -> None:
    """Refuse to score what `predict` wrote for a task with a parent otherwise than a run would."""
    listed = {label_key(name) for name in predicted.classes.get(column, ())}
    if listed and (answers[gold != ABSENT] == ABSENT).any():
        raise AffrontError(
            f"{predicted.path} leaves {column} empty where it ruled that task out, and lacks the "
            f"column {FORCED}{column}, which has the answers for those rows. Predict again to "
            f"get that column, or choose another task with {option('--task')}."
        )
    strange = [task.classes[n] for n in np.unique(gold[gold != ABSENT])]
    strange = [name for name in strange if label_key(name) not in listed]
    if column in predicted.forced and strange:
        raise AffrontError(
            f"The gold labels of {task.name} hold {strange[0]!r}, which is none of the model's "
            "classes. If it means that the task does not apply, name the declaration with "
            f"{option('--data')}."
        )


def _without_unasked(gold: LabelFile, predicted: LabelFile, task: str | None) -> LabelFile:
    """A file of one task's predictions may leave out the rows to which that task does not apply."""
    asked = [
        gold.columns[column] for column, _ in _matching_columns(gold, predicted, task).values()
    ]
    if gold.ids is None or predicted.ids is None or not asked:
        return gold
    given = set(predicted.ids)
    kept = [
        n for n, id_ in enumerate(gold.ids) if id_ in given or any(labels[n] for labels in asked)
    ]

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
    ours, other = (
        [task] if task in columns else list(columns) for columns in (golds, predicted.columns)
    )

    def fit(pair: tuple[str, str]) -> int:
        return _fit(golds[pair[0]], predicted.columns[pair[1]], predicted.classes.get(pair[1], ()))

    if shared := [name for name in ours if name in other]:
        fitting = [name for name in shared if fit((name, name))] or shared
        for name in (name for name in shared if name not in fitting):
            log.warning("The two columns %s share no label, and are not scored.", name)
        return {name: (name, name) for name in fitting}
    pairs = [(column, match) for column in ours for match in other]
    if len(pairs) > 1:
        by_pair = {pair: fit(pair) for pair in pairs}
        pairs = [pair for pair in pairs if by_pair[pair] == max(1, *by_pair.values())]
    # One column of answers to HatEval is that of its subtask A.
    if len({match for _, match in pairs}) == 1:
        pairs = [pair for pair in pairs if pair[0] == habits.LONE_BINARY_TASK] or pairs
    if len(pairs) > 1:
        columns, matches = (list(dict.fromkeys(side)) for side in zip(*pairs, strict=True))
        raise AffrontError(
            f"The labels {', '.join(map(repr, columns))} of {gold.path} could be for any of "
            f"{', '.join(matches)} in {predicted.path}. Choose one with {option('--task')}."
            if len(matches) > 1
            else f"{matches[0]!r} of {predicted.path} could answer any of {', '.join(columns)} in "
            f"{gold.path}. Choose one with {option('--label-column')}."
        )
    return {task or next((n for n in pair if n != "label"), "label"): pair for pair in pairs}


def _fit(gold: list[str], predicted: list[str], listed: Sequence[str]) -> int:
    """2 if every gold label is among the predicted classes, 1 if some are, and else 0."""
    spelt = habits.in_one_spelling([*set(gold)], [*set(predicted)], listed)
    ours, other = ({label_key(label) for label in labels} - {""} for labels in spelt)
    other |= {label_key(name) for name in listed}
    return 2 if ours <= other else int(bool(ours & other))


def _encode(
    name: str,
    gold: list[str],
    predicted: list[str],
    listed: Sequence[str],
    declared: Task | None,
    is_asked: bool,
) -> tuple[Task, np.ndarray, np.ndarray]:
    gold, predicted = habits.in_one_spelling(gold, predicted, listed, declared, is_asked)
    if not declared and name in KNOWN_TASKS and (filler := KNOWN_TASKS[name].filler) and all(gold):
        # The gold file has its filler where the task does not apply, and a table has nothing.
        predicted = [label or filler for label in predicted]
    task = declared or habits.task_of(name, gold)
    unseen = [each for each in listed if label_key(each) not in class_numbers(task)]
    # A class that the model has is one, although no gold row has it.
    if fits(task.classes, Task("", tuple(listed))) or 0 < len(unseen) < len(listed) - 1:
        task = replace(task, classes=(*task.classes, *unseen))
    predicted = _without_refusals(task, gold, predicted, bool(listed))
    numbers = class_numbers(task) | {"": ABSENT}
    encoded = (np.array([numbers[label_key(x)] for x in labels]) for labels in (gold, predicted))
    return task, next(encoded), next(encoded)


def _without_refusals(
    task: Task, gold: list[str], predicted: list[str], are_classes: bool
) -> list[str]:
    """An answer that is no class is a miss, unless the two files seem to name classes otherwise.

    What `predict` wrote `are_classes` of its model, and never refusals.
    """
    numbers, answers = class_numbers(task), Counter(filter(None, predicted))
    strange = Counter({label: n for label, n in answers.items() if label_key(label) not in numbers})
    for label, times in strange.most_common(1):
        given = set(map(label_key, answers))
        unanswered = [
            n for each, n in Counter(gold).items() if each and label_key(each) not in given
        ]
        is_misspelt = any(times > 1 and 2 * times >= rows for rows in unanswered)
        if are_classes or is_misspelt or 2 * strange.total() > answers.total():
            raise AffrontError(
                f"The predictions hold the label {label[:40]!r}, and the gold labels are "
                f"{', '.join(task.classes)}. Check that both files are for the same task."
            )
        no_class = "Answers that are no class: %d, such as %r."
        log.warning(no_class, strange.total(), label[:40])
    return ["" if label in strange else label for label in predicted]
