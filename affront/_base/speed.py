"""How fast this machine runs plain Python, for forecasts of time."""

import time
from collections import Counter
from collections.abc import Callable
from functools import cache

# The probe's time on the reference core, an AMD Zen 4, on which the members' times were measured.
_REFERENCE_SECONDS = 0.0105


def usual_seconds(work: Callable[[], object], watching: float) -> float:
    """The mean time of `work` once it is warm, over so many seconds."""
    work()
    started, times = time.perf_counter(), 0
    while (spent := time.perf_counter() - started) < watching or not times:
        work()
        times += 1
    return spent / times


@cache
def slowness() -> float:
    """This core's time for a job, over the reference's."""
    text = " ".join(str(number**3) for number in range(3000))
    seconds = usual_seconds(lambda: Counter(text[at : at + 4] for at in range(len(text))), 0.1)
    return seconds / _REFERENCE_SECONDS
