"""Score a file of predictions against a file of gold labels."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from affront._base.errors import AffrontError, unknown
from affront._base.progress import log
from affront.data.dataset import ABSENT, Task
from affront.data.ids import require_joinable_ids
from affront.data.label_files import LabelFile, load_labels
from affront.data.tables import NO_OPTIONS, ReadOptions
from affront.data.tasks import HATEVAL_TASKS, KNOWN_TASKS, class_numbers, fits, label_key
from affront.experiment.evaluation import Result
from affront.metrics.scores import score, share_of

_AS_OLID = {"0": "NOT", "1": "OFF"}


def score_files(
    gold_path: Path,
    predicted_path: Path,
    task: str | None = None,
    options: ReadOptions = NO_OPTIONS,
) -> list[Result]:
    """A result for each task that both files have. `options` describe the gold file."""
    results = []
    pairs = paired_labels(gold_path, predicted_path, task, options)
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
    if {result.task.name for result in results} == {each.name for each in HATEVAL_TASKS}:
        right = np.all([(gold == ABSENT) | (gold == own) for _, gold, own in pairs], axis=0)
        share = share_of(right)
        return [replace(r, exact_match=share) if r.task.name == "hs" else r for r in results]
    return results


def paired_labels(
    gold_path: Path,
    predicted_path: Path,
    task: str | None = None,
    options: ReadOptions = NO_OPTIONS,
) -> list[tuple[Task, np.ndarray, np.ndarray]]:
    """For each shared task, the gold and predicted labels in the gold file's order."""
    gold, predicted = load_labels(gold_path, options), load_labels(predicted_path)
    rows = _matching_rows(gold, predicted, gold_path, predicted_path)
    pairs = _matching_columns(gold, predicted, task)
    if not pairs:
        raise AffrontError(
            f"Cannot pair the labels of {gold_path} ({', '.join(gold.columns)}) with those of "
            f"{predicted_path} ({', '.join(predicted.columns)}). Check the files, or pick the "
            "columns with --label-column and --task."
        )
    return [
        _encode(name, gold.columns[column], [predicted.columns[other][row] for row in rows])
        for name, (column, other) in pairs.items()
    ]


def _matching_rows(gold: LabelFile, predicted: LabelFile, gold_path: Path, path: Path) -> list[int]:
    n_gold, n_predicted = (len(next(iter(file.columns.values()))) for file in (gold, predicted))
    if gold.ids is None or predicted.ids is None:
        if n_gold != n_predicted:
            raise AffrontError(
                f"{gold_path} has {n_gold} rows and {path} has {n_predicted}. "
                "Without ids in both, rows pair by position, so the counts must agree."
            )
        return list(range(n_gold))
    require_joinable_ids(gold.ids, gold_path)
    require_joinable_ids(predicted.ids, path)
    row_of = {id_: row for row, id_ in enumerate(predicted.ids)}
    if missing := [id_ for id_ in gold.ids if id_ not in row_of]:
        raise AffrontError(
            f"{path} lacks {len(missing)} of the {n_gold} ids in {gold_path}, such as "
            f"{missing[0]!r}. Predict the test file that these labels belong to."
        )
    if n_predicted > n_gold:
        log.warning("%d predictions have no gold label, and are left out.", n_predicted - n_gold)
    return [row_of[id_] for id_ in gold.ids]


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
    name: str, gold: list[str], predicted: list[str]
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
    if strange and (known or set(strange) == set(predicted) - {""}):
        raise AffrontError(
            f"The predictions hold the label {strange[0]!r}, and the gold labels are "
            f"{', '.join(classes)}. Check that both files are for the same task."
        )
    if strange:
        log.warning("Predicted, but never among the gold labels: %s.", ", ".join(strange))
    task = Task(name, (*classes, *strange))
    numbers = class_numbers(task) | {"": ABSENT}
    encoded = (np.array([numbers[label_key(x)] for x in labels]) for labels in (gold, predicted))
    return task, next(encoded), next(encoded)
