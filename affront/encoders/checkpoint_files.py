"""The files that make up a Hugging Face checkpoint, and whether a folder has them."""

import json
from pathlib import Path

CONFIG = "config.json"
POOLING = "1_Pooling/config.json"
VOCABULARIES = ["tokenizer.json", "vocab.json", "vocab.txt", "*.model"]
TOKENIZER_SETTINGS = ["tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"]

_WEIGHTS = "model.safetensors"
_SHARD_INDEX = "model.safetensors.index.json"
# Code and pickled weights are never fetched.
WANTED = [
    "model*.safetensors",
    _SHARD_INDEX,
    CONFIG,
    POOLING,
    *VOCABULARIES,
    *TOKENIZER_SETTINGS,
    "merges.txt",
    "bpe.codes",
]


def wanted_in_folder(folder: Path) -> list[str]:
    files = (file for pattern in WANTED for file in folder.glob(pattern))
    return [file.relative_to(folder).as_posix() for file in files]


def absent_weights(folder: Path) -> list[str]:
    """The files of weights that transformers would look for in vain."""
    if (folder / _WEIGHTS).is_file():
        return []
    try:
        shards = set(json.loads((folder / _SHARD_INDEX).read_bytes())["weight_map"].values())
        return sorted(shard for shard in shards if not (folder / shard).is_file())
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return [f"a readable {_SHARD_INDEX}"]


def has_vocabulary(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in VOCABULARIES)
