"""Pretrained word vectors from .vec, .vec.zip and .bin files, a few rows out of millions.

A word that a file lacks takes the vector of the first entry that differs from it only in case.
The files list their words by frequency, so that is the usual spelling.
"""

import mmap
import struct
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO, TypeVar

import numpy as np

from affront._base.downloads import fetch, is_on_disk
from affront._base.errors import AffrontError
from affront._base.files import digest, path_digest
from affront._base.progress import progress
from affront.embeddings.base import words_of
from affront.embeddings.subwords import ngram_buckets
from affront.features.normalised import Normaliser
from affront.features.texts import Texts

OFFICIAL = "official"
OFFICIAL_URL = "https://dl.fbaipublicfiles.com/fasttext/vectors-english/wiki-news-300d-1M.vec.zip"
_OFFICIAL_FILE = "fasttext/wiki-news-300d-1M.vec.zip"
_OFFICIAL_BYTES = 681_808_098

_BYTES_PER_READ = 1 << 22
_BIN_MAGIC = 793712314
# Magic, version, twelve settings, the sampling threshold, then the dictionary's five sizes.
_BIN_HEADER = struct.Struct("<2i12id3i2q")
_BIN_MATRIX_HEADER = struct.Struct("<?2q")
_NEWEST_BIN_VERSION = 12
_SUPERVISED = 3

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class PretrainedVectors:
    """The words that were asked for. `listed` leaves out those built from n-grams alone."""

    width: int
    vectors: dict[str, np.ndarray]
    listed: frozenset[str]

    def __contains__(self, word: str) -> bool:
        return word in self.listed

    def of(self, words: Sequence[str]) -> np.ndarray:
        """A row per word, of zeros where the file has nothing for it."""
        zeros = np.zeros(self.width, np.float32)
        rows = [self.vectors.get(word, zeros) for word in words]
        return np.array(rows, np.float32).reshape(len(words), self.width)


@dataclass(frozen=True)
class PretrainedSource:
    """A file, or `OFFICIAL`. Hashable, for use in keys."""

    location: str
    normaliser: Normaliser

    def resources(self) -> dict[str, str]:
        file = self._file()
        with file.open("rb") as opened:
            start = opened.read(_BIN_HEADER.size).ljust(_BIN_HEADER.size, b"\0")
        # Such a file's n-grams are ignored. It gets its own digest, so that a saved model whose
        # vectors included them is not silently given other vectors.
        if _names_unused_ngrams(_BIN_HEADER.unpack(start)):
            return {"vectors": digest([path_digest(file), "whole words"])}
        return {"vectors": path_digest(file)}

    def to_fetch(self) -> dict[str, int]:
        awaited = self.location == OFFICIAL and not is_on_disk(_OFFICIAL_FILE)
        return {"fastText 1M": _OFFICIAL_BYTES} if awaited else {}

    def read(self, texts: Texts) -> PretrainedVectors:
        """The vectors of every word in the pool, in one pass over the file."""
        return texts.once(self, self._read)

    def _read(self, pool: Texts) -> PretrainedVectors:
        words = {word for string in self.normaliser(pool) for word in words_of(string)}
        return read_vectors(self._file(), words)

    def _file(self) -> Path:
        if self.location == OFFICIAL:
            return fetch(OFFICIAL_URL, _OFFICIAL_FILE)
        path = Path(self.location).expanduser()
        if not path.is_file():
            raise AffrontError(
                f"There is no file {self.location}. "
                f"Set `vectors` to a .vec, .vec.zip or .bin file, or to {OFFICIAL!r}."
            )
        return path


def read_vectors(path: Path, words: set[str]) -> PretrainedVectors:
    try:
        if path.suffix in (".bin", ".ftz"):
            return _read_bin(path, words)
        if path.suffix == ".zip":
            return _read_zip(path, words)
        with path.open("rb") as file:
            return _read_vec(file, path.name, path.stat().st_size, words)
    except (OSError, ValueError, struct.error, zipfile.BadZipFile, zlib.error) as error:
        raise AffrontError(
            f"Cannot read word vectors from {path}: {error}.\n"
            "Name a complete fastText .vec, .vec.zip or .bin file."
        ) from error


