"""A frozen Hugging Face checkpoint, or its lower layers, as a pass over token ids."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar, Literal

import numpy as np

from affront._base.files import digest
from affront.encoders import hub
from affront.encoders.layers import keep_lower
from affront.encoders.passes import Precision, load_classifier, load_encoder, running
from affront.encoders.pooling import pooling_of
from affront.encoders.speeds import Stack, pass_seconds
from affront.encoders.tokenising import Ids, PairIds, encode, encode_pairs, token_limit
from affront.features.frozen import FrozenPass, Inputs, RunPass

# What the whole checkpoint gives: its last states, its own pooling of those, or its logits.
Whole = Literal["tokens", "sentence", "logits"]

# For a large encoder on one core, that is 64 MB and the two minutes that a kill may cost.
TOKENS_PER_LOT = 2**15
_LARGEST_HALF = float(np.finfo(np.float16).max)


@dataclass(frozen=True)
class Trunk(FrozenPass):
    """Its outputs are the states after some layers, counted from 1, or else the one `whole`.

    Equal content is one trunk, wherever it lies.
    """

    precision: Precision = "float32"
    whole: Whole | None = None

    # Raise this when the same weights would give other outputs: it voids the stored ones.
    version: ClassVar[int] = 1

    @classmethod
    def of(
        cls, checkpoint: str, outputs: Sequence[int] | Whole, precision: Precision = "float32"
    ) -> "Trunk":
        whole = outputs if isinstance(outputs, str) else None
        each: tuple[Any, ...] = (whole,) if whole else tuple(outputs)
        return cls(
            hub.checkpoint_digest(checkpoint), checkpoint, each, TOKENS_PER_LOT, precision, whole
        )

    def __str__(self) -> str:
        return self.name if self.whole else f"the first {max(self.outputs)} layers of {self.name}"

    def key(self, output: Any) -> str:
        precision = [self.precision] * (self.precision != "float32")
        return digest([self.version, self.digest, output, *precision])[:32]

    @property
    def config(self) -> Any:
        return _config(self.digest, self.name)

    @property
    def tokenizer(self) -> Any:
        return _tokenizer(self.digest, self.name)

    def encode(
        self, texts: Sequence[str], max_tokens: int, contexts: Sequence[str] | None = None
    ) -> list[Ids]:
        limit = token_limit(self.config, self.tokenizer, max_tokens)
        if contexts is None:
            return encode(self.tokenizer, texts, limit)
        return encode_pairs(self.tokenizer, texts, contexts, limit)

    def share_of_time(self, output: Any) -> float:
        return 1.0 if self.whole else output / max(self.outputs)

    def expected_bytes(self, inputs: Inputs) -> int:
        if self.whole not in (None, "tokens"):
            return 0
        values = sum(map(len, inputs.values())) * Stack.of(self.config).width * len(self.outputs)
        return values * np.dtype(np.float16).itemsize

    def expected_seconds(self, inputs: Inputs) -> float:
        stack = Stack.of(self.config, None if self.whole else max(self.outputs))
        return pass_seconds(stack, sum(map(len, inputs.values())), self.precision)

    def body(self) -> Any:
        import torch

        # Loading draws the weights that a checkpoint lacks, which must not move a fit's generator.
        with torch.random.fork_rng(devices=[]):
            body = (load_classifier if self.whole == "logits" else load_encoder)(self.name)
        if not self.whole:
            keep_lower(body, max(self.outputs))
        return body.eval()

    def outputs_of(self, body: Any, inputs: dict[str, Any]) -> list[Any]:
        """A tensor for each output, with a row for each text."""
        if self.whole == "logits":
            return [body(**inputs).logits]
        if len(self.outputs) == 1:
            return [body(**inputs).last_hidden_state]
        states = body(**inputs, output_hidden_states=True).hidden_states
        return [states[layer] for layer in self.outputs]

    @contextmanager
    def loaded(self) -> Iterator[RunPass]:
        pooled = pooling_of(self.name) if self.whole == "sentence" else None

        def kept(found: Any, tokens: int) -> np.ndarray:
            # Each is a copy: a view would keep its whole batch alive.
            if self.whole == "logits":
                return found.numpy().copy()
            if pooled:
                return pooled(found[:tokens].numpy())
            return found[:tokens].clamp(-_LARGEST_HALF, _LARGEST_HALF).half().numpy()

        with running(self.body(), self.tokenizer, self.precision, self.outputs_of, kept) as run:
            yield run


def name_of(ids: Ids) -> str:
    """The name of a text's outputs. Normalisers and limits that give the same ids share them."""
    return digest([ids, ids.span if isinstance(ids, PairIds) else None])[:32]


# The digest is in the keys because a folder's content may change.
@lru_cache(maxsize=2)
def _tokenizer(_digest: str, checkpoint: str) -> Any:
    return hub.load_tokenizer(checkpoint)


@lru_cache
def _config(_digest: str, checkpoint: str) -> Any:
    return hub.load_config(checkpoint)
