"""Messages and progress bars, all on standard error.

Messages go through the logger `affront`, so a library user sees warnings only. The command line
turns on the rest, and the bars with it.
"""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

log = logging.getLogger("affront")
console = Console(stderr=True, markup=False, highlight=False, emoji=False)

Advance = Callable[[float], None]

_SECONDS_BETWEEN_LINES = 30
_bars = Progress(
    TextColumn("{task.description}", markup=False),
    BarColumn(),
    TaskProgressColumn(),
    TimeRemainingColumn(),
    console=console,
    transient=True,
    redirect_stdout=False,
)


@contextmanager
def progress(description: str, total: float | None, done: float = 0) -> Iterator[Advance]:
    """Yield a function that takes the amount of work just finished. Bars may nest.

    Without a total, the bar only shows that work goes on.
    """
    if not (console.is_terminal and log.isEnabledFor(logging.INFO)):
        yield _occasional_lines(description, total or 0, done)
        return
    bar = _bars.add_task(description, total=total, completed=int(done))
    _bars.start()
    try:
        yield lambda amount: _bars.advance(bar, amount)
    finally:
        _bars.remove_task(bar)
        if not _bars.tasks:
            _bars.stop()


def _occasional_lines(description: str, total: float, done_before: float) -> Advance:
    """What a log file gets in place of a bar."""
    started = last_line = time.monotonic()
    done = done_before

    def advance(amount: float) -> None:
        nonlocal done, last_line
        done += amount
        now = time.monotonic()
        if now - last_line >= _SECONDS_BETWEEN_LINES and done_before < done < total:
            left = timedelta(seconds=round((now - started) * (total - done) / (done - done_before)))
            log.info("%s: %.0f%%, about %s left", description, 100 * done / total, left)
            last_line = now

    return advance
