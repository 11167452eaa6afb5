"""Run a command, then print its time and the peak memory of all its processes together.

python benchmarks/measure.py affront run guir-lite --train olid

The target for the -lite recipes is 8 GB.
"""

import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import psutil


@dataclass(frozen=True)
class Cost:
    seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.0f} s, peak memory {self.gigabytes:.2f} GB"


def measure(command: Sequence[str], quiet: bool = False) -> Cost:
    """Memory is the sum of resident sizes, which counts shared pages once per process."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL if quiet else None)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.1)
    if process.returncode:
        sys.exit(process.returncode)
    return Cost(time.perf_counter() - started, peak / 1e9)


if __name__ == "__main__":
    print(measure(sys.argv[1:]))
