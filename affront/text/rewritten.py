"""A text made from pieces of another, which knows where each of its characters came from."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate

Span = tuple[int, int]
# The start and the end of a stretch of the original, and what stands in its place.
Piece = tuple[int, int, str]


class Rewritten:
    """`text` has the pieces with a space between them."""

    def __init__(self, pieces: Iterable[Piece]) -> None:
        self._pieces = [piece for piece in pieces if piece[2]]
        self.text = " ".join(new for *_, new in self._pieces)
        self._starts = [0, *accumulate(len(new) + 1 for *_, new in self._pieces)]

    def origin(self, start: int, end: int) -> Span:
        """Where `text[start:end]` came from. A piece whose length changed is traced whole."""
        if start >= end or not self._pieces:
            return 0, 0
        return self._origin_of(start)[0], self._origin_of(end - 1)[1]

    def _origin_of(self, place: int) -> Span:
        index = min(bisect_right(self._starts, place), len(self._pieces)) - 1
        start, end, new = self._pieces[index]
        if (within := place - self._starts[index]) >= len(new):  # The space after it.
            return end, end
        return (start + within, start + within + 1) if len(new) == end - start else (start, end)
