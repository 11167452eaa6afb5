"""Hugging Face checkpoints: finding them, naming their content, and tokenising for them."""

import json
import logging
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from affront._base.errors import AffrontError
from affront._base.files import digest, path_digest
from affront._base.progress import log

# In a lower precision, a text's scores would vary with the batch that it fell into.
MODEL_OPTIONS = {"dtype": "float32", "trust_remote_code": False}

_WEIGHTS = "model*.safetensors"
_VOCABULARIES = ["tokenizer.json", "vocab.json", "vocab.txt", "*.model"]
# Code and pickled weights are never fetched.
_WANTED = [
    _WEIGHTS,
    "model.safetensors.index.json",
    "config.json",
    "1_Pooling/config.json",
    *_VOCABULARIES,
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "merges.txt",
    "bpe.codes",
]
# Where and by what a checkpoint was saved says nothing of what it computes.
_PROVENANCE = {"_name_or_path", "name_or_path", "transformers_version", "is_local"}


def checkpoint_folder(name: str) -> Path:
    """The folder of a local checkpoint, or of one on Hugging Face, which is downloaded once."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        folder = _snapshot(name)
    if not (folder / "config.json").is_file():
        raise AffrontError(
            f"{name} is not a Hugging Face checkpoint: it has no config.json. "
            "Name a model, or a folder that save_pretrained wrote."
        )
    if not any(folder.glob(_WEIGHTS)):
        raise AffrontError(
            f"{name} has no safetensors weights, and affront reads no pickled ones. "
            "Load it with transformers, call save_pretrained, and name that folder."
        )
    return folder


def checkpoint_digest(name: str) -> str:
    """SHA-256 of the configuration, tokenizer and weights, wherever they lie."""
    folder = checkpoint_folder(name)
    files = (file for pattern in _WANTED for file in folder.glob(pattern))
    return digest({file.relative_to(folder).as_posix(): _content(file) for file in files})


def checkpoint_revision(name: str) -> str | None:
    """The commit of a checkpoint on Hugging Face, or None for a folder."""
    # The cache names each snapshot's folder after its commit.
    return None if Path(name).expanduser().is_dir() else checkpoint_folder(name).name


def quiet_transformers() -> None:
    """Stop its load reports and bars. Weights that a new head lacks are no news to the user."""
    from transformers.utils import logging as its_logging

    its_logging.set_verbosity_error()
    its_logging.disable_progress_bar()


def load_tokenizer(name: str) -> Any:
    from transformers import AutoTokenizer

    quiet_transformers()
    folder = checkpoint_folder(name)
    try:
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise _unreadable(name, error) from error
    # Without its files, transformers builds a tokenizer that finds every word unknown.
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise AffrontError(f"{name} has no tokenizer. Save the model's tokenizer into that folder.")
    return tokenizer


def load_model(name: str, auto_class: Any, **options: Any) -> tuple[Any, set[str]]:
    """In float32, with the names of the weights that the checkpoint lacks, which are random."""
    from safetensors import SafetensorError

    quiet_transformers()
    folder = checkpoint_folder(name)
    try:
        model, report = auto_class.from_pretrained(
            folder, use_safetensors=True, output_loading_info=True, **MODEL_OPTIONS, **options
        )
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise _unreadable(name, error) from error
    return model, set(report["missing_keys"])


def require_weights(name: str, missing: set[str]) -> None:
    if missing:
        raise AffrontError(
            f"The checkpoint {name} lacks {len(missing)} weights, such as {min(missing)}. "
            "Name a complete one."
        )


def _unreadable(name: str, error: Exception) -> AffrontError:
    reason = str(error).strip().partition("\n")[0]
    return AffrontError(
        f"Cannot load the checkpoint {name}: {reason}\n"
        "Name a complete one whose architecture transformers has built in."
    )


def encode(tokenizer: Any, texts: Sequence[str], max_tokens: int) -> list[list[int]]:
    """Token ids with the special tokens added: at least one, and at most `max_tokens`.

    An over-long text keeps its start and its end. A special token typed in a text is plain text.
    """
    if not texts:
        return []
    # The tokenizers library refuses lone surrogates, which truncated emoji leave in JSON.
    encodable = [text.encode(errors="replace").decode() for text in texts]
    rows = tokenizer(
        encodable, split_special_tokens=True, truncation=False, padding=False, verbose=False
    )["input_ids"]
    limit = min(max_tokens, tokenizer.model_max_length)
    nothing = tokenizer.unk_token_id or 0
    return [start_and_end(ids, limit) or [nothing] for ids in rows]


def start_and_end(tokens: list[Any], limit: int) -> list[Any]:
    """At most `limit` tokens, with the middle cut: an insult often comes last."""
    if len(tokens) <= limit:
        return tokens
    return tokens[: limit - limit // 2] + tokens[len(tokens) - limit // 2 :]


def _content(file: Path) -> object:
    if not file.name.endswith("config.json"):
        return path_digest(file)
    try:
        settings = json.loads(file.read_bytes())
    except ValueError as error:
        raise _unreadable(str(file.parent), error) from error
    return {key: value for key, value in settings.items() if key not in _PROVENANCE}


def _is_whole(folder: Path) -> bool:
    """The cache is shared, and another program may have fetched only a part of the checkpoint."""
    needs = (["config.json"], [_WEIGHTS], _VOCABULARIES)
    return all(any(any(folder.glob(pattern)) for pattern in either) for either in needs)


@cache
def _snapshot(name: str) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HFValidationError, LocalEntryNotFoundError
    from huggingface_hub.utils import disable_progress_bars, enable_progress_bars

    # The cache comes first, so a run neither waits for the network nor changes under an update.
    try:
        folder = Path(snapshot_download(name, allow_patterns=_WANTED, local_files_only=True))
        if _is_whole(folder):
            return folder
    except HFValidationError:
        raise AffrontError(
            f"{name} is neither a folder nor a Hugging Face name such as owner/model. "
            "Check the path."
        ) from None
    except LocalEntryNotFoundError:
        pass

    log.info("Downloading %s from Hugging Face", name)
    if log.isEnabledFor(logging.INFO):
        enable_progress_bars()
    else:
        disable_progress_bars()
    try:
        return Path(snapshot_download(name, allow_patterns=_WANTED))
    except Exception as error:  # Its HTTP client's errors share no base class with its own.
        raise AffrontError(
            f"{name} is not a folder, and Hugging Face did not supply it ({type(error).__name__}). "
            f"Check the name and the network, or copy https://huggingface.co/{name} "
            "into a folder and name that."
        ) from error
