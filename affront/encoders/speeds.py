"""How long this machine takes over a Transformer's layers, from a moment's measuring."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from statistics import fmean
from typing import Any

from affront._base.speed import usual_seconds
from affront.encoders.devices import best_device, has_bf16, on_one_core
from affront.encoders.passes import Precision

# A whole network's speed as a share of the measured block's, on a CPU.
_SHARE_IN_PASSES = 0.95
_SHARE_IN_TRAINING = {"float32": 0.85, "bfloat16": 0.55}
# Narrow layers spend more of their time between the products: at this width, half of it.
_HALF_WIDTH = 150
# Batches of short texts keep a GPU far from its best.
_SHARE_ON_GPU = 0.1
_SECONDS_TO_WATCH = 0.5
_SECONDS_TO_LOAD_WEIGHT = 1.5e-8
_SECONDS_TO_UPDATE_WEIGHT = 2.5e-9


@dataclass(frozen=True)
class Stack:
    width: int
    layers: int

    @classmethod
    def of(cls, config: Any, layers: int | None = None) -> "Stack":
        text = config.get_text_config()
        return cls(text.hidden_size, layers or text.num_hidden_layers)

    @property
    def weights(self) -> int:
        """Of the layers' products, with the usual proportions."""
        return 12 * self.width**2 * self.layers


def pass_seconds(stack: Stack, tokens: float, precision: Precision) -> float:
    """With all cores, and the loading."""
    precision = _effective(precision)
    rate = _machine_rate(stack, precision, _SHARE_IN_PASSES)
    return stack.weights * (2 * tokens / rate + _SECONDS_TO_LOAD_WEIGHT)


def training_seconds(stack: Stack, tokens: float, steps: float, read: float, bf16: bool) -> float:
    """Of training these layers on so many `tokens`, and of predicting those only `read`."""
    precision = _effective("bfloat16" if bf16 else "float32")
    rate = _machine_rate(stack, precision, _SHARE_IN_TRAINING[precision])
    updates = steps * _SECONDS_TO_UPDATE_WEIGHT * (best_device().type == "cpu")
    return stack.weights * (6 * tokens / rate + updates) + pass_seconds(stack, read, "float32")


@cache
def product_rate(precision: Precision, device: str = "cpu") -> float:
    """The operations a second of one core, or of a GPU, in a Transformer's feed-forward block.

    A bare product would mislead, since the faster it is, the more the work around it counts.
    """
    import torch
    from torch.nn import functional

    from affront.encoders.kernels import fast_kernels
    from affront.encoders.quantised import int8_linear

    rows, width = (384, 1024) if device == "cpu" else (4096, 4096)
    generator = torch.Generator().manual_seed(0)
    dtype = torch.bfloat16 if precision == "bfloat16" else torch.float32

    def drawn(*shape: int) -> torch.Tensor:
        return torch.randn(shape, generator=generator).to(device, dtype)

    def linear(inputs: int, outputs: int) -> Callable[[torch.Tensor], torch.Tensor]:
        if precision == "int8":
            return int8_linear(drawn(outputs, inputs), None, drawn(64, inputs))
        return partial(functional.linear, weight=drawn(outputs, inputs))

    states, widen, narrow = drawn(rows, width), linear(width, 2 * width), linear(2 * width, width)

    def block() -> float:
        changed = states + narrow(functional.gelu(widen(states)))
        return functional.layer_norm(changed, [width])[0, 0].item()

    def seconds(_: int) -> float:
        with torch.inference_mode(), fast_kernels(torch.device(device)):
            return usual_seconds(block, _SECONDS_TO_WATCH)

    # All cores at once, since they may share their power with each other or with other programs.
    with on_one_core() as cores, ThreadPoolExecutor(cores) as threads:
        found = threads.map(seconds, range(cores if device == "cpu" else 1))
        return 8 * rows * width**2 / fmean(found)


def _effective(precision: Precision) -> Precision:
    device = best_device()
    if precision == "float32" or (precision == "int8" and device.type == "cpu"):
        return precision
    return "bfloat16" if has_bf16(device) else "float32"


def _machine_rate(stack: Stack, precision: Precision, share: float) -> float:
    import torch

    device = best_device()
    share *= torch.get_num_threads() if device.type == "cpu" else _SHARE_ON_GPU
    narrowness = (1 + _HALF_WIDTH / 1024) / (1 + _HALF_WIDTH / stack.width)
    return product_rate(precision, str(device)) * share * narrowness
