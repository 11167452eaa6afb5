"""The peak memory of this process. measure.py has that of a command with all its processes."""

import resource
import sys


def peak_gigabytes() -> float:
    # macOS counts bytes, and Linux kibibytes.
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9
