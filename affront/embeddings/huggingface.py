"""A frozen Hugging Face model's pooled states (`+S`), token states (`+CTX`) or logits (`HF`)."""

import json
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from affront._base.errors import unknown
from affront.embeddings.base import FrozenEncoder
from affront.encoders import hub
from affront.encoders.passes import Reduce, class_logits, last_layer
from affront.features.normalised import Normaliser

_MAX_SENTENCE_TOKENS = 256

# sentence-transformers' poolings, in its order, by their flags. Newer checkpoints give the names.
_POOLING_NAMES = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
_POOLINGS: dict[str, Reduce] = {
    "cls": lambda states: states[0],
    "max": lambda states: states.max(axis=0),
    "mean": lambda states: states.mean(axis=0),
    "mean_sqrt_len_tokens": lambda states: states.sum(axis=0) / len(states) ** 0.5,
    "weightedmean": lambda states: np.average(states, 0, np.arange(len(states), dtype="f") + 1),
    "lasttoken": lambda states: states[-1],
}


@dataclass
class CheckpointEncoder(FrozenEncoder):
    checkpoint: str
    normaliser: Normaliser

    def to_fetch(self) -> dict[str, int]:
        return hub.checkpoint_to_fetch(self.checkpoint)


@dataclass
class SentenceEncoder(CheckpointEncoder):
    """The last layer, pooled as the checkpoint was trained to be, at unit length."""

    @property
    def key(self) -> Hashable:
        return self.checkpoint

    def frozen_resources(self) -> dict[str, str]:
        return {"sentence_encoder": hub.checkpoint_digest(self.checkpoint)}

    def encode(self, strings: list[str]) -> np.ndarray:
        pooling = _pooling(self.checkpoint)
        vectors = np.stack(last_layer(self.checkpoint, strings, _MAX_SENTENCE_TOKENS, pooling))
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@dataclass
class TokenEncoder(CheckpointEncoder):
    """The last layer at each word piece, special tokens included, kept as float16."""

    max_tokens: int

    @property
    def key(self) -> Hashable:
        return self.checkpoint, self.max_tokens

    def frozen_resources(self) -> dict[str, str]:
        return {"token_encoder": hub.checkpoint_digest(self.checkpoint)}

    def encode(self, strings: list[str]) -> list[np.ndarray]:
        return last_layer(
            self.checkpoint,
            strings,
            self.max_tokens,
            lambda states: states[:, None].astype(np.float16),
        )


@dataclass
class ClassifierOutputs(CheckpointEncoder):
    """A trained classifier's logit for each of its own labels."""

    max_tokens: int
    bf16: bool = False

    @property
    def key(self) -> Hashable:
        return self.checkpoint, self.max_tokens, self.bf16

    @property
    def stored_by(self) -> list[Any]:
        return [*super().stored_by, *(["bfloat16"] if self.bf16 else [])]

    def frozen_resources(self) -> dict[str, str]:
        return {"checkpoint": hub.checkpoint_digest(self.checkpoint)}

    def encode(self, strings: list[str]) -> np.ndarray:
        return np.stack(class_logits(self.checkpoint, strings, self.max_tokens, self.bf16))


def _pooling(checkpoint: str) -> Reduce:
    file = hub.pooling_file(checkpoint)
    config = json.loads(file.read_bytes()) if file else {}
    flagged = [name for flag, name in _POOLING_NAMES.items() if config.get(flag)]
    names = np.atleast_1d(config.get("pooling_mode", flagged or "mean")).tolist()
    if strange := [name for name in names if name not in _POOLINGS]:
        raise unknown(f"pooling in {checkpoint}", strange[0], _POOLINGS)
    return lambda states: np.concatenate([_POOLINGS[name](states) for name in names])
