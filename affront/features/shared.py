"""`+F`: the linguistic features that any member can join to its own."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from affront._base.state import State
from affront.data.dataset import ABSENT, Task
from affront.features.base import NamedFeatures
from affront.features.blacklist import BlacklistCounts
from affront.features.graphemics import Graphemics
from affront.features.mined import MinedCounts
from affront.features.perplexity import PerplexityGap
from affront.features.texts import Texts
from affront.lexicons.lexicon import Lexicon

Group = Literal["blacklist", "graphemics", "perplexity", "mined"]

# Dividing by a tiny spread would make one hit in a rare category look enormous.
_MIN_SPREAD = 0.25


class FeatureOptions(BaseModel):
    """The settings of a member that takes `+F`."""

    features: bool = False
    feature_groups: tuple[Group, ...] = Field(
        ("blacklist", "graphemics", "perplexity"), min_length=1
    )

    @property
    def features_read_lexicon(self) -> bool:
        return self.features and not {"blacklist", "perplexity"}.isdisjoint(self.feature_groups)


class SharedFeatures(NamedFeatures):
    """The groups side by side, centred and scaled on the task's training rows."""

    def __init__(self, groups: Sequence[Group], task: Task, lexicon: Lexicon) -> None:
        known: dict[Group, NamedFeatures] = {
            "blacklist": BlacklistCounts(lexicon),
            "graphemics": Graphemics(),
            "perplexity": PerplexityGap(lexicon),
            "mined": MinedCounts(task),
        }
        self.groups = {name: group for name, group in known.items() if name in groups}

    @property
    def names(self) -> list[str]:
        return [name for group in self.groups.values() for name in group.names]

    def prepare(self, texts: Texts) -> None:
        for group in self.groups.values():
            group.prepare(texts)

    def fit(self, texts: Texts, labels: np.ndarray) -> None:
        for group in self.groups.values():
            group.fit(texts, labels)
        values = self._unscaled(texts.take(np.flatnonzero(labels != ABSENT)))
        self.mean_, self.spread_ = values.mean(0), np.maximum(values.std(0), _MIN_SPREAD)

    def transform(self, texts: Texts) -> np.ndarray:
        return ((self._unscaled(texts) - self.mean_) / self.spread_).astype(np.float32)

    def get_state(self) -> State:
        groups: State = {name: group.get_state() for name, group in self.groups.items()}
        return {"mean": self.mean_, "spread": self.spread_, **groups}

    def set_state(self, state: State) -> None:
        self.mean_, self.spread_ = state["mean"], state["spread"]
        for name, group in self.groups.items():
            group.set_state(state[name])

    def _unscaled(self, texts: Texts) -> np.ndarray:
        return np.hstack([group.transform(texts) for group in self.groups.values()])
