"""An encoder's frozen lower layers, which run once for each distinct text."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np

from affront._base.files import digest
from affront.encoders import hub
from affront.encoders.devices import best_device
from affront.encoders.layers import keep_lower
from affront.encoders.passes import batches_by_length, load_encoder, release_memory
from affront.encoders.tokenising import PairIds, encode, encode_pairs, model_inputs, token_limit

Ids = list[int]
# Takes rows of ids, and gives each one's states: tokens × width, in half precision.
RunTrunk = Callable[[Sequence[Ids]], list[np.ndarray]]

_TOKENS_PER_BATCH = 1024
_LARGEST_HALF = float(np.finfo(np.float16).max)


@dataclass(frozen=True)
class Trunk:
    """The embeddings and the first `layers` layers. Equal content is one trunk, wherever it is."""

    digest: str
    layers: int
    checkpoint: str = field(compare=False)
    bf16: bool = False

    # Raise this when the same weights would give other states: it voids the stored ones.
    version: ClassVar[int] = 1

    @classmethod
    def of(cls, checkpoint: str, layers: int, bf16: bool = False) -> "Trunk":
        return cls(hub.checkpoint_digest(checkpoint), layers, checkpoint, bf16)

    def __str__(self) -> str:
        return f"the first {self.layers} layers of {self.checkpoint}"

    @property
    def bytes_per_token(self) -> int:
        return hub.load_config(self.checkpoint).hidden_size * np.dtype(np.float16).itemsize

    @property
    def tokenizer(self) -> Any:
        return _tokenizer(self)

    def encode(
        self, texts: Sequence[str], max_tokens: int, contexts: Sequence[str] | None = None
    ) -> list[Ids]:
        tokenizer = self.tokenizer
        limit = token_limit(hub.load_config(self.checkpoint), tokenizer, max_tokens)
        if contexts is None:
            return encode(tokenizer, texts, limit)
        return encode_pairs(tokenizer, texts, contexts, limit)

    def body(self) -> Any:
        import torch

        # Loading draws the weights that a checkpoint lacks, which must not move a fit's generator.
        with torch.random.fork_rng(devices=[]):
            body = load_encoder(self.checkpoint)
        keep_lower(body, self.layers)
        return body.eval()

    @contextmanager
    def loaded(self) -> Iterator[RunTrunk]:
        import torch

        from affront.encoders.bf16 import multiply_in_bf16
        from affront.encoders.kernels import fast_kernels

        device = best_device()
        body = self.body().to(device)
        in_bf16 = self.bf16 and multiply_in_bf16(body, device)

        def run(rows: Sequence[Ids]) -> list[np.ndarray]:
            found: dict[int, np.ndarray] = {}
            lengths = [len(ids) for ids in rows]
            description = f"Running {self} on {len(rows):,} texts"
            with torch.inference_mode(), fast_kernels(device):
                for batch in batches_by_length(lengths, description, _TOKENS_PER_BATCH, in_bf16):
                    inputs = model_inputs(body.config, [rows[at] for at in batch], device)
                    states = body(**inputs).last_hidden_state
                    halves = states.clamp(-_LARGEST_HALF, _LARGEST_HALF).half().cpu().numpy()
                    found |= {at: own[: lengths[at]] for at, own in zip(batch, halves, strict=True)}
            return [found[at] for at in range(len(rows))]

        try:
            yield run
        finally:
            # The caller's `run` outlives the block, and would keep the weights.
            body = None
            release_memory(device)


def name_of(ids: Ids) -> str:
    """The name of a text's states. Normalisers and limits that give the same ids share them."""
    return digest([ids, ids.span if isinstance(ids, PairIds) else None])[:32]


@lru_cache(maxsize=4)
def _tokenizer(trunk: Trunk) -> Any:
    return hub.load_tokenizer(trunk.checkpoint)
