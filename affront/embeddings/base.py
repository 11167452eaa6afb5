"""What all embeddings share, and the memory that lets a frozen encoder see each text once."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np

from affront._base.progress import progress
from affront.encoders.tokenising import start_and_end
from affront.features.base import Featurizer
from affront.features.normalised import Normaliser
from affront.features.texts import Texts

# A longer run of characters is not a word, and its n-grams would cost without limit.
_LONGEST_WORD = 100
_TOKENS_PER_BATCH = 2048


class Embedding(Featurizer):
    def frozen_resources(self) -> dict[str, str]:
        """Those of `resources` that the state leaves out, so that predicting needs them too."""
        return {}

    def resources(self) -> dict[str, str]:
        return self.frozen_resources()

    def notes(self) -> dict[str, float]:
        """Figures about the fit for the report, by readable name."""
        return {}


class FrozenEncoder(Embedding):
    """Learns nothing. Its model is loaded for one pass over a pool, and released afterwards."""

    normaliser: Normaliser

    @property
    def key(self) -> Hashable:
        """All that the output depends on, besides the text and the normaliser."""
        raise NotImplementedError

    def encode(self, strings: list[str]) -> np.ndarray | list[np.ndarray]:
        """A row or an array for each of these distinct, normalised texts."""
        raise NotImplementedError

    def transform(self, texts: Texts) -> Any:
        return texts.each((type(self).__name__, self.key, self.normaliser), self._encode_pool)

    def _encode_pool(self, pool: Texts) -> np.ndarray | list[np.ndarray]:
        # Normalising makes more texts equal. An empty pool still needs the width.
        distinct = Texts(self.normaliser(pool))
        return distinct.each("encoded", lambda _: self.encode(distinct.pool or [""]))


def words_of(string: str) -> list[str]:
    return [word[:_LONGEST_WORD] for word in string.split()]


def kept_words(string: str, max_tokens: int) -> list[str]:
    return start_and_end(words_of(string), max_tokens)


def batches_by_length(lengths: Sequence[int], description: str) -> Iterator[list[int]]:
    """Positions in batches that waste little on padding, with a progress bar.

    The longest come first, so that memory peaks at the start or never.
    """
    order = sorted(range(len(lengths)), key=lambda position: -lengths[position])
    with progress(description, sum(lengths)) as advance:
        start = 0
        while start < len(order):
            size = max(1, _TOKENS_PER_BATCH // max(1, lengths[order[start]]))
            batch = order[start : start + size]
            yield batch
            advance(sum(lengths[position] for position in batch))
            start += size
