"""A frozen network's products in bfloat16, such that a text's result still ignores its batch.

Rounding to bfloat16 magnifies any difference in the order of a sum, and that order follows the
shapes of the matrices. So every product has one shape here, and the caller must not pad texts.
"""

from functools import partial

import torch
from torch import nn

from affront.encoders.devices import has_bf16

# Fewer rows make slower products, and more are wasted on a single short text.
_ROWS_PER_PRODUCT = 256


def multiply_in_bf16(network: nn.Module, device: torch.device) -> None:
    """Change its linear layers for good, on a CPU that has bfloat16.

    Attention, normalisation and the sums between layers stay in float32.
    """
    if device.type != "cpu" or not has_bf16(device):
        return
    for layer in network.modules():
        if type(layer) is nn.Linear:
            weight = layer.weight.detach().bfloat16()
            layer.forward = partial(_product, weight, layer.bias)  # type: ignore[method-assign]


def _product(weight: torch.Tensor, bias: torch.Tensor | None, input: torch.Tensor) -> torch.Tensor:
    rows = input.reshape(-1, input.shape[-1])
    result = rows.new_empty(len(rows), len(weight))
    tile = weight.new_zeros(_ROWS_PER_PRODUCT, rows.shape[1])
    for own, place in zip(rows.split(len(tile)), result.split(len(tile)), strict=True):
        tile[: len(own)] = own
        place.copy_(nn.functional.linear(tile, weight)[: len(own)])
        if bias is not None:
            place += bias
    return result.view(*input.shape[:-1], -1)
