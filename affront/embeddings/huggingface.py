"""`+S` and `+CTX`: a frozen Hugging Face encoder's pooled and per-token states."""

import gc
import json
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from affront._base.errors import unknown
from affront.embeddings.base import FrozenEncoder, batches_by_length
from affront.encoders import hub
from affront.encoders.devices import best_device
from affront.encoders.tokenising import encode
from affront.features.normalised import Normaliser

_MAX_SENTENCE_TOKENS = 256

Reduce = Callable[[np.ndarray], np.ndarray]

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
class SentenceEncoder(FrozenEncoder):
    """The last layer, pooled as the checkpoint was trained to be, at unit length."""

    checkpoint: str
    normaliser: Normaliser

    @property
    def key(self) -> Hashable:
        return self.checkpoint

    def frozen_resources(self) -> dict[str, str]:
        return {"sentence_encoder": hub.checkpoint_digest(self.checkpoint)}

    def encode(self, strings: list[str]) -> np.ndarray:
        pooling = _pooling(self.checkpoint)
        vectors = np.stack(_last_layer(self.checkpoint, strings, _MAX_SENTENCE_TOKENS, pooling))
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@dataclass
class TokenEncoder(FrozenEncoder):
    """The last layer at each word piece, special tokens included, kept as float16."""

    checkpoint: str
    normaliser: Normaliser
    max_tokens: int

    @property
    def key(self) -> Hashable:
        return self.checkpoint, self.max_tokens

    def frozen_resources(self) -> dict[str, str]:
        return {"token_encoder": hub.checkpoint_digest(self.checkpoint)}

    def encode(self, strings: list[str]) -> list[np.ndarray]:
        return _last_layer(
            self.checkpoint,
            strings,
            self.max_tokens,
            lambda states: states[:, None].astype(np.float16),
        )


def _pooling(checkpoint: str) -> Reduce:
    file = hub.pooling_file(checkpoint)
    config = json.loads(file.read_bytes()) if file else {}
    flagged = [name for flag, name in _POOLING_NAMES.items() if config.get(flag)]
    names = np.atleast_1d(config.get("pooling_mode", flagged or "mean")).tolist()
    if strange := [name for name in names if name not in _POOLINGS]:
        raise unknown(f"pooling in {checkpoint}", strange[0], _POOLINGS)
    return lambda states: np.concatenate([_POOLINGS[name](states) for name in names])


def _last_layer(
    checkpoint: str, strings: list[str], max_tokens: int, reduce: Reduce
) -> list[np.ndarray]:
    """`reduce(states)` for each string, where `states` is (tokens, width) without padding."""
    import torch
    from torch.nn.utils.rnn import pad_sequence

    from affront.encoders.kernels import fast_kernels

    device = best_device()
    tokenizer = hub.load_tokenizer(checkpoint)
    model = _load_encoder(checkpoint).to(device)
    # RoBERTa spends two of its positions on padding.
    positions = getattr(model.config, "max_position_embeddings", 0) - 2
    ids = encode(tokenizer, strings, positions if 0 < positions < max_tokens else max_tokens)

    reduced = {}
    with torch.inference_mode(), fast_kernels(device):
        for batch in batches_by_length([len(row) for row in ids], f"Encoding with {checkpoint}"):
            rows = [torch.tensor(ids[position]) for position in batch]
            padded = pad_sequence(rows, True, tokenizer.pad_token_id or 0)
            mask = pad_sequence([torch.ones_like(row) for row in rows], True)
            output = model(input_ids=padded.to(device), attention_mask=mask.to(device))
            for position, states in zip(batch, output.last_hidden_state.cpu().numpy(), strict=True):
                # A view would keep its whole batch alive.
                reduced[position] = reduce(states[: len(ids[position])]).copy()

    del model
    gc.collect()
    if device.type == "cuda":
        torch.cuda.empty_cache()
    return [reduced[position] for position in range(len(ids))]


def _load_encoder(checkpoint: str) -> Any:
    import torch
    from transformers import AutoModel

    # Loading draws the unused pooler's weights, which must not move a member's generator.
    with torch.random.fork_rng(devices=[]):
        model, missing = hub.load_model(checkpoint, AutoModel)
    hub.require_weights(
        checkpoint, {n for n in missing if not n.startswith(("pooler.", "decoder."))}
    )
    return (model.get_encoder() if model.config.is_encoder_decoder else model).eval()
