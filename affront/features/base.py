"""The contract of features and embeddings alike."""

from typing import Any

import numpy as np

from affront._base.state import State
from affront.features.frozen import Need
from affront.features.texts import Texts


class Featurizer:
    """Turns texts into numbers. Constructors only store arguments.

    The defaults suit one that learns nothing.
    """

    def resources(self) -> dict[str, str]:
        """Digests of the files and weights that it reads, by role. Fetches what is missing."""
        return {}

    def frozen_needs(self, texts: Texts) -> list[Need]:
        """The frozen passes that it reads, which training keeps in the store."""
        return []

    def prepare(self, texts: Texts) -> None:
        """Compute into the pool's memory all that is the same for every fold."""
        self.transform(texts)

    def fit(self, texts: Texts, labels: np.ndarray) -> None:
        """Learn from a fold's training rows. A label may be `ABSENT`."""

    def transform(self, texts: Texts) -> Any:
        """A matrix with a row per text, or for tokens a (tokens, layers, width) array per text."""
        raise NotImplementedError

    def get_state(self) -> State:
        return {}

    def set_state(self, state: State) -> None:
        """Restore what `get_state` gave."""


class NamedFeatures(Featurizer):
    """A dense matrix whose columns have readable names."""

    @property
    def names(self) -> list[str]:
        raise NotImplementedError
