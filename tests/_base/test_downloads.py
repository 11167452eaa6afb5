import hashlib
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from affront._base import downloads
from affront._base.downloads import fetch
from affront._base.errors import AffrontError
from affront._base.files import cache_folder

BODY = b"1,NOT\n" * 50_000
SHA256 = hashlib.sha256(BODY).hexdigest()
NAME = "corpus/labels.csv"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        if self.path == "/missing":
            self.send_error(404)
        elif self.path != "/hang-up":
            self.send_response(200)
            self.send_header("Content-Length", str(len(BODY)))
            self.end_headers()
            self.wfile.write(BODY[:100] if self.path == "/truncated" else BODY)

    def log_message(self, *args):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = 0
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def own_copy(tmp_path, monkeypatch):
    monkeypatch.setenv("AFFRONT_DATA", str(tmp_path))
    (tmp_path / NAME).parent.mkdir()
    return tmp_path / NAME


@pytest.mark.parametrize("sha256", [SHA256, None])
def test_downloads_once(server, sha256):
    first, second = (fetch(f"{server.url}/file", NAME, sha256) for _ in range(2))
    assert first == second == cache_folder() / "downloads" / NAME
    assert first.read_bytes() == BODY
    assert server.requests == 1


def test_reports_progress(server, monkeypatch):
    totals, steps = [], []

    @contextmanager
    def record(description, total):
        totals.append(total)
        yield steps.append

    monkeypatch.setattr(downloads, "progress", record)
    fetch(f"{server.url}/file", NAME, SHA256)
    assert totals == [len(BODY)]
    assert len(steps) > 2


def test_prefers_the_users_copy(server, own_copy):
    own_copy.write_bytes(BODY)
    assert fetch(f"{server.url}/file", NAME, SHA256) == own_copy
    assert server.requests == 0


def test_refuses_and_keeps_an_altered_copy(server, own_copy):
    own_copy.write_bytes(b"edited")
    with pytest.raises(AffrontError, match="wrong checksum"):
        fetch(f"{server.url}/file", NAME, SHA256)
    assert own_copy.read_bytes() == b"edited"


def test_replaces_a_damaged_download(server):
    fetch(f"{server.url}/file", NAME, SHA256).write_bytes(b"damaged")
    assert fetch(f"{server.url}/file", NAME, SHA256).read_bytes() == BODY


@pytest.mark.parametrize(
    ("path", "sha256", "cause"),
    [
        ("/missing", SHA256, "404"),
        ("/hang-up", SHA256, "no connection"),
        ("/truncated", None, "broke off"),
        ("/file", "0" * 64, "wrong checksum"),
    ],
)
def test_a_failure_says_what_to_put_where_and_leaves_nothing(server, own_copy, path, sha256, cause):
    with pytest.raises(AffrontError, match=cause) as error:
        fetch(server.url + path, NAME, sha256)
    assert f"Get {server.url}{path} and save it as {own_copy}" in str(error.value)
    assert not [file for file in cache_folder().rglob("*") if file.is_file()]
