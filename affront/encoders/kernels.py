"""Faster CPU routes to the same arithmetic, for any network that is built of torch's functions."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode


def fast_kernels(device: torch.device) -> AbstractContextManager:
    """Within the block, linear layers and dropout take the routes below. GPUs need neither."""
    return _Rerouting() if device.type == "cpu" else nullcontext()


class _Rerouting(TorchFunctionMode):
    def __init__(self) -> None:
        super().__init__()
        linear: dict[Any, Any] = {functional.linear: _linear, torch.addmm: _addmm}
        self.routes: dict[Any, Any] = {
            functional.dropout: _dropout,
            **(linear if _onednn_pays() else {}),
        }

    def __torch_function__(
        self, function: Callable, types: Any, args: tuple = (), kwargs: dict | None = None
    ) -> Any:
        return self.routes.get(function, function)(*args, **(kwargs or {}))


def _onednn_pays() -> bool:
    """torch leaves float32 products to MKL, which ignores AVX-512 on AMD's processors.

    oneDNN uses it, and is twice as fast there. On any other, it takes half as long again as MKL.
    """
    # Older versions of torch cannot name the processor.
    capabilities: Any = getattr(torch.cpu, "get_capabilities", dict)()
    processor = capabilities.get("cpu_name", "Intel")
    return (
        torch.backends.mkl.is_available()
        and torch.backends.cpu.get_cpu_capability() == "AVX512"
        and "Intel" not in processor
        and _product_works()
    )


@cache
def _product_works() -> bool:
    """Whether `_product` gives right answers. torch may change its private operator at any time."""
    rows = torch.tensor([[1.0, 2.0], [3.0, 4.0]], dtype=torch.float32)
    try:
        products = [_product(rows, rows, rows[0]).tolist(), _product(rows.T, rows.T).tolist()]
    except (AttributeError, TypeError, RuntimeError):
        return False
    return products == [[[6, 13], [12, 27]], [[10, 14], [14, 20]]]


def _dropout(
    values: torch.Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> torch.Tensor:
    """Four decisions from each 64-bit draw. torch spends a draw on each, and on one core."""
    if inplace or not (training and 0 < p < 1):
        return functional.dropout(values, p, training, inplace)
    draws = torch.empty(math.ceil(values.numel() / 4), dtype=torch.int64).random_(-(2**63), None)
    uniform = draws.view(torch.int16)[: values.numel()].view(values.shape)
    kept = uniform >= int(p * 2**16) - 2**15
    return values * kept.view(torch.uint8).to(values.dtype) / (1 - p)


def _linear(
    input: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None
) -> torch.Tensor:
    if torch.is_autocast_enabled("cpu") or input.dtype != torch.float32 or not input.numel():
        return functional.linear(input, weight, bias)
    # Given rows with gaps between them, oneDNN falls back on code a thousand times slower.
    rows = input.reshape(-1, input.shape[-1]).contiguous()
    return _OneDnnLinear.apply(rows, weight, bias).view(*input.shape[:-1], -1)


def _addmm(bias: torch.Tensor, rows: torch.Tensor, weight: torch.Tensor, **options: Any) -> Any:
    """Route `torch.addmm`, with which the GPT family writes a linear layer, through ours."""
    if options or bias.shape != weight.shape[1:] or torch.is_autocast_enabled("cpu"):
        return torch.addmm(bias, rows, weight, **options)
    return _linear(rows, weight.T, bias)


class _OneDnnLinear(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, rows: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None
    ) -> torch.Tensor:
        context.save_for_backward(rows, weight)
        return _product(rows, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        rows, weight = context.saved_tensors
        for_rows, for_weight, for_bias = context.needs_input_grad
        gradient = gradient.contiguous()
        of_weight = None
        # In the weight's own layout, or autograd would copy it into that.
        if for_weight and weight.is_contiguous():
            of_weight = _product(gradient.T, rows.T)
        elif for_weight:
            of_weight = _product(rows.T, gradient.T).T
        return (
            _product(gradient, weight.T) if for_rows else None,
            of_weight,
            gradient.sum(dim=0) if for_bias else None,
        )


def _product(
    rows: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None
) -> torch.Tensor:
    """`rows @ weight.T + bias`, by the operator that torch.compile uses for it."""
    return torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")
