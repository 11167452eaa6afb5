"""A second block of features, from each row's context."""

from typing import Any

import numpy as np

from affront._base.state import State
from affront.features.base import Featurizer
from affront.features.frozen import Need
from affront.features.texts import Texts

# The label is about the text, so a penalised model should lean on its context less.
_WEIGHT = 0.5


class OfContext(Featurizer):
    def __init__(self, featurizer: Featurizer) -> None:
        self.featurizer = featurizer

    def frozen_needs(self, texts: Texts) -> list[Need]:
        return self.featurizer.frozen_needs(contexts_of(texts))

    def prepare(self, texts: Texts) -> None:
        self.featurizer.prepare(contexts_of(texts))

    def fit(self, texts: Texts, labels: np.ndarray) -> None:
        self.featurizer.fit(contexts_of(texts), labels)

    def transform(self, texts: Texts) -> Any:
        return self.featurizer.transform(contexts_of(texts)) * _WEIGHT

    def get_state(self) -> State:
        return self.featurizer.get_state()

    def set_state(self, state: State) -> None:
        self.featurizer.set_state(state)


def contexts_of(texts: Texts) -> Texts:
    assert texts.contexts is not None, "a member that reads contexts is given them"
    return texts.contexts
