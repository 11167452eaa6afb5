"""Hugging Face checkpoints: finding them, naming their content, and loading them."""

import json
import shutil
from itertools import combinations
from pathlib import Path
from typing import Any

from affront._base.errors import AffrontError, require_extra
from affront._base.files import cache_folder, digest, path_digest, whole_folder
from affront.encoders.checkpoint_files import CONFIG, POOLING, absent_weights, wanted_in_folder
from affront.encoders.snapshots import bytes_to_fetch, is_listed, snapshot
from affront.encoders.tokenizer_files import BPE_CODES, has_merges, own_files, tokenizer_from

# In a lower precision, a text's scores would vary with the batch that it fell into.
MODEL_OPTIONS = {"dtype": "float32", "trust_remote_code": False}

# Where and by what a checkpoint was saved says nothing of what it computes.
_PROVENANCE = {"_name_or_path", "name_or_path", "transformers_version", "is_local"}
# Marks a copy that `checkpoint_as_recorded` made, whose tokenizer is loaded just as it is.
_AS_RECORDED = "as-recorded"


def checkpoint_folder(name: str) -> Path:
    """The folder of a local checkpoint, or of one on Hugging Face, which is downloaded once."""
    folder = Path(name).expanduser() if _is_folder(name) else snapshot(name)
    if not (folder / CONFIG).is_file():
        raise AffrontError(
            f"{name} is not a Hugging Face checkpoint: it has no {CONFIG}. "
            "Name a model, or a folder that save_pretrained wrote."
        )
    if not any(folder.glob("model*.safetensors")):
        raise AffrontError(
            f"{name} has no safetensors weights, and affront reads no pickled ones. "
            "Load it with transformers, call save_pretrained, and name that folder."
        )
    if absent := absent_weights(folder):
        raise AffrontError(
            f"{name} has only a part of its weights: it lacks {absent[0]}. Copy it again, whole."
        )
    return folder


def checkpoint_to_fetch(name: str) -> dict[str, int]:
    """The checkpoint's size in bytes under its name, or nothing if it is on disk."""
    size = 0 if _is_folder(name) else bytes_to_fetch(name)
    return {name: size} if size else {}


def checkpoint_revision(name: str) -> str | None:
    """The commit that a checkpoint on Hugging Face is loaded from, or None for a folder."""
    return None if _is_folder(name) else snapshot(name).name


def checkpoint_digest(name: str) -> str:
    """SHA-256 of the configuration, tokenizer and weights, wherever they lie."""
    folder = checkpoint_folder(name)
    return digest([_contents(folder), "mended"] if _needs_mending(folder) else _contents(folder))


def checkpoint_as_recorded(name: str, recorded: str) -> str:
    """A folder whose digest is `recorded`, or `name` itself if its files cannot make one.

    A model may have been trained while the cache held only some of the checkpoint's files, or
    before its tokenizer was mended. It gets a copy of just the files that it read then.
    """
    folder = checkpoint_folder(name)
    if checkpoint_digest(name) == recorded:
        return str(folder)
    contents = _contents(folder)
    optional = [file for file in contents if file != CONFIG and not file.endswith(".safetensors")]
    for count in range(len(optional) + 1):
        for absent in combinations(optional, count):
            present = {file: content for file, content in contents.items() if file not in absent}
            if digest(present) == recorded:
                return str(_copy(folder, list(present), cache_folder() / "checkpoints" / recorded))
    return name


def pooling_file(name: str) -> Path | None:
    """Where sentence-transformers says how the checkpoint pools, or None if it does not say."""
    folder = checkpoint_folder(name)
    if (folder / POOLING).is_file():
        return folder / POOLING
    if not _is_folder(name) and not is_listed(name, folder):
        raise AffrontError(
            f"The cached {name} lacks {POOLING}, and Hugging Face could not be asked whether it "
            f"has one.\nRun once with a network, or name {folder} to pool by the mean."
        )
    return None


def quiet_transformers() -> None:
    """Stop its load reports and bars. Weights that a new head lacks are no news to the user."""
    from transformers.utils import logging as its_logging

    its_logging.set_verbosity_error()
    its_logging.disable_progress_bar()


def load_tokenizer(name: str) -> Any:
    from transformers import AutoTokenizer

    quiet_transformers()
    folder = checkpoint_folder(name)
    if any(folder.glob("*.model")) and not (folder / "tokenizer.json").is_file():
        require_extra("neural", f"The tokenizer of {name}", also=["sentencepiece"])
    if _needs_mending(folder) and not has_merges((folder / BPE_CODES).read_bytes()):
        raise AffrontError(
            f"The {BPE_CODES} of {name} has lost its merges, and would split every word into "
            "characters. Replace that file with the original checkpoint's."
        )
    try:
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        if _needs_mending(folder):
            tokenizer = tokenizer_from(own_files(folder, tokenizer))
    except Exception as error:  # The tokenizers library raises Exception itself.
        raise _unreadable(name, error) from error
    # Without its files, transformers builds a tokenizer that finds every word unknown.
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise AffrontError(f"{name} has no tokenizer. Save the model's tokenizer into that folder.")
    return tokenizer


def load_config(name: str) -> Any:
    from transformers import AutoConfig

    quiet_transformers()
    folder = checkpoint_folder(name)
    try:
        return AutoConfig.from_pretrained(folder, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise _unreadable(name, error) from error


def load_network(name: str, auto_class: Any, **options: Any) -> tuple[Any, set[str]]:
    """The model in float32, and the names of the weights that are random because it lacks them."""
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


def _is_folder(name: str) -> bool:
    return Path(name).expanduser().is_dir()


def _needs_mending(folder: Path) -> bool:
    """Whether `own_files` may give another tokenizer than transformers reads from the folder."""
    return (folder / BPE_CODES).is_file() and not (folder / _AS_RECORDED).exists()


def _unreadable(name: str, error: Exception) -> AffrontError:
    reason = str(error).strip().partition("\n")[0]
    return AffrontError(
        f"Cannot load the checkpoint {name}: {reason}\n"
        "Name a complete one whose architecture transformers has built in."
    )


def _contents(folder: Path) -> dict[str, object]:
    return {file: _content(folder / file) for file in wanted_in_folder(folder)}


def _content(file: Path) -> object:
    if not file.name.endswith(CONFIG):
        return path_digest(file)
    try:
        settings = json.loads(file.read_bytes())
    except ValueError as error:
        raise _unreadable(str(file.parent), error) from error
    return {key: value for key, value in settings.items() if key not in _PROVENANCE}


def _copy(folder: Path, files: list[str], copy: Path) -> Path:
    if not copy.is_dir():
        with whole_folder(copy) as draft:
            for file in files:
                (draft / file).parent.mkdir(exist_ok=True)
                shutil.copyfile(folder / file, draft / file)
            (draft / _AS_RECORDED).touch()
    return copy
