"""A language model's states, pooled and read by a linear layer for each task."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
import torch
from torch import nn
from transformers.activations import NewGELUActivation

from affront.encoders.layers import layers_of
from affront.encoders.tokenising import within
from affront.models.neural.batching import lengths_of, probabilities, sorted_batches

# Both as in BERT's and GPT's own fine-tuning.
_HEAD_DROPOUT = 0.1
_HEAD_DEVIATION = 0.02
_ROWS_AT_ONCE = 32
# So many marked tokens weigh as much in the loss as a row's label.
_TOKENS_PER_LABEL = 8

Pooling = Literal["token", "mean"]


class Network(nn.Module):
    """A subclass says what a row is, and how `body` turns a batch of them into states.

    With `mean` pooling, the heads read the mean of the text's tokens, without its context's.
    """

    def __init__(
        self, body: Any, n_classes: Sequence[int], pooling: Pooling, reads_first: bool = True
    ) -> None:
        super().__init__()
        self.body = body
        self.n_classes = n_classes
        self.pooling = pooling
        self.reads_first = reads_first
        self.dropout = nn.Dropout(_HEAD_DROPOUT)
        self.heads = new_heads(body, n_classes)
        self.token_head: nn.Module | None = None
        if hasattr(body, "pooler"):
            body.pooler = None
        _fuse_activations(body)
        if reads_first and pooling == "token":
            _narrow_last_layer(body)

    def states(self, rows: Sequence[Any]) -> tuple[torch.Tensor, list[tuple[int, int]]]:
        """The last layer's states, and where each text's own tokens lie among them."""
        raise NotImplementedError

    def add_token_head(self) -> None:
        """Add a head that says of each token whether it offends."""
        if self.token_head is None:
            self.token_head = new_heads(self.body, [1])[0].to(self.body.device)

    def forward(
        self, rows: Sequence[Any], more_heads: Iterable[nn.Module] = ()
    ) -> list[torch.Tensor]:
        """Each head's logits for a batch. A token head's come last, as rows × tokens."""
        states, spans = self.states(rows)
        vectors = self._pooled_within(states, spans)
        logits = [head(self.dropout(vectors)) for head in (*self.heads, *more_heads)]
        if self.token_head is not None:
            logits.append(self.token_head(self.dropout(states))[:, :, 0])
        return logits

    def probabilities(self, rows: Sequence[Any]) -> list[np.ndarray]:
        """Each task's probabilities, from one pass."""

        def logits(batch: np.ndarray) -> list[torch.Tensor]:
            return self([rows[position] for position in batch])[: len(self.heads)]

        return probabilities(logits, lengths_of(rows), self.n_classes)

    def token_probabilities(self, rows: Sequence[Any]) -> list[np.ndarray]:
        """The token head's probabilities for each row."""
        found: dict[int, np.ndarray] = {}
        with torch.no_grad():
            for batch in sorted_batches(lengths_of(rows), _ROWS_AT_ONCE):
                logits = self([rows[position] for position in batch])[-1]
                found.update(zip(batch, logits.cpu().double().sigmoid().numpy(), strict=True))
        return [found[position][: len(row)] for position, row in enumerate(rows)]

    def saved_weights(self) -> dict[str, np.ndarray]:
        return {name: _halved(weight).cpu().numpy() for name, weight in self.state_dict().items()}

    def load_weights(self, weights: Mapping[str, np.ndarray]) -> None:
        if "token_head.weight" in weights:
            self.add_token_head()
        self.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})
        self.eval()

    def round_as_saved(self) -> None:
        for tensor in self.state_dict(keep_vars=True).values():
            tensor.data = _halved(tensor.data).to(tensor.dtype)

    def pooled(self, states: torch.Tensor, own: torch.Tensor) -> torch.Tensor:
        """The mean of the tokens that `own` marks, or else the first token's state."""
        if self.pooling == "mean":
            return (states * own[:, :, None]).sum(1) / own.sum(1, keepdim=True)
        return states[:, 0]

    def _pooled_within(
        self, states: torch.Tensor, spans: Sequence[tuple[int, int]]
    ) -> torch.Tensor:
        """`spans` say where each text's own tokens are."""
        if self.pooling == "token" and not self.reads_first:
            return states[range(len(spans)), [end - 1 for _, end in spans]]
        return self.pooled(states, within(spans, states.shape[1], states.device))


def new_heads(body: Any, n_classes: Sequence[int]) -> nn.ModuleList:
    heads = nn.ModuleList()
    for count in n_classes:
        head = nn.Linear(body.config.hidden_size, count)
        nn.init.normal_(head.weight, std=_HEAD_DEVIATION)
        nn.init.zeros_(head.bias)
        heads.append(head)
    return heads


def token_loss(logits: torch.Tensor, targets: Sequence[np.ndarray | None]) -> torch.Tensor:
    """The token head's loss, summed over a batch. A row's targets may be None, or hold NaN."""
    wanted = np.full(logits.shape, np.nan, np.float32)
    for row, own in zip(wanted, targets, strict=True):
        if own is not None:
            row[: len(own)] = own
    known = torch.from_numpy(wanted).to(logits.device)
    losses = nn.functional.binary_cross_entropy_with_logits(
        logits.float(), known.nan_to_num(), ~known.isnan(), reduction="sum"
    )
    return losses / _TOKENS_PER_LABEL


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
        layers_of(body)[-1].attention.output.register_forward_pre_hook(_first_tokens)
    elif body.config.model_type == "distilbert":
        layers_of(body)[-1].sa_layer_norm.register_forward_pre_hook(_first_tokens)


def _first_tokens(module: nn.Module, inputs: tuple[torch.Tensor, ...]) -> tuple[torch.Tensor, ...]:
    return tuple(states[:, :1] for states in inputs)
