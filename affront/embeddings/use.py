"""`+U`: Google's Universal Sentence Encoder, from an address or a folder.

TensorFlow runs in a process of its own. It never gives memory back, it writes to standard error
from C++, and it can crash when loaded beside torch's CUDA build.
"""

import json
import subprocess
import sys
import tarfile
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from affront._base.downloads import fetch, is_on_disk
from affront._base.errors import AffrontError
from affront._base.files import cache_folder, digest, path_digest, whole_folder
from affront._base.progress import progress
from affront.embeddings.base import StringEncoder, kept_words
from affront.features.normalised import Normaliser

OFFICIAL_USE = "https://tfhub.dev/google/universal-sentence-encoder/4"
_OFFICIAL_BYTES = 10**9  # Roughly.

_SCRIPT = Path(__file__).with_name("use_process.py")
_MAX_WORDS = 256


@dataclass(frozen=True)
class UniversalSentenceEncoder(StringEncoder):
    location: str
    normaliser: Normaliser

    # TensorFlow takes longer to start than to encode a few thousand texts.
    lot_size = 5_000_000

    def __str__(self) -> str:
        return "the Universal Sentence Encoder"

    def frozen_resources(self) -> dict[str, str]:
        return {"use_model": path_digest(saved_model_folder(self.location))}

    def to_fetch(self) -> dict[str, int]:
        folder = _unpacked_folder(OFFICIAL_USE)
        is_here = folder.is_dir() or is_on_disk(_archive(folder))
        awaited = self.location == OFFICIAL_USE and not is_here
        return {"the Universal Sentence Encoder": _OFFICIAL_BYTES} if awaited else {}

    def encode(self, strings: list[str]) -> np.ndarray:
        model = saved_model_folder(self.location)
        shortened = [" ".join(kept_words(string, _MAX_WORDS)) for string in strings]
        with tempfile.TemporaryDirectory() as folder:
            texts, vectors, messages = (Path(folder, name) for name in ("in", "out.npy", "log"))
            texts.write_text(json.dumps(shortened), encoding="ascii")
            # -P keeps the script's neighbours from shadowing the modules that TensorFlow imports.
            command = [sys.executable, "-P", str(_SCRIPT), str(model), str(texts), str(vectors)]
            status = _run(command, messages, len(strings))
            if status:
                lines = messages.read_text(encoding="utf-8", errors="replace").strip().splitlines()
                reason = lines[-1] if status > 0 and lines else f"it ended with status {status}"
                raise AffrontError(
                    f"TensorFlow could not run {self.location}: {reason}\n"
                    "`use_model` must be a SavedModel that maps a list of strings to a matrix."
                )
            return np.load(vectors)


def saved_model_folder(location: str) -> Path:
    folder = _unpacked(location) if _is_address(location) else Path(location).expanduser()
    if not (folder / "saved_model.pb").is_file():
        raise AffrontError(
            f"There is no saved_model.pb in {location}. "
            "Set `use_model` to a TensorFlow Hub address, or to an unpacked model's folder."
        )
    return folder


def refuse_foreign_program(location: str, model_folder: Path) -> None:
    """A SavedModel is a program, so a saved model may neither bring its own nor fetch a new one."""
    path = Path(location).expanduser()
    if _is_address(location):
        known = location == OFFICIAL_USE or _unpacked_folder(location).is_dir()
    else:
        known = path.is_absolute() and not path.resolve().is_relative_to(model_folder.resolve())
    if not known:
        raise AffrontError(
            f"The model in {model_folder} would run the TensorFlow program at {location}. If you "
            "trust it, unpack it elsewhere and give its full path as `use_model` in model.json."
        )


def _is_address(location: str) -> bool:
    return location.startswith(("http://", "https://"))


def _unpacked_folder(address: str) -> Path:
    name = "universal-sentence-encoder-4" if address == OFFICIAL_USE else digest(address)[:16]
    return cache_folder() / "unpacked" / "use" / name


def _archive(unpacked: Path) -> str:
    return f"use/{unpacked.name}.tar.gz"


def _unpacked(address: str) -> Path:
    folder = _unpacked_folder(address)
    if folder.is_dir():
        return folder
    # This is how TensorFlow Hub's protocol asks for the model instead of its web page.
    query = f"{'&' if '?' in address else '?'}tf-hub-format=compressed"
    archive = fetch(address + query, _archive(folder))
    if not hasattr(tarfile, "data_filter"):
        raise AffrontError(
            f"Before 3.11.4, Python cannot unpack {archive} safely. Unpack it into {folder}."
        )
    try:
        with whole_folder(folder) as draft, tarfile.open(archive) as tar:
            tar.extractall(draft, filter="data")
    except (tarfile.TarError, EOFError, NotADirectoryError, zlib.error) as error:
        reason = str(error).partition("\n")[0].rstrip(":")
        raise AffrontError(
            f"{archive}, from {address}, is not a complete model archive ({reason}). "
            "Delete it and check the address, or set `use_model` to an unpacked model's folder."
        ) from error
    return folder


def _run(command: list[str], messages: Path, total: int) -> int:
    with (
        messages.open("wb") as errors,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors) as process,
        progress("Encoding with the Universal Sentence Encoder", total) as advance,
    ):
        for line in process.stdout or ():
            if line.strip().isdigit():
                advance(int(line))
    return process.returncode
