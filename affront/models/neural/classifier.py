"""A pretrained language model under a linear layer per task."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import torch
from torch import nn
from transformers.activations import NewGELUActivation

from affront._base.state import State
from affront.encoders.hub import checkpoint_folder, load_tokenizer, require_weights
from affront.encoders.kernels import fast_kernels
from affront.encoders.tokenising import PairIds, encode, encode_pairs, shared_out
from affront.encoders.tokenizer_files import TokenizerFiles, own_files, tokenizer_from
from affront.models.neural import pretrained
from affront.models.neural.batching import lengths_of, padded, probabilities

# Both as in BERT's and GPT's own fine-tuning.
_HEAD_DROPOUT = 0.1
_HEAD_DEVIATION = 0.02
# GPT has no end-of-text token. This one closes the paragraphs that it was pretrained on.
_END_OF_LINE = "\n</w>"

Pooling = Literal["token", "mean"]


class Classifier(nn.Module):
    """Reads the classification token where the tokenizer puts one first, as BERT's does.

    Otherwise the model reads from left to right, and a closing token is added to be read instead.
    With `mean` pooling, the heads read the mean of the text's tokens, without its context's.
    """

    def __init__(
        self,
        body: Any,
        tokenizer: Any,
        tokenizer_files: TokenizerFiles,
        n_classes: Sequence[int],
        pooling: Pooling = "token",
    ) -> None:
        super().__init__()
        self.body = body
        self.tokenizer = tokenizer
        self.tokenizer_files = tokenizer_files
        self.n_classes = n_classes
        self.pooling = pooling
        self.reads_first = tokenizer("")["input_ids"][:1] == [tokenizer.cls_token_id]
        self.dropout = nn.Dropout(_HEAD_DROPOUT)
        self.heads = nn.ModuleList(_head(body.config.hidden_size, count) for count in n_classes)
        if hasattr(body, "pooler"):
            body.pooler = None
        _fuse_activations(body)
        if self.reads_first and pooling == "token":
            _narrow_last_layer(body)

    @classmethod
    def from_checkpoint(
        cls, name: str, n_classes: Sequence[int], pooling: Pooling = "token"
    ) -> "Classifier":
        tokenizer = load_tokenizer(name)
        body, missing = pretrained.load_model(name)
        require_weights(name, {key for key in missing if not key.startswith("pooler")})
        files = own_files(checkpoint_folder(name), tokenizer)
        return cls(body, tokenizer, files, n_classes, pooling)

    @classmethod
    def from_state(
        cls, state: State, n_classes: Sequence[int], pooling: Pooling = "token"
    ) -> "Classifier":
        body = pretrained.empty_model(state["config"])
        files = pretrained.tokenizer_files(state["tokenizer"])
        classifier = cls(body, tokenizer_from(files), files, n_classes, pooling)
        weights = state["weights"].items()
        classifier.load_state_dict({name: torch.from_numpy(array) for name, array in weights})
        return classifier.eval()

    def get_state(self) -> State:
        weights = self.state_dict().items()
        return {
            "config": pretrained.config_state(self.body),
            "tokenizer": pretrained.tokenizer_state(self.tokenizer, self.tokenizer_files),
            "weights": {name: _halved(tensor).cpu().numpy() for name, tensor in weights},
        }

    def round_as_saved(self) -> None:
        for tensor in self.state_dict(keep_vars=True).values():
            tensor.data = _halved(tensor.data).to(tensor.dtype)

    def encode(
        self, texts: Sequence[str], max_tokens: int, contexts: Sequence[str] | None = None
    ) -> list[list[int]]:
        limit = pretrained.token_limit(self.body.config, self.tokenizer, max_tokens)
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

    def forward(self, rows: Sequence[Sequence[int]]) -> list[torch.Tensor]:
        """Each task's logits for a batch of what `encode` gave."""
        device = self.body.device
        ids = padded(rows, self.tokenizer.pad_token_id or 0).to(device)
        lengths = torch.from_numpy(lengths_of(rows)).to(device)
        places = torch.arange(ids.shape[1], device=device)
        own = mask = places < lengths[:, None]
        inputs = {"input_ids": ids, "attention_mask": mask.long()}
        if spans := [row.span for row in rows if isinstance(row, PairIds)]:
            starts, ends = torch.tensor(spans, device=device).T[:, :, None]
            own = (places >= starts) & (places < ends)
            if getattr(self.body.config, "type_vocab_size", 0) > 1:
                inputs["token_type_ids"] = (mask & ~own).long()
        with fast_kernels(device):
            states = self.body(**inputs).last_hidden_state
        if self.pooling == "mean":
            read = (states * own[:, :, None]).sum(1) / own.sum(1, keepdim=True)
        else:
            read = states[:, 0] if self.reads_first else states[range(len(rows)), lengths - 1]
        return [head(self.dropout(read)) for head in self.heads]

    def probabilities(self, rows: Sequence[Sequence[int]]) -> list[np.ndarray]:
        """Each task's, from one pass."""

        def logits(batch: np.ndarray) -> list[torch.Tensor]:
            return self([rows[position] for position in batch])

        return probabilities(logits, lengths_of(rows), self.n_classes)


def _head(width: int, n_classes: int) -> nn.Linear:
    head = nn.Linear(width, n_classes)
    nn.init.normal_(head.weight, std=_HEAD_DEVIATION)
    nn.init.zeros_(head.bias)
    return head


def _halved(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.half() if tensor.is_floating_point() else tensor


def _fuse_activations(body: nn.Module) -> None:
    """transformers spells GPT's activation out in eight operations; torch has it as one."""
    for name, module in list(body.named_modules(remove_duplicate=False)):
        if isinstance(module, NewGELUActivation):
            body.set_submodule(name, nn.GELU(approximate="tanh"))


def _narrow_last_layer(body: Any) -> None:
    """Past the last attention no token informs another, so only the first need go on."""
    if body.config.model_type in ("bert", "roberta", "xlm-roberta", "electra"):
        body.encoder.layer[-1].attention.output.register_forward_pre_hook(_first_tokens)
    elif body.config.model_type == "distilbert":
        body.transformer.layer[-1].sa_layer_norm.register_forward_pre_hook(_first_tokens)


def _first_tokens(module: nn.Module, inputs: tuple[torch.Tensor, ...]) -> tuple[torch.Tensor, ...]:
    return tuple(states[:, :1] for states in inputs)
