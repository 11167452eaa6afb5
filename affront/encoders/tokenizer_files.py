"""A tokenizer as the files that its checkpoint came with.

transformers cannot read back all that its `save_pretrained` writes, so that is never called.
"""

import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from affront._base.errors import AffrontError
from affront.encoders.checkpoint_files import TOKENIZER_SETTINGS, VOCABULARIES
from affront.encoders.tokenising import encode

TokenizerFiles = dict[str, bytes]

# The merges of BERTweet and PhoBERT: a line each, with two symbols and a count.
BPE_CODES = "bpe.codes"

_SETTINGS = "tokenizer_config.json"
_NAMES_SOMETHING = re.compile(
    r"^_|auto_map|implementation|backbone|_(files?|path)$|^(vocab|merges|init_inputs)$"
)
_PROBES = [
    "@Sam_1 You are SO stupid, what an idiot!!! I can’t… https://example.com/a #NiceDay 🙃",
    "the naïve  fool's\tday\nis ｇｏｏｄ: 2,019½ &amp; жук 笨蛋 [SEP] </s> <mask> ",
    "",
]
_PROBE_TOKENS = 512


def own_files(folder: Path, tokenizer: Any) -> TokenizerFiles:
    """What `tokenizer` was loaded from, so completed that it loads without the model's files."""
    patterns = [*VOCABULARIES, *TOKENIZER_SETTINGS, *tokenizer.vocab_files_names.values()]
    files = {file.name: file.read_bytes() for each in patterns for file in folder.glob(each)}
    settings = json.loads(files.get(_SETTINGS, "{}"))
    settings["tokenizer_class"] = type(tokenizer).__name__
    # BERTweet was pretrained on normalised tweets, yet its tokenizer's default is not to normalise.
    if settings["tokenizer_class"] == "BertweetTokenizer":
        settings["normalization"] = True
    files[_SETTINGS] = json.dumps(inert(settings), indent=2).encode()
    return _with_counts(dict(sorted(files.items())))


def write_files(files: TokenizerFiles, folder: Path) -> None:
    for name, content in files.items():
        (folder / Path(name).name).write_bytes(content)


def tokenizer_from(files: TokenizerFiles) -> Any:
    """The files may be a stranger's."""
    from transformers import AutoTokenizer

    harmless = {
        name: json.dumps(inert(json.loads(content))).encode()
        for name, content in files.items()
        if name.endswith(("config.json", "special_tokens_map.json"))
    }
    with TemporaryDirectory() as folder:
        write_files(_with_counts(files) | harmless, Path(folder))
        return AutoTokenizer.from_pretrained(folder, trust_remote_code=False)


def require_same_ids(tokenizer: Any, reloaded: Any, limit: int = _PROBE_TOKENS) -> None:
    """Refuse to save a model that would read other tokens than it was trained on."""
    if encode(reloaded, _PROBES, limit) != encode(tokenizer, _PROBES, limit):
        raise AffrontError(
            f"This checkpoint's {type(tokenizer).__name__} gives other tokens once it is saved and "
            "loaded, so the model would predict wrongly. "
            "Use another checkpoint, or another version of transformers."
        )


def has_merges(codes: bytes) -> bool:
    """Whether the file's lines still hold the two symbols of a merge.

    Each load and save by transformers drops a line's last field: first the count, then a symbol.
    """
    return _most_fields(codes) >= 2


def inert(settings: dict[str, Any]) -> dict[str, Any]:
    """Drop the keys by which a stranger's model could name code, a kernel or a file."""
    return {
        key: inert(value) if isinstance(value, dict) and key.endswith("config") else value
        for key, value in settings.items()
        if not _NAMES_SOMETHING.search(key)
    }


def _with_counts(files: TokenizerFiles) -> TokenizerFiles:
    """Put back the counts that `save_pretrained` leaves out. Only the order of the lines matters.

    Without them, the reader takes each second symbol for the count, and then merges nothing.
    """
    if _most_fields(files.get(BPE_CODES, b"")) != 2:
        return files
    return files | {BPE_CODES: b"".join(line + b" 1\n" for line in files[BPE_CODES].splitlines())}


def _most_fields(codes: bytes) -> int:
    return max((len(line.split()) for line in codes.splitlines()), default=0)
