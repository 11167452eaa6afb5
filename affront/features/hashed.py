"""Hashed words, word pairs, character n-grams and blacklist tiers, in NumPy alone.

A word brings the same features to every text, so they are listed once, under the word.
Saved models hold these hashes: they must never change.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple
from zlib import crc32

import numpy as np

from affront.lexicons.entries import Entry

_CHARACTER_NGRAMS = (3, 4, 5)
_LONGEST_WORD = 40
_MIXER = np.uint64(0x9E3779B97F4A7C15)
# Many words share a tier, which is how a listed word that training never met still counts.
_TIER_VALUE = 2.0


class Cells(NamedTuple):
    """A sparse matrix, as the row, the column and the value of each cell."""

    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray

    def among(self, keys: np.ndarray) -> "Cells":
        """The cells whose column is in the sorted `keys`, with its position there instead."""
        # Searching in order stays in the processor's cache, and takes half the time.
        order = np.argsort(self.columns)
        at = np.empty_like(order)
        at[order] = np.searchsorted(keys, self.columns[order])
        known = at < len(keys)
        known[known] = keys[at[known]] == self.columns[known]
        return Cells(self.rows[known], at[known], self.values[known])

    def times(self, matrix: np.ndarray, n_rows: int) -> np.ndarray:
        terms = matrix[self.columns] * self.values[:, None]
        return np.column_stack([np.bincount(self.rows, term, n_rows) for term in terms.T])


@dataclass(frozen=True, eq=False)
class Hashed:
    """The features of the texts are `words` times `of_words`, plus `pairs`."""

    n_words: int
    words: Cells
    of_words: Cells
    pairs: Cells


def hash_features(texts: Sequence[Sequence[str]], entries: Mapping[str, Entry]) -> Hashed:
    """A word or pair counts once in a text, and less in a long one."""
    tokens = list(chain.from_iterable(texts))
    numbers = {word: number for number, word in enumerate(dict.fromkeys(tokens))}
    words = np.fromiter(map(numbers.__getitem__, tokens), np.int64, len(tokens))
    rows = np.repeat(np.arange(len(texts)), [len(text) for text in texts])
    hashes = _hashes(list(numbers))
    adjacent = rows[1:] == rows[:-1]
    pairs = _short(_mix(_mix(hashes[words[:-1]], 0), hashes[words[1:]]))
    pair_rows, pairs = _distinct(rows[1:][adjacent], pairs[adjacent])
    rows, words = _distinct(rows, words)
    scale = np.bincount(rows, minlength=len(texts)).clip(1) ** -0.5
    return Hashed(
        len(numbers),
        Cells(rows, words, scale[rows]),
        _of_words(list(numbers), hashes, entries),
        Cells(pair_rows, pairs, scale[pair_rows]),
    )


def _of_words(words: list[str], hashes: np.ndarray, entries: Mapping[str, Entry]) -> Cells:
    listed = [
        (number, name)
        for number, entry in enumerate(map(entries.get, words))
        if entry
        for name in (f" {entry.tier}", f" {entry.tier}, {entry.category}", f" = {entry.term}")
    ]
    parts = [
        Cells(np.arange(len(words)), _short(hashes), np.ones(len(words))),
        Cells(
            np.array([number for number, _ in listed], np.int64),
            _short(_hashes([name for _, name in listed])),
            np.full(len(listed), _TIER_VALUE),
        ),
        _character_ngrams(words),
    ]
    return Cells(*map(np.concatenate, zip(*parts, strict=True)))


def _character_ngrams(words: list[str]) -> Cells:
    padded = [f" {word[:_LONGEST_WORD]} " for word in words]
    codes = np.frombuffer("".join(padded).encode("utf-32-le", "replace"), "<u4").astype(np.uint64)
    owners = np.repeat(np.arange(len(words)), [len(word) for word in padded])
    rolling, rows, columns = _mix(codes, 0), [], []
    for n in range(2, max(_CHARACTER_NGRAMS) + 1):
        rolling = _mix(rolling[:-1], codes[n - 1 :])
        if n in _CHARACTER_NGRAMS:
            inside = owners[: len(rolling)] == owners[n - 1 :]
            rows.append(owners[n - 1 :][inside])
            columns.append(_short(rolling[inside]))
    owner = np.concatenate(rows)
    return Cells(owner, np.concatenate(columns), np.bincount(owner)[owner] ** -0.5)


def _hashes(words: list[str]) -> np.ndarray:
    return _mix(np.array([crc32(word.encode(errors="replace")) for word in words], np.uint64), 0)


def _mix(first: np.ndarray, second: np.ndarray | int) -> np.ndarray:
    return (first + second) * _MIXER


def _short(hashes: np.ndarray) -> np.ndarray:
    return (hashes >> 32).astype(np.uint32)


def _distinct(rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    cells = np.sort(rows << 32 | columns)
    cells = cells[np.diff(cells, prepend=-1) > 0]
    return cells >> 32, cells.astype(np.uint32)
