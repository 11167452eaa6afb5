"""Downloading a checkpoint from Hugging Face into that library's cache.

The cache is shared, and another program may have fetched only a part of a checkpoint. So the Hub is
asked once which files a commit has, and its answer is kept.
"""

import json
import logging
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from affront._base.errors import AffrontError
from affront._base.files import cache_folder, digest, whole_file
from affront._base.progress import log
from affront.encoders import checkpoint_files
from affront.encoders.checkpoint_files import CONFIG

_TIMEOUT_SECONDS = 10
# Hugging Face's own account, which offers pickled weights as safetensors in a pull request.
_CONVERTER = "SFconvertbot"


@dataclass(frozen=True)
class Snapshot:
    """`unchecked` says why a cached folder could not be compared with the Hub's list of files."""

    folder: Path
    unchecked: str | None = None

    @property
    def commit(self) -> str:
        return self.folder.name


@cache
def snapshot(name: str) -> Snapshot:
    """`name` is `owner/model` or `owner/model@revision`."""
    repository, revision = _parts(name)
    # A cached commit comes first, so that a checkpoint does not change under an update.
    cached = _cached_folder(repository, revision)
    # The errors of the library's HTTP client share no base class with its own.
    try:
        commit, files = _listing(repository, cached.name if cached else revision)
    except Exception as error:
        if not cached or not _can_load(cached):
            raise _not_supplied(name, error) from error
        log.warning("Using the cached %s, which may lack files: %s.", name, _cause(error))
        return Snapshot(cached, _cause(error))
    try:
        return Snapshot(_download(repository, revision, commit, files))
    except Exception as error:
        raise _not_supplied(name, error) from error


def bytes_to_fetch(name: str) -> int:
    """The size of a checkpoint's download, or 0 without asking the Hub if any of it is cached."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    repository, revision = _parts(name)
    if _cached_folder(repository, revision):
        return 0
    try:
        commit, files = _listing(repository, revision)
        urls = (hf_hub_url(repository, file, revision=commit) for file in files)
        return sum(get_hf_file_metadata(url, timeout=_TIMEOUT_SECONDS).size or 0 for url in urls)
    except Exception as error:
        raise _not_supplied(name, error) from error


def _parts(name: str) -> tuple[str, str]:
    from huggingface_hub.errors import HFValidationError
    from huggingface_hub.utils import validate_repo_id

    repository, at, revision = name.partition("@")
    with suppress(HFValidationError):
        validate_repo_id(repository)
        # The cache makes a path of the revision.
        if not at or {"", ".", ".."}.isdisjoint(revision.replace("\\", "/").split("/")):
            return repository, revision or "main"
    raise AffrontError(
        f"{name} is neither a folder nor a Hugging Face name such as owner/model or "
        "owner/model@revision. Check the path."
    )


def _cached_folder(repository: str, revision: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(repository, CONFIG, revision=revision)
    return Path(config).parent if isinstance(config, str) else None


def _can_load(folder: Path) -> bool:
    return checkpoint_files.has_vocabulary(folder) and not checkpoint_files.absent_weights(folder)


def _listing(repository: str, revision: str) -> tuple[str, list[str]]:
    """The commit to load for this revision, and its wanted files."""
    from huggingface_hub import HfApi

    with suppress(OSError, ValueError, TypeError):
        commit, files = json.loads(_listing_file(repository, revision).read_bytes())
        return commit, files
    api = HfApi()
    asked, files = _commit_and_files(api, repository, revision)
    commit = asked
    if not checkpoint_files.names_safetensors(files):
        conversion = _conversion(api, repository, asked)
        if conversion is None:
            # This answer is not kept, since a conversion may yet come.
            return asked, files
        commit, files = _commit_and_files(api, repository, conversion)
    # With a cache that cannot be written, the Hub is asked in every run.
    with suppress(OSError), whole_file(_listing_file(repository, asked)) as draft:
        draft.write_text(json.dumps([commit, files]), encoding="utf-8")
    return commit, files


def _listing_file(repository: str, commit: str) -> Path:
    return cache_folder() / "listings" / f"{digest([repository, commit])}.json"


def _commit_and_files(api: Any, repository: str, revision: str) -> tuple[str, list[str]]:
    about = api.model_info(repository, revision=revision, timeout=_TIMEOUT_SECONDS)
    return about.sha, checkpoint_files.wanted_in_listing(file.rfilename for file in about.siblings)


def _conversion(api: Any, repository: str, commit: str) -> str | None:
    """The commit in which the converter added safetensors to this one, if it has.

    Anyone may open a pull request, so no other author's is taken.
    """
    requests = api.get_repo_discussions(
        repository, author=_CONVERTER, discussion_type="pull_request", discussion_status="open"
    )
    # The oldest comes first, so that a later conversion does not change the recorded revision.
    for request in sorted(requests, key=lambda request: request.num):
        if request.author == _CONVERTER:
            history = api.list_repo_commits(repository, revision=request.git_reference)
            if [parent.commit_id for parent in history[1:2]] == [commit]:
                return history[0].commit_id
    return None


def _download(repository: str, revision: str, commit: str, files: list[str]) -> Path:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils import disable_progress_bars, enable_progress_bars

    folder = _cached_folder(repository, commit)
    absent = [file for file in files if not (folder and (folder / file).is_file())]
    if absent:
        log.info("Downloading %s from Hugging Face", repository)
    if log.isEnabledFor(logging.INFO):
        enable_progress_bars()
    else:
        disable_progress_bars()
    # Only a download by the revision's name makes the cache note which commit that means.
    if not _cached_folder(repository, revision):
        hf_hub_download(repository, CONFIG, revision=revision)
    for file in absent:
        hf_hub_download(repository, file, revision=commit)
    return Path(hf_hub_download(repository, CONFIG, revision=commit)).parent


def _not_supplied(name: str, error: Exception) -> AffrontError:
    return AffrontError(
        f"{name} is not a folder, and Hugging Face did not supply it: {_cause(error)}.\n"
        f"Mend that, or copy https://huggingface.co/{_parts(name)[0]} into a folder and name that."
    )


def _cause(error: BaseException) -> str:
    from huggingface_hub import errors

    # The library reports most failures as a file that its cache lacks.
    if isinstance(error, errors.LocalEntryNotFoundError) and error.__cause__:
        error = error.__cause__
    causes = {
        errors.GatedRepoError: "it is gated, so accept its terms and set HF_TOKEN",
        errors.RepositoryNotFoundError: "no model has that name, or a private one needs HF_TOKEN",
        errors.RevisionNotFoundError: "it has no such branch, tag or commit",
        errors.RemoteEntryNotFoundError: f"it lacks {CONFIG} or another of a checkpoint's files",
        errors.OfflineModeIsEnabled: "HF_HUB_OFFLINE forbids downloads",
    }
    for kind, cause in causes.items():
        if isinstance(error, kind):
            return cause
    if isinstance(error, errors.HfHubHTTPError):
        return f"the server answered {error.response.status_code} {error.response.reason_phrase}"
    reason = str(error).strip().partition("\n")[0].rstrip(".")
    return f"the download failed with {type(error).__name__} ({reason})"
