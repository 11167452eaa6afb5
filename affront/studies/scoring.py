"""Score a file of predictions against a file of gold labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from affront._base.errors import AffrontError, unknown
from affront._base.progress import log
from affront.data.dataset import ABSENT, Task
from affront.data.tasks import HATEVAL_TASKS, KNOWN_TASKS, class_numbers, fits, label_key
from affront.files.frames import Source, is_same
from affront.files.label_files import LabelFile, load_labels, load_predicted
from affront.files.pairing import matching_rows
from affront.files.tables import NO_OPTIONS, ReadOptions
from affront.metrics.scores import score, share_of
from affront.training.evaluation import Result

_AS_OLID = {"0": "NOT", "1": "OFF"}


def score_files(
    gold_path: Source,
    predicted_path: Source,
    task: str | None = None,
    options: ReadOptions = NO_OPTIONS,
    prediction_column: str | None = None,
) -> list[Result]:
    """A result for each task that both files have. `options` describe the gold file."""
    results = []
    gold_file = load_labels(gold_path, options)
    pairs = paired_labels(gold_file, predicted_path, task, options, prediction_column)
    for each, gold, predicted in pairs:
        known = gold != ABSENT
        if blank := np.count_nonzero(predicted[known] == ABSENT):
            log.warning(
                "%d rows have no prediction for task %s, and count as misses. "
                "`affront submit` labels every row, whatever the parent task says.",
                blank,
                each.name,
            )
        scored = score(gold[known], predicted[known], len(each.classes))
        results.append(Result(predicted_path.name, each, "test", gold_path.name, scored))
        if absent := results[-1].absent_classes:
            log.warning("No gold row of task %s is %s.", each.name, " or ".join(absent))
        elif len(each.classes) < 2:
            log.warning("Every gold row of task %s is %s.", each.name, each.classes[0])
    if {result.task.name for result in results} == {each.name for each in HATEVAL_TASKS}:
        right = np.all([(gold == ABSENT) | (gold == own) for _, gold, own in pairs], axis=0)
        share = share_of(right)
        return [replace(r, exact_match=share) if r.task.name == "hs" else r for r in results]
    return results


def paired_labels(
    gold: LabelFile,
    path: Source,
    task: str | None = None,
    options: ReadOptions = NO_OPTIONS,
    prediction_column: str | None = None,
) -> list[tuple[Task, np.ndarray, np.ndarray]]:
    """For each shared task, the gold and predicted labels in the gold file's order."""
    is_one_file = is_same(path, gold.path)
    own = options if is_one_file else ReadOptions(id_column=options.id_column)
    named = (prediction_column,) if prediction_column else ()
    predicted = load_predicted(path, replace(own, label_columns=named))
    if named and not predicted.columns.keys() & {task, *gold.columns}:
        # A name such as `guess` is no task's.
        predicted = replace(predicted, columns={"label": next(iter(predicted.columns.values()))})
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
    return found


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
        return {name: (name, name) for name in shared}
    pairs = [(column, match) for column in own for match in other]
    if len(pairs) > 1:
        pairs = [(c, m) for c, m in pairs if _agree(golds[c], predicted.columns[m])]
    # HatEval's three columns all hold 0 and 1, and a lone column is its subtask A.
    pairs = [pair for pair in pairs if "hs" in pair] or pairs
    if len(pairs) != 1:
        return {}
    return {next((name for name in pairs[0] if name != "label"), "label"): pairs[0]}


def _agree(gold: list[str], predicted: list[str]) -> bool:
    own, other = (
        {label_key(label) for label in set(labels)} - {""} for labels in (gold, predicted)
    )
    return bool(own & other) or own | other <= {*_AS_OLID, "not", "off"}


def _encode(
    name: str, gold: list[str], predicted: list[str], listed: Sequence[str]
) -> tuple[Task, np.ndarray, np.ndarray]:
    # TweetEval writes OLID's NOT and OFF as 0 and 1.
    if fits(gold, KNOWN_TASKS["a"]) or fits(predicted, KNOWN_TASKS["a"]):
        gold, predicted = ([_AS_OLID.get(x, x) for x in labels] for labels in (gold, predicted))
    if name in ("tr", "ag") and all(gold):
        # HatEval writes 0 where these do not apply, and `predict` leaves the cell empty.
        predicted = [label or "0" for label in predicted]
    known = next((task for task in KNOWN_TASKS.values() if fits(gold, task)), None)
    classes = known.classes if known else tuple(sorted(set(gold) - {""}))
    if name == "label" and known and known.name in "abc":
        name = known.name
    numbers = class_numbers(Task(name, classes))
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
    task = Task(name, (*classes, *strange))
    if fits(task.classes, Task(name, tuple(listed))):
        unseen = (own for own in listed if label_key(own) not in class_numbers(task))
        task = Task(name, (*task.classes, *unseen))
    numbers = class_numbers(task) | {"": ABSENT}
    encoded = (np.array([numbers[label_key(x)] for x in labels]) for labels in (gold, predicted))
    return task, next(encoded), next(encoded)
