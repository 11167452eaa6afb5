"""Where tensors should live, and in which precision."""

import os
from typing import TYPE_CHECKING

from affront._base.errors import AffrontError

if TYPE_CHECKING:
    import torch

# oneDNN keeps a kernel for each shape it meets, and batches of texts come in hundreds of shapes.
# At the default of 1,024, the kept kernels fragment the heap until training needs twice the memory.
_KERNEL_CACHE_LIMITS = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "16", "LRU_CACHE_CAPACITY": "16"}


def best_device() -> "torch.device":
    """CUDA, MPS or the CPU, in that order, unless `AFFRONT_DEVICE` names one.

    Every network passes here before it runs, so this also limits oneDNN's caches. oneDNN reads the
    limits from the environment at its first kernel, and torch has no function that sets them.
    """
    import torch

    for variable, limit in _KERNEL_CACHE_LIMITS.items():
        os.environ.setdefault(variable, limit)
    present = ["cuda"] if torch.cuda.is_available() else []
    present += [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    present += ["mps", "cpu"] if torch.backends.mps.is_available() else ["cpu"]
    name = os.environ.get("AFFRONT_DEVICE") or present[0]
    if name not in present:
        raise AffrontError(
            f"AFFRONT_DEVICE is {name!r}, which this machine lacks. "
            f"Unset it, or choose from: {', '.join(present)}."
        )
    return torch.device(name)


def has_bf16(device: "torch.device") -> bool:
    """Whether the hardware multiplies bfloat16 itself. Emulation is slower than float32."""
    import torch

    if device.type == "cuda":
        with torch.cuda.device(device):
            return torch.cuda.is_bf16_supported(including_emulation=False)
    # torch's public check for CPUs is true of any with AVX-512, where bf16 may be emulated.
    # The exact one is private, and a torch that has changed it trains in float32.
    try:
        return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    except (AttributeError, TypeError, RuntimeError):
        return False
