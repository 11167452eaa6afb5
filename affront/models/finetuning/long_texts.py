"""A long text is as offensive as its worst passage."""

from collections.abc import Callable, Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from affront.data.dataset import Task
from affront.data.tasks import harmless_class
from affront.features.texts import Texts
from affront.text.passages import passages

TaskProbabilities = dict[str, np.ndarray]
PassageLength = Annotated[int | None, Field(ge=20)]


def by_passages(
    predict: Callable[[Texts], TaskProbabilities],
    texts: Texts,
    most: int | None,
    tasks: Sequence[Task],
) -> TaskProbabilities:
    """What `predict` says of the texts, which it reads at most `most` characters at a time."""
    if most is None or all(len(text) <= most for text in texts):
        return predict(texts)
    by_text = [[text[start:end] for start, end in passages(text, most)] for text in texts]
    counts = np.array([len(of_text) for of_text in by_text], np.intp)
    contexts = None
    if texts.contexts is not None:
        contexts = texts.contexts.take(np.repeat(np.arange(len(texts)), counts))
    found = predict(Texts((passage for of_text in by_text for passage in of_text), contexts))
    return of_worst_parts(found, counts, tasks)


def of_worst_parts(
    found: TaskProbabilities, counts: np.ndarray, tasks: Sequence[Task]
) -> TaskProbabilities:
    """A row for each text, from a row for each of its parts. `counts` has the numbers of parts.

    A task below another takes the part that the top one chose, so that the answers belong together.
    Where no class is known as harmless, the parts are averaged.
    """
    first, by_text = np.cumsum(counts) - counts, {}
    for task in tasks:
        for leader in (_top_of(task, tasks), tasks[0]):
            if (harmless := harmless_class(leader)) is not None:
                order = np.lexsort((found[leader.name][:, harmless], np.repeat(first, counts)))
                by_text[task.name] = found[task.name][order[first]]
                break
        else:
            by_text[task.name] = np.add.reduceat(found[task.name], first) / counts[:, None]
    return by_text


def _top_of(task: Task, tasks: Sequence[Task]) -> Task:
    link = task.parent or task.refines
    above = [each for each in tasks if link and each.name == link[0]]
    return _top_of(above[0], tasks) if above else task
