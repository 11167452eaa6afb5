"""fastText vectors trained inside a fold, and kept as plain arrays."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from affront._base.errors import AffrontError
from affront._base.files import digest, path_digest
from affront._base.progress import log
from affront._base.state import State
from affront.data.duplicates import duplicate_key
from affront.embeddings.base import words_of
from affront.embeddings.subwords import END_OF_LINE, ngram_buckets
from affront.features.normalised import Normaliser
from affront.features.texts import Texts
from affront.tables.frames import Frame, Source

# A saved state's n-grams are looked up with these three, so they are part of its format.
_SHORTEST, _LONGEST, _BUCKETS = 3, 5, 100_000
# Epochs are set so that training reads about this many words, within these bounds.
_WORDS_TO_READ = 1_000_000
_FEWEST_EPOCHS, _MOST_EPOCHS = 2, 10
# fastText's default of 0.05 leaves all vectors nearly parallel on a few thousand tweets.
_LEARNING_RATE = 0.2


@dataclass(frozen=True, eq=False)
class CustomVectors:
    """A vector for each word that was met often enough, and for each n-gram bucket they use."""

    words: list[str]
    word_vectors: np.ndarray
    buckets: np.ndarray
    bucket_vectors: np.ndarray

    @cached_property
    def _word_rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    @cached_property
    def _bucket_rows(self) -> dict[int, int]:
        return {bucket: row for row, bucket in enumerate(self.buckets.tolist())}

    def __contains__(self, word: str) -> bool:
        return word in self._word_rows

    def of(self, words: Sequence[str]) -> np.ndarray:
        """A row per word. An unseen one gets the mean of its trained n-grams, or else zeros."""
        vectors = np.zeros((len(words), self.word_vectors.shape[1]), np.float32)
        for vector, word in zip(vectors, words, strict=True):
            if word in self:
                vector[:] = self.word_vectors[self._word_rows[word]]
            elif rows := [self._bucket_rows[b] for b in _buckets(word) if b in self._bucket_rows]:
                vector[:] = self.bucket_vectors[rows].mean(axis=0, dtype=np.float32)
        return vectors

    def get_state(self) -> State:
        return {
            "words": np.frombuffer(" ".join(self.words).encode(), np.uint8),
            "word_vectors": self.word_vectors,
            "buckets": self.buckets,
            "bucket_vectors": self.bucket_vectors,
        }

    @classmethod
    def from_state(cls, state: State) -> "CustomVectors":
        words = state["words"].tobytes().decode().split(" ")
        return cls(words, state["word_vectors"], state["buckets"], state["bucket_vectors"])


@dataclass(frozen=True)
class CustomSource:
    """How to train. Hashable, for use in keys."""

    normaliser: Normaliser
    unlabelled: tuple[str | Frame, ...]
    width: int
    epochs: int | None
    min_count: int
    seed: int

    def resources(self) -> dict[str, str]:
        if not self.unlabelled:
            return {}
        return {"unlabelled": digest(sorted(map(_content, map(_file, self.unlabelled))))}

    def train(self, texts: Texts) -> CustomVectors:
        """Vectors from these training texts and the unlabelled files, once for all who ask."""
        key = (self, digest(sorted(set(texts))))
        return texts.once(key, lambda _: self._train(self.lines(texts)))

    def lines(self, texts: Texts) -> list[str]:
        """The distinct lines to train on. None of the unlabelled ones repeats a held-out text."""
        lines = set(self.normaliser(texts))
        if self.unlabelled:
            held_out = {duplicate_key(text) for text in set(texts.pool).difference(texts)}
            unlabelled = self.read(texts)
            kept = [line for key, line in unlabelled if key not in held_out]
            if dropped := len(unlabelled) - len(kept):
                log.info("fastText skips %d unlabelled copies of held-out texts", dropped)
            lines.update(kept)
        return sorted(lines)

    def read(self, texts: Texts) -> list[tuple[str, str]]:
        """The duplicate key and the normalised form of each unlabelled text."""
        return texts.once((self.unlabelled, self.normaliser), lambda _: self._read())

    def _read(self) -> list[tuple[str, str]]:
        from affront.corpora.datasets import load_texts

        texts = Texts(text for name in self.unlabelled for text in load_texts(_file(name)).texts)
        log.info("Normalising %d unlabelled texts", len(texts))
        return list(zip(map(duplicate_key, texts), self.normaliser(texts), strict=True))

    def _train(self, lines: list[str]) -> CustomVectors:
        import fasttext

        # The binding takes no seed, so the seed acts through the order of the lines.
        order = np.random.default_rng(self.seed).permutation(len(lines))
        corpus = [words_of(lines[position]) for position in order]
        size = sum(map(len, corpus))
        epochs = self.epochs or epochs_for(size)
        log.info("Training fastText on %d words for %d epochs", size, epochs)
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "corpus.txt")
            # fastText needs a vocabulary of at least one, which line ends supply.
            text = "".join(f"{' '.join(words)}\n" for words in corpus) + "\n" * self.min_count
            file.write_bytes(text.encode(errors="replace"))
            model = fasttext.train_unsupervised(
                str(file),
                model="skipgram",
                dim=self.width,
                epoch=epochs,
                lr=_LEARNING_RATE,
                minCount=self.min_count,
                minn=_SHORTEST,
                maxn=_LONGEST,
                bucket=_BUCKETS,
                label=" ",  # No word starts with this, so none is taken for a label.
                thread=1,  # Its threads race for the weights, and no two runs would agree.
                verbose=0,
            )
        words = [word for word in model.words if word != END_OF_LINE]
        if not words:
            raise AffrontError(
                f"fastText has nothing to learn from: no word occurs {self.min_count} times. "
                "Add texts, lower fasttext_min_count, or name pretrained vectors."
            )
        # The other buckets still hold their random start.
        used = np.array(sorted({bucket for word in words for bucket in _buckets(word)}), np.int32)
        return CustomVectors(
            words,
            np.array([model.get_word_vector(word) for word in words], np.float16),
            used,
            model.get_input_matrix()[len(model.words) + used].astype(np.float16),
        )


def epochs_for(words: int) -> int:
    return min(max(round(_WORDS_TO_READ / max(words, 1)), _FEWEST_EPOCHS), _MOST_EPOCHS)


def _buckets(word: str) -> list[int]:
    return ngram_buckets(word, _SHORTEST, _LONGEST, _BUCKETS)


def _content(source: Source) -> str:
    return source.digest if isinstance(source, Frame) else path_digest(source)


def _file(name: str | Frame) -> Source:
    if isinstance(name, Frame):
        return name
    path = Path(name).expanduser()
    if not path.is_file():
        raise AffrontError(f"There is no file {name}. Check the setting `unlabelled`.")
    return path
