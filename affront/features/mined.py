"""Counts of the terms mined from the fold's training rows."""

import numpy as np

from affront._base.state import State
from affront.data.dataset import ABSENT, Task
from affront.features.base import NamedFeatures
from affront.features.texts import Texts
from affront.features.words import word_counts
from affront.lexicons.mining import mine_terms


class MinedCounts(NamedFeatures):
    def __init__(self, task: Task) -> None:
        self.task = task

    @property
    def names(self) -> list[str]:
        return [f"mined terms: {name}" for name in self.task.classes]

    def prepare(self, texts: Texts) -> None:
        word_counts(texts)

    def fit(self, texts: Texts, labels: np.ndarray) -> None:
        labelled = np.flatnonzero(labels != ABSENT)
        words, counts = word_counts(texts.take(labelled))
        self.terms_ = mine_terms(words, counts, labels[labelled], len(self.task.classes))

    def transform(self, texts: Texts) -> np.ndarray:
        words, counts = word_counts(texts)
        marks = [[word in terms for word in words] for terms in map(set, self.terms_)]
        return np.log1p(counts @ np.array(marks, dtype=np.float64).T)

    def get_state(self) -> State:
        return {"terms": self.terms_}

    def set_state(self, state: State) -> None:
        self.terms_ = state["terms"]
