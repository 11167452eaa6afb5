"""NLPR's attention network on a trunk's states, with an output for each task."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from affront.encoders.trunk_reader import TrunkRow

# A few channels of a large encoder reach hundreds of times their spread at a few tokens.
_CLIP = 8
# Batches come in few lengths, since each shape has a kernel to make and to keep.
_TOKEN_STEP = 4
_TEXTS_FOR_SCALES = 256
_QUARTILES_APART = 1.349


class HeadNetwork(nn.Module):
    def __init__(
        self,
        channels: int,
        joined: int,
        n_classes: Sequence[int],
        *,
        width: int,
        heads: int,
        dropout: float,
        channel_dropout: float,
    ) -> None:
        super().__init__()
        self.centre: Tensor
        self.spread: Tensor
        self.register_buffer("centre", torch.zeros(channels))
        self.register_buffer("spread", torch.ones(channels))
        self.channel_dropout = nn.Dropout(channel_dropout)
        self.dropout = nn.Dropout(dropout)
        self.project = nn.Linear(channels, width)
        self.norm = nn.LayerNorm(width)
        self.hidden = nn.Linear(width, width)
        self.scores = nn.Linear(width, heads)
        # Tells a text's own tokens from its context's.
        self.of_context = nn.Parameter(torch.zeros(width))
        self.outputs = nn.ModuleList(nn.Linear(heads * width + joined, n) for n in n_classes)

    def standardise_by(self, rows: Sequence[TrunkRow]) -> None:
        """Take each channel's median and spread from an even sample of the training rows."""
        sample = rows[:: len(rows) // _TEXTS_FOR_SCALES + 1]
        ordered = np.vstack([np.hstack(row.arrays()) for row in sample]).T.astype("f", order="C")
        ordered.sort()
        low, centre, high = (ordered[:, ordered.shape[1] * n // 4] for n in (1, 2, 3))
        spread = (high - low) / _QUARTILES_APART
        self.centre.copy_(torch.from_numpy(centre))
        self.spread.copy_(torch.from_numpy(np.maximum(spread, 0.01 * spread.mean() + 1e-6)))

    def forward(self, rows: Sequence[TrunkRow], joined: np.ndarray) -> list[Tensor]:
        """Each task's logits. `joined` has what is joined after pooling, such as `+F`."""
        states = torch.from_numpy(_padded(rows, len(self.centre))).float()
        lengths, ends = torch.tensor([(len(row), row.span[1]) for row in rows]).T[:, :, None]
        places = torch.arange(states.shape[1])
        in_context = places >= ends if (ends < lengths).any() else None
        vectors = self.pooled(states, places >= lengths, in_context)
        vectors = torch.cat([vectors, torch.from_numpy(joined)], dim=1)
        return [output(vectors) for output in self.outputs]

    def pooled(self, states: Tensor, is_padding: Tensor, in_context: Tensor | None) -> Tensor:
        """A vector for each text. It overwrites `states`, which are texts × tokens × channels."""
        # One mask for all of a text's tokens is far cheaper to draw than one for each.
        mask = self.channel_dropout(torch.ones_like(states[:, :1]))
        states.sub_(self.centre).div_(self.spread).clamp_(-_CLIP, _CLIP).mul_(mask)
        tokens = self.project(states)
        if in_context is not None:
            tokens = tokens + in_context[..., None] * self.of_context
        tokens = nn.functional.gelu(self.hidden(self.dropout(self.norm(tokens))))
        attention = self.scores(tokens).masked_fill(is_padding[..., None], -torch.inf).softmax(1)
        return self.dropout((attention.transpose(1, 2) @ tokens).flatten(1))


def _padded(rows: Sequence[TrunkRow], channels: int) -> np.ndarray:
    """Texts × tokens × channels, with the layers side by side."""
    tokens = math.ceil(max(map(len, rows)) / _TOKEN_STEP) * _TOKEN_STEP
    states = np.zeros((len(rows), tokens, channels), np.float16)
    for place, row in zip(states, rows, strict=True):
        np.concatenate(row.arrays(), axis=1, out=place[: len(row)])
    return states
