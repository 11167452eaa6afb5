"""Where tensors should live, and in which precision."""

import ctypes
import gc
import multiprocessing
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from affront._base.errors import AffrontError

if TYPE_CHECKING:
    import torch

# oneDNN keeps a kernel for each shape it meets, and batches of texts come in hundreds of shapes.
# At the default of 1,024, the kept kernels fragment the heap until training needs twice the memory.
_KERNEL_CACHE_LIMITS = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "16", "LRU_CACHE_CAPACITY": "16"}
# glibc's M_MMAP_THRESHOLD and M_TOP_PAD. By default it hands each freed tensor back to the system,
# and getting the pages again takes a sixth of a pass.
_MALLOC_SETTINGS = {-3: 2**25, -2: 2**26}
_HAS_GLIBC = platform.libc_ver()[0] == "glibc"


def best_device() -> "torch.device":
    """CUDA, MPS or the CPU, in that order, unless `AFFRONT_DEVICE` names one."""
    import torch

    # Every network passes here before it runs.
    _limit_kernel_caches()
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


@contextmanager
def on_one_core() -> Iterator[int]:
    """Within the block, each of torch's operations takes one core. Yields how many it had."""
    import torch

    _limit_kernel_caches()
    for parameter, value in _MALLOC_SETTINGS.items():
        _ask_glibc("mallopt", parameter, value)
    cores = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield cores
    finally:
        torch.set_num_threads(cores)


def release_memory(device: "torch.device") -> None:
    """Give back the memory of weights that have just been let go."""
    import torch

    gc.collect()
    _ask_glibc("malloc_trim", 0)
    if device.type == "cuda":
        torch.cuda.empty_cache()


def _ask_glibc(function: str, *arguments: int) -> None:
    if _HAS_GLIBC:
        getattr(ctypes.CDLL(None), function)(*arguments)


def keep_all_kernels_in_worker() -> None:
    """A worker trains only small networks, which spend a quarter of their time remaking kernels."""
    if multiprocessing.current_process().name != "MainProcess":
        os.environ.update(dict.fromkeys(_KERNEL_CACHE_LIMITS, "1024"))


def _limit_kernel_caches() -> None:
    """oneDNN reads these from the environment at its first kernel, and torch cannot set them."""
    for variable, limit in _KERNEL_CACHE_LIMITS.items():
        os.environ.setdefault(variable, limit)
