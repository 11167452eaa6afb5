"""Downloading a checkpoint from Hugging Face into that library's cache.

The cache is shared, and another program may have fetched only a part of a checkpoint. The library
keeps each commit's list of files, and completes it.
"""

import logging
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from affront._base.errors import AffrontError
from affront._base.files import cache_folder, whole_file
from affront._base.progress import log
from affront.encoders.checkpoint_files import CONFIG, WANTED, absent_weights, has_vocabulary

# Hugging Face's own account, which offers pickled weights as safetensors in a pull request.
_CONVERTER = "SFconvertbot"


@cache
def snapshot(name: str) -> Path:
    """The folder of `owner/model` or `owner/model@revision`. It is named after its commit."""
    repository, revision = _parts(name)
    # The errors of the library's HTTP client share no base class with its own.
    try:
        # A cached commit comes first, so that a checkpoint does not change under an update.
        folder = Path(_download(repository, _cached_commit(repository, revision) or revision))
        if not any(folder.glob("model*")) and (converted := _conversion(repository, folder.name)):
            folder = Path(_download(repository, converted))
        if not is_listed(name, folder) and (absent_weights(folder) or not has_vocabulary(folder)):
            # The library fell back on a part that it cannot check. Asking again raises its reason.
            _download(repository, folder.name, dry_run=True)
    except Exception as error:
        raise _not_supplied(name, error) from error
    return folder


def is_listed(name: str, folder: Path) -> bool:
    """Whether the Hub has said which files this snapshot has, so that it is known to be whole."""
    from huggingface_hub import errors, get_cached_repo_tree

    with suppress(errors.CachedRepoTreeNotFoundError):
        return bool(get_cached_repo_tree(_parts(name)[0], revision=folder.name))
    return False


def bytes_to_fetch(name: str) -> int:
    """The size of a checkpoint's download, or 0 without asking the Hub if any of it is cached."""
    repository, revision = _parts(name)
    if _cached_commit(repository, revision):
        return 0
    try:
        files = _download(repository, revision, dry_run=True)
        has_weights = any(file.filename.startswith("model") for file in files)
        if files and not has_weights and (commit := _conversion(repository, files[0].commit_hash)):
            files = _download(repository, commit, dry_run=True)
    except Exception as error:
        raise _not_supplied(name, error) from error
    return sum(file.file_size for file in files)


def _download(repository: str, revision: str, dry_run: bool = False) -> Any:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars, enable_progress_bars

    is_news = log.isEnabledFor(logging.INFO) and not (
        dry_run or _cached_commit(repository, revision)
    )
    (enable_progress_bars if is_news else disable_progress_bars)()
    # A star also matches slashes, and an export's copies in a subfolder must stay out.
    copies = ["*/*.model", "*/*.safetensors"]
    return snapshot_download(
        repository,
        revision=revision,
        allow_patterns=WANTED,
        ignore_patterns=copies,
        dry_run=dry_run,
    )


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


def _cached_commit(repository: str, revision: str) -> str | None:
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(repository, CONFIG, revision=revision)
    return Path(config).parent.name if isinstance(config, str) else None


def _conversion(repository: str, commit: str) -> str | None:
    """The commit in which the converter added safetensors to this one, if it has.

    Anyone may open a pull request, so no other author's is taken. The answer is kept, so that it
    holds without a network, and a later conversion does not change the recorded revision.
    """
    from huggingface_hub import HfApi

    if (note := cache_folder() / "conversions" / commit).is_file():
        return note.read_text(encoding="utf-8")
    api = HfApi()
    requests = api.get_repo_discussions(
        repository, author=_CONVERTER, discussion_type="pull_request", discussion_status="open"
    )
    for request in sorted(requests, key=lambda request: request.num):
        if request.author == _CONVERTER:
            history = api.list_repo_commits(repository, revision=request.git_reference)
            if [parent.commit_id for parent in history[1:2]] == [commit]:
                with suppress(OSError), whole_file(note) as draft:
                    draft.write_text(history[0].commit_id, encoding="utf-8")
                return history[0].commit_id
    return None


def _not_supplied(name: str, error: Exception) -> AffrontError:
    return AffrontError(
        f"{name} is not a folder, and Hugging Face did not supply it: {_cause(error)}.\n"
        f"Mend that, or copy https://huggingface.co/{_parts(name)[0]} into a folder and name that."
    )


def _cause(error: BaseException) -> str:
    from huggingface_hub import errors

    # The library reports most failures as a file that its cache lacks.
    if isinstance(error, errors.LocalEntryNotFoundError | errors.DryRunError) and error.__cause__:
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
