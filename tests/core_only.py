"""A pytest plugin for the tests of the plain install: skip whatever needs an absent extra."""

import pytest

_EXTRAS = {"torch", "transformers", "sentencepiece", "fasttext", "h5py", "ray"}


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except Exception as error:
        absent = isinstance(error, ModuleNotFoundError) and error.name in _EXTRAS
        if absent or "needs the extra" in str(error):
            pytest.skip(str(error))
        raise


pytest_runtest_setup = pytest_runtest_call
