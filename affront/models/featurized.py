"""What the members that learn from blocks of features share."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from affront._base.state import State
from affront.embeddings import choice
from affront.embeddings.base import Embedding
from affront.embeddings.use import refuse_foreign_program
from affront.features.base import Featurizer
from affront.features.frozen import Need
from affront.features.texts import Texts
from affront.models.base import Member, Settings, Training

S = TypeVar("S", bound=Settings)


class Featurized(Member[S]):
    can_read_context = True

    @cached_property
    def featurizers(self) -> dict[str, Featurizer]:
        """Its featurizers, by the names under which their states are saved."""
        raise NotImplementedError

    def frozen_needs(self, texts: Texts) -> list[Need]:
        return [need for part in self.featurizers.values() for need in part.frozen_needs(texts)]

    def prepare(self, texts: Texts) -> None:
        for featurizer in self.featurizers.values():
            featurizer.prepare(texts)

    def get_state(self) -> State:
        return {name: featurizer.get_state() for name, featurizer in self.featurizers.items()}

    def set_state(self, state: State) -> None:
        for name, featurizer in self.featurizers.items():
            featurizer.set_state(state[name])

    def _fit_featurizers(self, training: Training) -> None:
        for featurizer in self.featurizers.values():
            featurizer.fit(training.texts, training.labels[self.tasks[0].name])


class Embedded(Featurized[S]):
    """A member whose settings may choose embeddings."""

    settings: Any
    notation_parts: ClassVar = {
        "U": {"sentence": "U"},
        "S": {"sentence": "S"},
        "F": {"features": True},
    }

    @classmethod
    def weights_to_fetch(cls, settings: S) -> dict[str, int]:
        return choice.embeddings_to_fetch(settings)

    @classmethod
    def check_saved(cls, settings: Any, folder: Path) -> None:
        if settings.sentence == "U":
            refuse_foreign_program(settings.use_model, folder)

    @classmethod
    def as_trained(cls, settings: S, frozen: Mapping[str, str]) -> S:
        return choice.as_trained(settings, frozen)

    @property
    def reads_lexicon(self) -> bool:
        return self.settings.features_read_lexicon

    def resources(self) -> dict[str, str]:
        return {k: v for part in self._embeddings() for k, v in part.resources().items()}

    def frozen_resources(self) -> dict[str, str]:
        return {k: v for part in self._embeddings() for k, v in part.frozen_resources().items()}

    def _embeddings(self) -> list[Embedding]:
        return [part for part in self.featurizers.values() if isinstance(part, Embedding)]
