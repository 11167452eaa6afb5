"""A frozen Hugging Face model's pooled states (`+S`), token states (`+CTX`) or logits (`HF`)."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from affront.embeddings.base import FrozenEncoder
from affront.encoders import hub
from affront.encoders.passes import Precision
from affront.encoders.trunk import Whole
from affront.encoders.trunk_reader import TrunkReader
from affront.features.frozen import Need
from affront.features.normalised import Normaliser
from affront.features.texts import Texts


@dataclass(frozen=True)
class CheckpointEncoder(FrozenEncoder):
    checkpoint: str
    normaliser: Normaliser
    max_tokens: int = 256
    precision: Precision = "float32"

    role: ClassVar[str]
    output: ClassVar[Whole]

    def to_fetch(self) -> dict[str, int]:
        return hub.checkpoint_to_fetch(self.checkpoint)

    def frozen_resources(self) -> dict[str, str]:
        return {self.role: hub.checkpoint_digest(self.checkpoint)}

    def need(self, pool: Texts) -> Need:
        return self._reader.need(pool)

    def arrays(self, pool: Texts) -> list[np.ndarray]:
        return [row.arrays()[0] for row in self._reader.rows(pool)]

    @property
    def _reader(self) -> TrunkReader:
        parts = self.checkpoint, self.output, self.precision, self.normaliser, self.max_tokens
        return TrunkReader(*parts)


class SentenceEncoder(CheckpointEncoder):
    """The last layer, pooled as the checkpoint was trained to be, at unit length."""

    role, output = "sentence_encoder", "sentence"

    def arrays(self, pool: Texts) -> list[np.ndarray]:
        return [vector / np.linalg.norm(vector) for vector in super().arrays(pool)]


class TokenEncoder(CheckpointEncoder):
    """The last layer at each word piece, special tokens included, kept as float16."""

    role, output = "token_encoder", "tokens"

    def arrays(self, pool: Texts) -> list[Any]:
        return [states[:, None] for states in super().arrays(pool)]


class ClassifierOutputs(CheckpointEncoder):
    """A trained classifier's logit for each of its own labels."""

    role, output = "checkpoint", "logits"
