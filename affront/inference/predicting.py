"""Labels and probabilities for users' own texts."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from affront.corpora.posts import Posts
from affront.data.dataset import ABSENT, Dataset, Task
from affront.data.hierarchy import with_coarser
from affront.inference.flagging import TaskThreshold
from affront.inference.model import GivenVotes, TrainedModel, applicable_labels
from affront.inference.spans import check_spans, offending_spans
from affront.labels.column_names import FORCED
from affront.models.capabilities import GivesPredictions
from affront.tables.frames import Source


class AnswerColumns(dict[str, list[Any]]):
    """The ids of some rows, or with `keep` all their columns, and then their answers.

    A column whose name is taken becomes `input_NAME`. `copied` names the input's, but for its ids.
    """

    def __init__(self, posts: Posts, answers: dict[str, list[Any]], keep: bool) -> None:
        self.has_ids, self.copied = posts.id_column is not None, list[str]()
        super().__init__({} if keep and self.has_ids else {"id": posts.rows.ids})
        for place, name in enumerate(posts.table.header if keep else ()):
            while name in self or name in answers:
                name = f"input_{name}"
            self[name] = posts.rows.ids if place == posts.id_column else posts.table.column(place)
            self.copied += [name] * (place != posts.id_column)
        self.update(answers)


def answers(
    model: TrainedModel,
    texts: Sequence[str],
    threshold: TaskThreshold | None = None,
    given: GivenVotes | None = None,
    contexts: Sequence[str] | None = None,
    spans: bool = False,
) -> dict[str, list[Any]]:
    """The output's columns. A label that its parent rules out still has its probabilities.

    That label follows the tasks' columns, since a task is scored wherever its true parent allows.
    """
    if spans:
        check_spans(model)
    decisions = model.decide(texts, given=given, contexts=contexts)
    if threshold:
        decisions = threshold.apply(decisions, model.tasks)
    labels = applicable_labels(model.tasks, decisions)
    columns: dict[str, list[Any]] = {}
    for task in model.tasks:
        names = {ABSENT: None} | dict(enumerate(task.classes))
        columns[task.name] = [names[label] for label in labels[task.name].tolist()]
        for name, column in zip(task.classes, decisions[task.name].probabilities.T, strict=True):
            columns[f"{task.name}_{name}"] = column.tolist()
    for task in model.tasks:
        if any(each.parent for each in with_coarser([task], model.tasks)):
            forced = decisions[task.name].labels.tolist()
            columns[FORCED + task.name] = [task.classes[label] for label in forced]
    if spans:
        by_text = offending_spans(model, texts, contexts, labels)
        columns["spans"] = [[list(span) for span in found] for found in by_text]
    return columns


def given_votes(
    model: TrainedModel, rows: Dataset, tasks: Sequence[Task], files: Mapping[str, Source]
) -> GivenVotes:
    """What the model's `File` members say about these rows. `files` are by member."""
    given: dict[str, dict[str, np.ndarray]] = {}
    tasks = with_coarser(tasks, model.tasks)
    for member in model.members_for(tasks):
        if member.name in files:
            file = member.blueprint.build()
            assert isinstance(file, GivesPredictions)
            asked = [task for task in member.blueprint.tasks if task in tasks]
            found = file.of_new_rows(files[member.name], rows, asked)
            given[member.name] = given.get(member.name, {}) | found
    return given
