"""`+FT` and `+CO`: a vector per word, from pretrained vectors, custom ones, or both merged."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from affront._base.state import State
from affront.embeddings.base import Embedding, kept_words, words_of
from affront.embeddings.custom import CustomSource, CustomVectors
from affront.embeddings.vector_files import PretrainedSource, PretrainedVectors
from affront.features.normalised import Normaliser
from affront.features.texts import Texts


@dataclass
class WordEmbedding(Embedding):
    """Each source is centred and brought to unit length, so that neither drowns the other.

    Two sources are then joined and cut to the pretrained width by truncated SVD. The result has a
    mean square of one, as a network's first layer expects. A word that no source can place is all
    zeros, and so is the single token of an empty text.
    """

    pretrained: PretrainedSource | None
    custom: CustomSource | None
    normaliser: Normaliser
    max_tokens: int

    def frozen_resources(self) -> dict[str, str]:
        return self.pretrained.resources() if self.pretrained else {}

    def resources(self) -> dict[str, str]:
        return self.frozen_resources() | (self.custom.resources() if self.custom else {})

    def to_fetch(self) -> dict[str, int]:
        return self.pretrained.to_fetch() if self.pretrained else {}

    def prepare(self, texts: Texts) -> None:
        self.normaliser(texts)
        if self.pretrained:
            self.pretrained.read(texts)
        # Only training reads the unlabelled files, so a fitted embedding does without them.
        if self.custom and self.custom.unlabelled and not hasattr(self, "custom_"):
            self.custom.read(texts)

    def fit(self, texts: Texts, labels: np.ndarray) -> None:
        counts = Counter(word for string in self.normaliser(texts) for word in words_of(string))
        vocabulary = sorted(counts)
        self.custom_ = self.custom.train(texts) if self.custom else None
        tables = self._tables(texts)
        raw = {name: table.of(vocabulary) for name, table in tables.items()}
        self.centres_ = {name: _centre(vectors) for name, vectors in raw.items()}
        self.projection_ = None
        if len(raw) > 1:
            self.projection_ = _truncated_svd(self._joined(raw), raw["pretrained"].shape[1])
        self.notes_ = _unknown_shares(counts, tables) if self.pretrained else {}

    def transform(self, texts: Texts) -> list[np.ndarray]:
        # No word is empty, so the empty string can stand for the token of an empty text.
        rows = {"": 0}
        sentences = [
            [rows.setdefault(word, len(rows)) for word in kept_words(string, self.max_tokens)]
            for string in self.normaliser(texts)
        ]
        words = list(rows)
        vectors = self._joined({name: t.of(words) for name, t in self._tables(texts).items()})
        if self.projection_ is not None:
            vectors = vectors @ self.projection_
        vectors = _unit_length(vectors) * vectors.shape[1] ** 0.5
        return [vectors[sentence or [0], None] for sentence in sentences]

    def notes(self) -> dict[str, float]:
        return self.notes_

    def get_state(self) -> State:
        return {
            "custom": self.custom_.get_state() if self.custom_ else None,
            "centres": self.centres_,
            "projection": self.projection_,
            "notes": self.notes_,
        }

    def set_state(self, state: State) -> None:
        self.custom_ = CustomVectors.from_state(state["custom"]) if state["custom"] else None
        self.centres_ = state["centres"]
        self.projection_ = state["projection"]
        self.notes_ = state["notes"]

    def _tables(self, texts: Texts) -> dict[str, PretrainedVectors | CustomVectors]:
        tables: dict[str, PretrainedVectors | CustomVectors] = {}
        if self.pretrained:
            tables["pretrained"] = self.pretrained.read(texts)
        if self.custom_:
            tables["custom"] = self.custom_
        return tables

    def _joined(self, raw: dict[str, np.ndarray]) -> np.ndarray:
        parts = []
        for name, vectors in raw.items():
            placed = vectors.any(axis=1, keepdims=True)
            parts.append(placed * _unit_length(_unit_length(vectors) - self.centres_[name]))
        return np.hstack(parts)


def _unit_length(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)


def _centre(vectors: np.ndarray) -> np.ndarray:
    """The mean direction. On a small corpus it is most of every vector, and tells nothing."""
    placed = max(int(vectors.any(axis=1).sum()), 1)
    return (_unit_length(vectors).sum(axis=0, dtype=np.float64) / placed).astype(np.float32)


def _truncated_svd(vectors: np.ndarray, width: int) -> np.ndarray:
    """The leading right singular vectors, as columns.

    They come from the Gram matrix, which is exact, small, and has `width` of them even when there
    are fewer words than that.
    """
    exact = vectors.astype(np.float64)
    leading = np.linalg.eigh(exact.T @ exact).eigenvectors[:, ::-1][:, :width]
    # Linear algebra libraries disagree about the signs.
    signs = np.sign(leading[np.abs(leading).argmax(axis=0), np.arange(width)])
    return np.ascontiguousarray(leading * signs, np.float32)


def _unknown_shares(
    counts: Counter[str], tables: dict[str, PretrainedVectors | CustomVectors]
) -> dict[str, float]:
    """How much of the training text has no vector of its own, as each source is added."""
    stages = {"pretrained": "in the pretrained vectors", "custom": "after adding custom vectors"}
    shares = {}
    unknown = list(counts)
    for name, table in tables.items():
        unknown = [word for word in unknown if word not in table]
        running = sum(counts[word] for word in unknown)
        shares[f"share of distinct words unknown {stages[name]}"] = len(unknown) / (
            len(counts) or 1
        )
        shares[f"share of running words unknown {stages[name]}"] = running / (counts.total() or 1)
    return shares
