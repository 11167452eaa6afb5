"""What all embeddings share, and the memory that lets a frozen encoder see each text once."""

import math
from collections.abc import Hashable
from typing import Any, ClassVar

import numpy as np

from affront.encoders.tokenising import start_and_end
from affront.features.base import Featurizer
from affront.features.normalised import Normaliser
from affront.features.texts import Shelf, Texts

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
    """Learns nothing. Its model is loaded to encode, and released afterwards."""

    normaliser: Normaliser
    # Raise this when the same weights would encode a text otherwise: it voids stored encodings.
    version: ClassVar[int] = 1
    # So many texts are encoded between two writes to the store. The model is loaded for each lot.
    texts_at_once: ClassVar[int] = 2048

    @property
    def key(self) -> Hashable:
        """All that the output depends on, besides the text and the normaliser."""
        raise NotImplementedError

    @property
    def stored_by(self) -> list[Any]:
        """The settings that tell its stored encodings apart."""
        return [getattr(self, "max_tokens", None)]

    def encode(self, strings: list[str]) -> np.ndarray | list[np.ndarray]:
        """A row or an array for each of these distinct, normalised texts."""
        raise NotImplementedError

    def transform(self, texts: Texts) -> Any:
        key = (type(self).__name__, self.key, self.normaliser)
        encoded, seconds = texts.once((*key, "timed"), self._encode_pool)
        if texts.shelf:
            texts.shelf.note_pass([*self._reads(), self.normaliser.preset], texts, seconds)
        return texts.each(key, lambda _: encoded)

    def _reads(self) -> list[Any]:
        return [type(self).__name__, self.version, self.frozen_resources(), *self.stored_by]

    def _encode_pool(self, pool: Texts) -> tuple[np.ndarray | list[np.ndarray], float]:
        # Normalising makes more texts equal. An empty pool still needs the width.
        distinct = Texts(self.normaliser(pool))
        encoded, seconds = self._encoded(distinct.pool or [""], pool.shelf)
        return distinct.each("encoded", lambda _: encoded), seconds

    def _encoded(
        self, strings: list[str], shelf: Shelf | None
    ) -> tuple[np.ndarray | list[np.ndarray], float]:
        if shelf is None:
            return self.encode(strings), math.nan
        items, seconds = shelf.encoded(self._reads(), strings, self.encode, self.texts_at_once)
        return np.stack(items) if items[0].ndim == 1 else items, seconds


def words_of(string: str) -> list[str]:
    return [word[:_LONGEST_WORD] for word in string.split()]


def kept_words(string: str, max_tokens: int) -> list[str]:
    return start_and_end(words_of(string), max_tokens)
