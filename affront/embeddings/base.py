"""What all embeddings share, and the memory that lets a frozen encoder see each text once."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from affront._base.files import digest
from affront.encoders.tokenising import start_and_end
from affront.features.base import Featurizer
from affront.features.frozen import FrozenPass, Need, RunPass, as_array, outputs_of
from affront.features.normalised import Normaliser
from affront.features.texts import Texts, whole_pool

# A longer run of characters is not a word, and its n-grams would cost without limit.
_LONGEST_WORD = 100


class Embedding(Featurizer):
    def frozen_resources(self) -> dict[str, str]:
        """The `resources` that the state leaves out, and that predicting therefore needs too."""
        return {}

    def resources(self) -> dict[str, str]:
        return self.frozen_resources()

    def to_fetch(self) -> dict[str, int]:
        """The size in bytes of each of its weights that have yet to be downloaded, by name."""
        return {}

    def notes(self) -> dict[str, float]:
        """Figures about the fit for the report, by readable name."""
        return {}


class FrozenEncoder(Embedding):
    """Learns nothing, and encodes its whole pool at once. Equal encoders share what they gave."""

    def need(self, pool: Texts) -> Need:
        raise NotImplementedError

    def arrays(self, pool: Texts) -> list[np.ndarray]:
        raise NotImplementedError

    def frozen_needs(self, texts: Texts) -> list[Need]:
        return [self.need(whole_pool(texts))]

    def transform(self, texts: Texts) -> Any:
        return texts.each(self, self._of_pool)

    def _of_pool(self, pool: Texts) -> np.ndarray | list[np.ndarray]:
        # An empty pool still needs the width.
        arrays = self.arrays(pool if len(pool) else Texts([""]))
        return np.stack(arrays) if arrays[0].ndim == 1 else arrays


class StringEncoder(FrozenEncoder):
    """An encoder that reads strings. Its model is loaded for each lot of `lot_size` characters."""

    normaliser: Normaliser
    # Raise this when the same weights would encode a text otherwise: it voids stored encodings.
    version: ClassVar[int] = 1
    lot_size: ClassVar[int] = 2**18

    def encode(self, strings: list[str]) -> np.ndarray | list[np.ndarray]:
        """A row or an array for each of these distinct, normalised texts."""
        raise NotImplementedError

    def need(self, pool: Texts) -> Need:
        reads = [self.version, self.frozen_resources(), getattr(self, "max_tokens", None)]
        frozen = _StringPass(digest(reads), str(self), ("vectors",), self.lot_size, self)
        return Need(frozen, pool, {_name(string): string for string in self.normaliser(pool)})

    def arrays(self, pool: Texts) -> list[np.ndarray]:
        names = [_name(string) for string in self.normaliser(pool)]
        return [as_array(output) for (output,) in outputs_of(self.need(pool), names)]


@dataclass(frozen=True)
class _StringPass(FrozenPass):
    encoder: StringEncoder = field(compare=False)

    def loaded(self) -> AbstractContextManager[RunPass]:
        return nullcontext(lambda strings: enumerate(zip(self.encoder.encode(list(strings)))))


def _name(string: str) -> str:
    return digest(string)[:32]


def words_of(string: str) -> list[str]:
    return [word[:_LONGEST_WORD] for word in string.split()]


def kept_words(string: str, max_tokens: int) -> list[str]:
    return start_and_end(words_of(string), max_tokens)
