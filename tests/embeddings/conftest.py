from importlib.util import find_spec

import pytest

from affront.features.normalised import Normaliser
from affront.lexicons.lexicon import load_lexicon
from tests.tiny import tiny_elmo, tiny_use


@pytest.fixture(scope="session")
def nlpr():
    return Normaliser("nlpr", load_lexicon())


@pytest.fixture(scope="session")
def elmo(tmp_path_factory):
    return str(tiny_elmo(tmp_path_factory.mktemp("elmo")))


@pytest.fixture(scope="session")
def use(tmp_path_factory):
    if not find_spec("tensorflow_hub"):
        pytest.skip("the extra `use` is not installed")
    return str(tiny_use(tmp_path_factory.mktemp("use")))
