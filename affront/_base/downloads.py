"""Corpora and weights that are downloaded once, or that the user has put in place."""

import os
from contextlib import ExitStack
from pathlib import Path

from affront._base.errors import AffrontError
from affront._base.files import cache_folder, path_digest
from affront._base.progress import Advance, log, progress

_TIMEOUT_SECONDS = 30
_CHUNK_BYTES = 1 << 16


def places(name: str) -> list[Path]:
    """Where the file or folder `name` may lie: under AFFRONT_DATA, then among the downloads."""
    users_folder = os.environ.get("AFFRONT_DATA")
    downloaded = cache_folder() / "downloads" / name
    return [Path(users_folder).expanduser() / name, downloaded] if users_folder else [downloaded]


def is_on_disk(name: str) -> bool:
    return any(place.exists() for place in places(name))


def fetch(url: str, name: str, sha256: str | None = None) -> Path:
    """The file at the relative path `name`, downloaded from `url` unless it is on disk."""
    *users_places, cached = places(name)
    by_hand = f"Get {url} and save it as {places(name)[0]}"
    for path in users_places:
        if path.exists():
            if not _matches(path, sha256):
                raise AffrontError(f"{path} is not the published file (wrong checksum). {by_hand}")
            return path
    if cached.exists() and _matches(cached, sha256):
        return cached

    import pooch

    log.info("Downloading %s", url)
    pooch.get_logger().setLevel("WARNING")
    try:
        with _Bar(name) as bar:
            downloader = pooch.HTTPDownloader(
                progressbar=bar, chunk_size=_CHUNK_BYTES, timeout=_TIMEOUT_SECONDS
            )
            # pooch writes to a temporary file, and renames it only once the checksum agrees.
            pooch.retrieve(url, sha256, cached.name, cached.parent, downloader=downloader)
    except OSError as error:
        raise AffrontError(f"Could not download {name} ({_cause(error)}).\n{by_hand}") from error
    except ValueError as error:
        raise AffrontError(f"The download of {name} has a wrong checksum.\n{by_hand}") from error
    return cached


def _matches(path: Path, sha256: str | None) -> bool:
    return sha256 is None or path_digest(path) == sha256


def _cause(error: OSError) -> str:
    """A few words for an error. Those of `requests` run to several lines."""
    response = getattr(error, "response", None)
    if response is not None:
        return f"HTTP status {response.status_code}"
    return error.strerror or "no connection, or it broke off"


class _Bar(ExitStack):
    """Our progress bar behind the part of tqdm's interface that pooch calls."""

    total = 0

    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name
        self._advance: Advance | None = None

    def update(self, amount: int) -> None:
        # pooch sets `total` only when the response has begun.
        if self._advance is None:
            self._advance = self.enter_context(progress(f"Downloading {self._name}", self.total))
        self._advance(amount)

    def reset(self) -> None:
        """pooch refills a finished bar; ours disappears when it is done."""
