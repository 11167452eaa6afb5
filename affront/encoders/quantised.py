"""A frozen network's products in int8, on ONNX Runtime, such that a text ignores its batch.

A few channels of a Transformer are far larger than the rest, and would use up the levels. So each
product's input is centred by channel, and half of each channel's scale moves into the weights, as
in SmoothQuant (Xiao et al. 2023). Both come from fixed texts, and never from the user's.
"""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from affront.encoders.graphs import node, session_of
from affront.encoders.int8 import CONSTANTS, product, rounded_columns
from affront.encoders.tokenising import Ids, encode, token_limit

# Model-written. Changing them changes every state, and so needs a new `Trunk.version`.
_TEXTS = Path(__file__).with_name("calibration.txt")
_TOKENS_PER_TEXT = 24
_TINY = 1e-6


def multiply_in_int8(
    network: Any, tokenizer: Any, run_batch: Callable[[Sequence[Ids]], object]
) -> None:
    """Change its linear layers for good. All else stays in float32."""
    layers = [layer for layer in network.modules() if type(layer) is nn.Linear]
    for layer in layers:
        layer.forward = partial(_first_product, layer)  # type: ignore[method-assign]
    limit = token_limit(network.config, tokenizer, _TOKENS_PER_TEXT)
    run_batch(encode(tokenizer, _TEXTS.read_text(encoding="utf-8").splitlines(), limit))
    # A layer that those texts did not reach must not take its scales from the user's.
    for layer in layers:
        if isinstance(layer.forward, partial):
            del layer.forward


def int8_linear(
    weight: torch.Tensor, bias: torch.Tensor | None, typical: torch.Tensor
) -> Callable[[torch.Tensor], torch.Tensor]:
    """A linear layer for inputs that are like the rows of `typical`."""
    centre = typical.median(0).values
    spread = (typical - centre).square().mean(0).sqrt()
    spread = spread.clamp(min=0.1 * spread.median() + _TINY)
    scale = (spread / weight.square().mean(0).sqrt().clamp(min=_TINY)).sqrt()
    weights = {
        "centre": centre.numpy(),
        "inverse": scale.reciprocal().numpy(),
        "zeros": np.zeros(len(scale), np.float32),
        "ones": np.ones(len(scale), np.float32),
        "bias": nn.functional.linear(centre, weight, bias).numpy(),
        **rounded_columns("weight", (weight * scale).numpy().T),
    }
    nodes = [
        # This centres and scales in one sweep.
        node(
            "BatchNormalization",
            ["input", "inverse", "zeros", "centre", "ones"],
            "smooth",
            epsilon=0.0,
        ),
        *product("smooth", "weight", "product"),
        node("Add", ["product", "bias"], "output"),
    ]
    session = session_of(nodes, weights | CONSTANTS, {"input": np.float32}, ["output"])

    def linear(input: torch.Tensor) -> torch.Tensor:
        (output,) = session.run(None, {"input": input.reshape(-1, len(scale)).contiguous().numpy()})
        return torch.from_numpy(output).view(*input.shape[:-1], -1)

    return linear


def _first_product(layer: Any, input: torch.Tensor) -> torch.Tensor:
    """A layer's first input is that of the fixed texts. It is quantised by those."""
    bias = None if layer.bias is None else layer.bias.detach()
    layer.forward = int8_linear(layer.weight.detach(), bias, input.reshape(-1, input.shape[-1]))
    layer.weight = nn.Parameter(layer.weight[:1].clone(), requires_grad=False)
    return layer.forward(input)
