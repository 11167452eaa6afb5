"""Labels and probabilities for users' own texts."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, overload

from affront.corpora.posts import as_texts
from affront.data.dataset import ABSENT
from affront.inference.decision_rules import TaskThreshold
from affront.inference.model import TrainedModel, applicable_labels
from affront.inference.saving import load_model

BUNDLED = Path(__file__).with_name("bundled")

Answer = dict[str, Any]


@overload
def predict(texts: str, model: str | Path | None = None) -> Answer: ...  # type: ignore[overload-overlap]
@overload
def predict(texts: Iterable[str], model: str | Path | None = None) -> list[Answer]: ...
def predict(texts: str | Iterable[str], model: str | Path | None = None) -> Answer | list[Answer]:
    """For a text, or for each of several: every task's label (`a`) and probabilities (`a_OFF`).

    A label is None where its parent task rules it out. `model` is a run's folder, and by default
    the bundled model.
    """
    if isinstance(texts, str):
        return predict([texts], model)[0]
    columns = answers(open_model(model), as_texts(texts, "texts"))
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def open_model(folder: str | Path | None) -> TrainedModel:
    return _bundled() if folder is None else load_model(Path(folder))


@cache
def _bundled() -> TrainedModel:
    return load_model(BUNDLED).in_memory()


def answers(
    model: TrainedModel, texts: Sequence[str], threshold: TaskThreshold | None = None
) -> dict[str, list[Any]]:
    """By column. Probabilities are given even where the parent task leaves a label out."""
    decisions = model.decide(texts)
    if threshold:
        decisions = threshold.apply(decisions)
    labels, columns = applicable_labels(model.tasks, decisions), {}
    for task in model.tasks:
        names = {ABSENT: None} | dict(enumerate(task.classes))
        columns[task.name] = [names[label] for label in labels[task.name].tolist()]
        for name, column in zip(task.classes, decisions[task.name].probabilities.T, strict=True):
            columns[f"{task.name}_{name}"] = column.tolist()
    return columns
