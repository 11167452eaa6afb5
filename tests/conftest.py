import os
import threading
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from affront._base.errors import on_command_line
from affront.cli.app import main
from affront.encoders.snapshots import snapshot
from affront.features.normalised import Normaliser
from affront.lexicons.lexicon import load_lexicon
from affront.models.registry import own_registrations
from affront.reports.run_folder import write_run
from affront.store.entries import Store
from affront.training.running import run_recipe
from tests import toy
from tests.fake_hub import FakeHub
from tests.tiny import tiny_bert

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")

# Public corpora are not part of the project. Tests that need them look here.
SHARED = Path(os.environ.get("AFFRONT_SHARED", Path(__file__).parents[2] / "shared"))


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda") and not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("there is no CUDA device")


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip(f"the public corpora are not at {SHARED}; set AFFRONT_SHARED to their folder")
    return SHARED


@pytest.fixture(autouse=True)
def _own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("AFFRONT_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.delenv("AFFRONT_DATA", raising=False)


@pytest.fixture(autouse=True)
def _own_members():
    with own_registrations():
        yield


@pytest.fixture
def flags():
    """Errors name options as the command line does."""
    before = on_command_line.set(True)
    yield
    on_command_line.reset(before)


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store")


@pytest.fixture(scope="session")
def toy_run(tmp_path_factory):
    """Two members on three tasks, with a test set. Tests only read it."""
    members = ["SVM+F", {"notation": "RF", "trees": 10}]
    store = Store(tmp_path_factory.mktemp("store"))
    return run_recipe(toy.recipe(*members), toy.corpus(120, noise=0.2), store)


@pytest.fixture(scope="session")
def toy_folder(toy_run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / "toy"
    write_run(toy_run, folder)
    return folder


@pytest.fixture
def affront(capfd, tmp_path, monkeypatch):
    """Call the command line in an empty folder; get its exit status and what it printed."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        capfd.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        out, err = capfd.readouterr()
        return SimpleNamespace(status=stop.value.code, out=out, err=err)

    return call


@pytest.fixture
def spec(tmp_path):
    """Write a study of a toy corpus that lies beside it."""
    toy.write_table(tmp_path / "toy.csv", toy.hierarchy(120, noise=0.3))

    def write(text):
        (tmp_path / "mine.toml").write_text(f'train = "toy.csv"\nfolds = 3\n{text}')
        return tmp_path / "mine.toml"

    return write


@pytest.fixture(scope="session")
def as_typed():
    return Normaliser("none", load_lexicon())


@pytest.fixture(scope="session")
def bert(tmp_path_factory):
    return str(tiny_bert(tmp_path_factory.mktemp("bert")))


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    return cache(lambda build: str(build(tmp_path_factory.mktemp("weights"))))


@pytest.fixture
def remote(tmp_path, monkeypatch):
    from huggingface_hub import constants, hf_api

    with FakeHub() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, server.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setattr(hf_api.api, "endpoint", server.url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        snapshot.cache_clear()
        yield server
        snapshot.cache_clear()
        server.shutdown()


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