def _select(entries: Iterable[tuple[bytes, T]], words: set[str]) -> dict[str, tuple[str, T]]:
    """For each of `words`, the entry with its spelling, or else the first in another case."""
    folded = {word.lower() for word in words}
    exact: dict[str, tuple[str, T]] = {}
    recased: dict[str, tuple[str, T]] = {}
    for raw, value in entries:
        spelling = raw.decode(errors="replace")
        if spelling.lower() in folded:
            recased.setdefault(spelling.lower(), (spelling, value))
            if spelling in words:
                exact.setdefault(spelling, (spelling, value))
    return {w: exact.get(w) or recased[w.lower()] for w in words if w.lower() in recased}


def _read_zip(path: Path, words: set[str]) -> PretrainedVectors:
    with zipfile.ZipFile(path) as archive:
        members = [
            member
            for member in archive.infolist()
            if member.filename.endswith(".vec") and not member.filename.startswith("__MACOSX/")
        ]
        if len(members) != 1:
            raise ValueError(f"it holds {len(members)} .vec files, not one")
        with archive.open(members[0]) as file:
            return _read_vec(file, path.name, members[0].file_size, words)


def _read_vec(file: IO[bytes], name: str, size: int, words: set[str]) -> PretrainedVectors:
    header = file.readline(100).split()
    if len(header) != 2 or not all(field.isdigit() and int(field) for field in header):
        raise ValueError("its first line does not give the number of words and their width")
    count, width = map(int, header)

    def entries() -> Iterator[tuple[bytes, bytes]]:
        seen = 0
        for line in chain.from_iterable(_blocks_of_lines(file, name, size)):
            # Only the few lines that are wanted have their numbers parsed.
            if (gap := line.find(b" ")) >= 0:
                seen += 1
                yield line[:gap], line
        if seen < count:
            raise ValueError(f"it ends after {seen:,} of its {count:,} words")

    vectors = {}
    for word, (spelling, line) in _select(entries(), words).items():
        vector = np.array(line.partition(b" ")[2].split(), np.float32)
        if len(vector) != width or not np.isfinite(vector).all():
            raise ValueError(f"the line for {spelling!r} does not hold {width} finite numbers")
        vectors[word] = vector
    return PretrainedVectors(width, vectors, frozenset(vectors))


def _blocks_of_lines(file: IO[bytes], name: str, size: int) -> Iterator[list[bytes]]:
    # A zip member's own line reader is several times slower than its block reader.
    with progress(f"Reading {name}", size) as advance:
        while block := file.read(_BYTES_PER_READ):
            yield (block + file.readline()).split(b"\n")
            advance(len(block))


def _names_unused_ngrams(header: tuple) -> bool:
    """A classifier of version 11 learned no character n-grams, whatever its settings say."""
    magic, version, kind, buckets, longest = (header[field] for field in (0, 1, 9, 10, 12))
    return (magic, version, kind) == (_BIN_MAGIC, 11, _SUPERVISED) and min(buckets, longest) > 0


def _read_bin(path: Path, words: set[str]) -> PretrainedVectors:
    """fastText's own loader would take both matrices whole: 7 GB for its largest models."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        header = _BIN_HEADER.unpack(data.read(_BIN_HEADER.size))
        if header[0] != _BIN_MAGIC:
            raise ValueError("it is not a fastText model")
        if header[1] > _NEWEST_BIN_VERSION:
            raise ValueError(f"its format has version {header[1]}, which is too new")
        buckets, shortest, longest = (0, 0, 0) if _names_unused_ngrams(header) else header[10:13]
        entry_count, word_count, _, _, pruned = header[15:]

        def entries() -> Iterator[tuple[bytes, int]]:
            for row in range(entry_count):
                spelling = data.read(data.find(b"\0") - data.tell())
                data.seek(10, 1)  # The terminator, the word's count and its kind.
                if row < word_count:
                    yield spelling, row

        listed = _select(entries(), words)
        data.seek(8 * max(pruned, 0), 1)
        quantised, height, width = _BIN_MATRIX_HEADER.unpack(data.read(_BIN_MATRIX_HEADER.size))
        if quantised:
            raise ValueError("it is quantised")
        start, stride = data.tell(), 4 * width
        if start + height * stride > len(data):
            raise ValueError("it ends before its vectors do")

        def read_row(row: int) -> np.ndarray:
            file.seek(start + row * stride)
            return np.frombuffer(file.read(stride), "<f4")

        vectors = {}
        for word in words:
            spelling, own = listed.get(word, (word, None))
            rows = [word_count + b for b in ngram_buckets(spelling, shortest, longest, buckets)]
            if rows := rows if own is None else [own, *rows]:
                vectors[word] = np.mean([read_row(row) for row in rows], axis=0)
    return PretrainedVectors(width, vectors, frozenset(listed))
