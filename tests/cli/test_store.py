import os
import time

import numpy as np
import pytest

from affront.store.entries import Store

DAYS = {"a": 1, "b": 10, "c": 40}


@pytest.fixture
def kept():
    """Fills the store with three fits of 100 kB and different ages, and lists those it has."""
    store = Store()
    for name, days in DAYS.items():
        store.put_fit(name * 64, {"weights": np.zeros(100_000, np.uint8)}, {})
        os.utime(store.fit_folder(name * 64), (time.time() - days * 86_400,) * 2)
    (store.folder / "fits" / "notes").mkdir()
    yield lambda: [name for name in DAYS if store.fit_folder(name * 64).exists()]
    assert (store.folder / "fits" / "notes").exists()


def test_it_shows_the_size_by_kind(affront, kept):
    rows = [line.split() for line in affront("store").out.splitlines()]
    assert ["fits", "3", "300.6", "kB"] in [row[:4] for row in rows]
    assert ["trunks", "0", "0", "bytes"] in rows


@pytest.mark.parametrize(
    ("options", "left"),
    [
        (["--older-than", "30d"], "ab"),
        (["--older-than", "1 week"], "a"),
        (["--max-size", "250kB"], "ab"),
        (["--max-size", "0.1MiB", "--older-than", "30d"], "a"),
        (["--max-size", "0"], ""),
        (["--max-size", "0", "--dry-run"], "abc"),
    ],
)
def test_it_prunes_the_longest_unused(affront, kept, options, left):
    assert affront("store", *options).status == 0
    assert kept() == list(left)


def test_reading_an_entry_renews_it(affront, kept):
    Store().record("c" * 64)
    affront("store", "--older-than", "5d")
    assert kept() == ["a", "c"]


@pytest.mark.parametrize(
    "options",
    [["--older-than", "3m"], ["--max-size", "5"], ["--max-size", "-1GB"], ["--store", "absent"]],
)
def test_a_doubtful_limit_deletes_nothing(affront, kept, options):
    assert affront("store", *options).status == 2
    assert kept() == list(DAYS)
