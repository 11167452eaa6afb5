"""A stand-in for Hugging Face on the loopback interface, which its real client can talk to."""

import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

NAME = "tests/model"
_DATE = "2024-01-01T00:00:00.000Z"


def files_of(folder):
    files = (file for file in Path(folder).rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


class FakeHub(ThreadingHTTPServer):
    """Serves one repository. With `failure` set, every answer is that status and error code."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.parents, self.refs, self.authors = {}, {}, {}, {}
        self.requests, self.failure = [], None

    def commit(self, files, ref="main"):
        commit = hashlib.sha1(str(len(self.files)).encode()).hexdigest()
        self.files[commit], self.parents[commit] = files, self.refs.get("main")
        self.refs |= {ref: commit, commit: commit}
        return commit

    def pull_request(self, files, author):
        number = len(self.authors) + 1
        self.authors[number] = author
        return self.commit(files, f"refs/pr/{number}")

    def answer(self, path):
        """A status, headers, and bytes or a JSON value."""
        if self.failure:
            return self.failure[0], {"X-Error-Code": self.failure[1]}, b""
        found = re.fullmatch(rf"(?:/api/models)?/{NAME}(?:/(\w+)(?:/([^/]+)/?(.*))?)?", path)
        if not found:
            return 404, {"X-Error-Code": "RepoNotFound"}, b""
        verb, revision, file = found.groups()
        if verb == "discussions":
            requests = [_discussion(*each) for each in self.authors.items()]
            return 200, {}, {"count": len(requests), "start": 0, "discussions": requests}
        commit = self.refs.get(unquote(revision or "main"))
        if commit is None:
            return 404, {"X-Error-Code": "RevisionNotFound"}, b""
        if verb == "commits":
            about = {"authors": [], "date": _DATE, "title": "", "message": ""}
            return 200, {}, [about | {"id": each} for each in (commit, self.parents[commit])]
        if verb == "tree":
            entries = self.files[commit].items()
            return (
                200,
                {},
                [
                    {"type": "file", "path": n, "size": len(c), "oid": hashlib.sha1(c).hexdigest()}
                    for n, c in entries
                ],
            )
        if verb in (None, "revision"):
            names = [{"rfilename": name} for name in self.files[commit]]
            return 200, {}, {"id": NAME, "sha": commit, "siblings": names}
        if verb != "resolve" or file not in self.files[commit]:
            return 404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit}, b""
        content = self.files[commit][file]
        return 200, {"X-Repo-Commit": commit, "ETag": hashlib.sha1(content).hexdigest()}, content


def _discussion(number, author):
    return {
        "num": number,
        "title": "Adding `safetensors` variant of this model",
        "author": {"name": author},
        "createdAt": _DATE,
        "status": "open",
        "repo": {"name": NAME, "type": "model"},
        "isPullRequest": True,
    }


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        path = urlsplit(self.path).path
        self.server.requests.append(path)
        status, headers, body = self.server.answer(path)
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass
