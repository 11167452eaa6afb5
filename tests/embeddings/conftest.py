import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from types import SimpleNamespace

import pytest

from affront.features.normalised import Normaliser
from affront.lexicons.lexicon import load_lexicon
from tests.tiny import tiny_bert, tiny_elmo, tiny_use


@pytest.fixture(scope="session")
def as_typed():
    return Normaliser("none", load_lexicon())


@pytest.fixture(scope="session")
def nlpr():
    return Normaliser("nlpr", load_lexicon())


@pytest.fixture(scope="session")
def bert(tmp_path_factory):
    return str(tiny_bert(tmp_path_factory.mktemp("bert")))


@pytest.fixture(scope="session")
def elmo(tmp_path_factory):
    return str(tiny_elmo(tmp_path_factory.mktemp("elmo")))


@pytest.fixture(scope="session")
def use(tmp_path_factory):
    if not find_spec("tensorflow_hub"):
        pytest.skip("the extra `use` is not installed")
    return str(tiny_use(tmp_path_factory.mktemp("use")))


@pytest.fixture
def server(tmp_path):
    """Serves `folder` on the loopback interface, and lists the paths that were asked for."""
    folder = tmp_path / "served"
    folder.mkdir()
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{httpd.server_port}"
        yield SimpleNamespace(url=url, folder=folder, requests=requests)
        httpd.shutdown()
