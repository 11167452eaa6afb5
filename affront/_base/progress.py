"""Messages and progress bars, all on standard error.

Messages go through the logger `affront`, so a library user sees warnings only. The command line
turns on the rest, and the bars with it.
"""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    Task,
    TaskProgressColumn,
    TextColumn,
    TimeRemainingColumn,
)
from rich.text import Text

log = logging.getLogger("affront")
console = Console(stderr=True, markup=False, highlight=False, emoji=False)

Advance = Callable[[float], None]

_SECONDS_BETWEEN_LINES = 30
# A forecast counts as much as having watched this share of the work.
_TRUST_IN_FORECAST = 0.1


class _TimeLeft(TimeRemainingColumn):
    def render(self, task: Task) -> Text:
        clock = task.fields.get("clock")
        return Text(_as_time(clock.left), "progress.remaining") if clock else super().render(task)


_bars = Progress(
    TextColumn("{task.description}", markup=False),
    BarColumn(),
    TaskProgressColumn(),
    _TimeLeft(),
    console=console,
    transient=True,
    redirect_stdout=False,
)


class Timetable:
    """Work that should take `expected` seconds. Its pace so far corrects the time left."""

    def __init__(self, expected: float) -> None:
        self.expected, self.done = expected, 0.0
        self.show: Advance = lambda _: None
        self._started = self._last_news = time.monotonic()
        self._step_size = self._step_left = 0.0

    @property
    def pace(self) -> float:
        """The seconds that an expected second takes."""
        trust = _TRUST_IN_FORECAST * self.expected + 1
        return (self._last_news - self._started + trust) / (self.done + trust)

    @property
    def left(self) -> float:
        silent = time.monotonic() - self._last_news
        later = max(0.0, self.expected - self.done - self._step_left) * self.pace
        return max(0.0, self._step_left * self.pace - silent) + later

    def expect(self, seconds: float) -> None:
        """A new plan, in which so many seconds are left at the present pace."""
        self.expected = self.done + seconds / self.pace

    @contextmanager
    def step(self, expected: float) -> Iterator[None]:
        """A part of the work. The first bar within it tells how far it has come."""
        self._step_size = self._step_left = expected
        yield
        self._advance(self._step_left)

    def follower(self, total: float) -> Advance:
        """For a bar that opens now, the function by which it moves the step on."""
        size, self._step_size = self._step_size, 0.0
        return lambda amount: self._advance(size * amount / total) if size else None

    def _advance(self, seconds: float) -> None:
        self.done, self._step_left = self.done + seconds, self._step_left - seconds
        self._last_news = time.monotonic()
        self.show(seconds)


_timetable: ContextVar[Timetable | None] = ContextVar("timetable", default=None)


@contextmanager
def timetable(description: str, expected: float) -> Iterator[Timetable]:
    """One bar for all of a command's work. In a log file, the bars within it stay silent."""
    clock = Timetable(expected)
    with _bar(description, expected, 0, clock) as clock.show:
        token = _timetable.set(clock)
        try:
            yield clock
        finally:
            _timetable.reset(token)


@contextmanager
def progress(description: str, total: float | None, done: float = 0) -> Iterator[Advance]:
    """Yield a function that takes the amount of work just finished. Bars may nest.

    Without a total, the bar only shows that work goes on.
    """
    clock = _timetable.get()
    follow = clock.follower(total - done) if clock and total and done < total else None
    with _bar(description, total, done) as show:

        def advance(amount: float) -> None:
            show(amount)
            if follow:
                follow(amount)

        yield advance


def about(seconds: float) -> str:
    """A duration in words, no more exactly than a forecast knows it."""
    if seconds < 10:
        return "a few seconds"
    if seconds < 90:
        return f"about {5 * round(seconds / 5)} seconds"
    if seconds < 100 * 60:
        return f"about {round(seconds / 60)} minutes"
    return f"about {seconds / 3600:.1f} hours"


@contextmanager
def _bar(
    description: str, total: float | None, done: float, clock: Timetable | None = None
) -> Iterator[Advance]:
    if not (console.is_terminal and log.isEnabledFor(logging.INFO)):
        is_silent = _timetable.get() is not None
        yield _occasional_lines(description, 0 if is_silent else total or 0, done, clock)
        return
    bar = _bars.add_task(description, total=total, completed=int(done), clock=clock)
    _bars.start()
    try:
        yield lambda amount: _bars.advance(bar, amount)
    finally:
        _bars.remove_task(bar)
        if not _bars.tasks:
            _bars.stop()


def _as_time(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


def _occasional_lines(
    description: str, total: float, done_before: float, clock: Timetable | None
) -> Advance:
    """What a log file gets in place of a bar."""
    started = last_line = time.monotonic()
    done = done_before

    def advance(amount: float) -> None:
        nonlocal done, last_line
        done += amount
        now = time.monotonic()
        if now - last_line >= _SECONDS_BETWEEN_LINES and done_before < done < total:
            left = clock.left if clock else (now - started) * (total - done) / (done - done_before)
            log.info("%s: %.0f%%, about %s left", description, 100 * done / total, _as_time(left))
            last_line = now

    return advance
