"""A pretrained language model, from its tokenizer up, under a linear layer per task."""

from collections.abc import Sequence
from typing import Any

import torch

from affront._base.state import State
from affront.encoders.hub import checkpoint_folder, load_tokenizer
from affront.encoders.kernels import fast_kernels
from affront.encoders.layers import keep_upper
from affront.encoders.tokenising import (
    PairIds,
    encode,
    encode_pairs,
    model_inputs,
    shared_out,
    span_of,
    token_limit,
)
from affront.encoders.tokenizer_files import TokenizerFiles, own_files, tokenizer_from
from affront.models.neural import bodies
from affront.models.neural.network import Network, Pooling

# GPT has no end-of-text token. This one closes the paragraphs that it was pretrained on.
_END_OF_LINE = "\n</w>"


class Classifier(Network):
    """Reads the classification token where the tokenizer puts one first, as BERT's does.

    Otherwise the model reads from left to right, and a closing token is added to be read instead.
    Given a number of `layers`, it drops those above them.
    """

    def __init__(
        self,
        body: Any,
        tokenizer: Any,
        tokenizer_files: TokenizerFiles,
        n_classes: Sequence[int],
        pooling: Pooling = "token",
        layers: int | None = None,
    ) -> None:
        if layers:
            keep_upper(body, 0, layers)
        reads_first = tokenizer("")["input_ids"][:1] == [tokenizer.cls_token_id]
        super().__init__(body, n_classes, pooling, reads_first)
        self.tokenizer = tokenizer
        self.tokenizer_files = tokenizer_files

    @classmethod
    def from_checkpoint(cls, name: str, *shape: Any) -> "Classifier":
        """`shape` has the constructor's arguments from `n_classes` on."""
        tokenizer = load_tokenizer(name)
        files = own_files(checkpoint_folder(name), tokenizer)
        return cls(bodies.load_body(name), tokenizer, files, *shape)

    @classmethod
    def from_state(cls, state: State, *shape: Any) -> "Classifier":
        body = bodies.empty_model(state["config"])
        files = bodies.tokenizer_files(state["tokenizer"])
        classifier = cls(body, tokenizer_from(files), files, *shape)
        classifier.load_weights(state["weights"])
        return classifier

    def get_state(self) -> State:
        return {
            "config": bodies.config_state(self.body),
            "tokenizer": bodies.tokenizer_state(self.tokenizer, self.tokenizer_files),
            "weights": self.saved_weights(),
        }

    def encode(
        self, texts: Sequence[str], max_tokens: int, contexts: Sequence[str] | None = None
    ) -> list[list[int]]:
        limit = token_limit(self.body.config, self.tokenizer, max_tokens)
        if self.reads_first and contexts is not None:
            return encode_pairs(self.tokenizer, texts, contexts, limit)
        if self.reads_first:
            return encode(self.tokenizer, texts, limit)
        closing = self.tokenizer.eos_token_id
        if closing is None:
            closing = self.tokenizer.convert_tokens_to_ids(_END_OF_LINE)
        rows = encode(self.tokenizer, texts, limit - 1)
        if contexts is None:
            return [[*ids, closing] for ids in rows]
        # Reading from left to right, the text can only see a context that comes before it.
        others = encode(self.tokenizer, contexts, limit - 1)
        pairs = (shared_out(*pair, limit - 2) for pair in zip(rows, others, strict=True))
        return [
            PairIds([*other, closing, *own, closing], (len(other) + 1, len(other) + len(own) + 2))
            for own, other in pairs
        ]

    def states(self, rows: Sequence[Sequence[int]]) -> tuple[torch.Tensor, list[tuple[int, int]]]:
        """The last layer's states and each text's span, for a batch of what `encode` gave."""
        device = self.body.device
        inputs = model_inputs(self.body.config, rows, device)
        with fast_kernels(device):
            states = self.body(**inputs).last_hidden_state
        return states, [span_of(row) for row in rows]
