"""`+EL`: the three layers of a frozen ELMo, from AllenNLP's weight and options files."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from affront._base.downloads import fetch, is_on_disk
from affront._base.errors import AffrontError
from affront._base.files import digest, path_digest
from affront.embeddings.base import StringEncoder, kept_words
from affront.encoders.devices import best_device
from affront.features.normalised import Normaliser

_MODEL = "2x4096_512_2048cnn_2xhighway"
OFFICIAL_URL = f"https://allennlp.s3.amazonaws.com/models/elmo/{_MODEL}"
_ENDINGS = ("options.json", "weights.hdf5")
_OFFICIAL_FILES = [f"elmo_{_MODEL}_{ending}" for ending in _ENDINGS]
_OFFICIAL_BYTES = 374_434_792


@dataclass(frozen=True)
class Elmo(StringEncoder):
    """Every layer at each word, kept as float16. With no folder, the official weights."""

    folder: str | None
    normaliser: Normaliser
    max_tokens: int

    def __str__(self) -> str:
        return "ELMo"

    def frozen_resources(self) -> dict[str, str]:
        return {"elmo": digest([path_digest(file) for file in self._files()])}

    def to_fetch(self) -> dict[str, int]:
        awaited = self.folder is None and not is_on_disk(f"elmo/{_OFFICIAL_FILES[-1]}")
        return {"ELMo": _OFFICIAL_BYTES} if awaited else {}

    def encode(self, strings: list[str]) -> list[np.ndarray]:
        from affront.embeddings.bilm import BiLM

        options, weights = self._files()
        model = BiLM(options, weights, best_device())
        # An empty text is read as one word with no characters.
        sentences = [kept_words(string, self.max_tokens) or [""] for string in strings]
        layers = {position: each.astype(np.float16) for position, each in model.embed(sentences)}
        return [layers[position] for position in range(len(strings))]

    def _files(self) -> list[Path]:
        if self.folder is None:
            return [fetch(f"{OFFICIAL_URL}/{name}", f"elmo/{name}") for name in _OFFICIAL_FILES]
        found = [list(Path(self.folder).expanduser().glob(f"*{ending}")) for ending in _ENDINGS]
        if any(len(files) != 1 for files in found):
            raise AffrontError(
                f"{self.folder} is not an ELMo folder. Set `elmo` to a folder that holds "
                "one *options.json and one *weights.hdf5."
            )
        return [files[0] for files in found]
