import logging
from types import SimpleNamespace

import pytest

from affront._base import progress
from affront._base.progress import about, timetable


@pytest.fixture
def watch(monkeypatch):
    watch = SimpleNamespace(now=0.0)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: watch.now))
    return watch


def test_the_time_left_starts_at_the_forecast_and_counts_down_within_a_step(watch):
    with timetable("Training", 600) as clock, clock.step(100):
        assert clock.left == 600
        watch.now += 40
        assert clock.left == 560
        # An overdue step takes nothing from the time of the later ones.
        watch.now += 200
        assert clock.left == 500


def test_a_slow_machine_corrects_the_time_left_through_the_bars_within(watch, caplog):
    caplog.set_level(logging.INFO, "affront")
    with (
        timetable("Training", 600) as clock,
        clock.step(600),
        progress.progress("A pass", 10) as advance,
    ):
        for _ in range(5):
            watch.now += 120
            advance(1)
        assert clock.left == pytest.approx(600, rel=0.1)
    assert [line.partition(",")[0] for line in caplog.messages] == [
        f"Training: {share}%" for share in (10, 20, 30, 40, 50)
    ]


def test_only_the_first_bar_of_a_step_moves_it(watch):
    with timetable("Training", 20) as clock, clock.step(10):
        for description in ("Fitting", "Predicting"):
            with progress.progress(description, 4) as advance:
                advance(4)
        assert clock.done == 10


def test_durations_in_words():
    assert [*map(about, (3, 42, 400, 9000))] == [
        "a few seconds",
        "about 40 seconds",
        "about 7 minutes",
        "about 2.5 hours",
    ]
