import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")

# Public corpora are not part of the project. Tests that need them look here.
SHARED = Path(os.environ.get("AFFRONT_SHARED", Path(__file__).parents[2] / "shared"))


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip(f"the public corpora are not at {SHARED}; set AFFRONT_SHARED to their folder")
    return SHARED


@pytest.fixture(autouse=True)
def _own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("AFFRONT_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.delenv("AFFRONT_DATA", raising=False)
