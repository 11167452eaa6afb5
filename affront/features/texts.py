"""Texts that remember what has been computed from them."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")


class Texts:
    """Rows drawn from a pool of distinct texts. Every selection shares the pool and its memory.

    This is how normalised text, counts and frozen embeddings are computed once for all members,
    folds and tasks. A member needs `len`, iteration, which gives the raw texts, `take` and `each`.

    Parameters
    ----------
    texts : iterable of str
    contexts : iterable of str, optional
        A second text for each, such as the post that it answers. They are kept as `contexts`, which
        is None or `Texts` of the same length.

    Examples
    --------
    >>> import affront
    >>> texts = affront.Texts(["You clown", "Hello", "You clown"])
    >>> list(texts.take([1, 2]))
    ['Hello', 'You clown']
    >>> texts.each("lengths", lambda pool: [len(text) for text in pool])
    [9, 5, 9]
    """

    def __init__(self, texts: Iterable[str], contexts: Iterable[str] | None = None) -> None:
        self.contexts = None if contexts is None else Texts(contexts)
        positions: dict[str, int] = {}
        rows = [positions.setdefault(text, len(positions)) for text in texts]
        self.rows = np.array(rows, dtype=np.intp)
        self.pool = list(positions)
        self._memory: dict[Hashable, Any] = {}

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[str]:
        return (self.pool[row] for row in self.rows)

    def take(self, rows: np.ndarray | slice) -> "Texts":
        """The texts at the positions `rows`."""
        selection = self._with_rows(self.rows[rows])
        selection.contexts = None if self.contexts is None else self.contexts.take(rows)
        return selection

    def once(self, key: Hashable, compute: Callable[["Texts"], T]) -> T:
        """`compute(the whole pool)`, remembered under `key`. Index the result with `self.rows`."""
        if key not in self._memory:
            self._memory[key] = compute(whole_pool(self))
        return self._memory[key]

    def each(self, key: Hashable, compute: Callable[["Texts"], Any]) -> Any:
        """These rows of `once(key, compute)`, which is a list or an array with an item per text.

        The pool holds held-out and test texts too, so an item must depend on its own text alone.
        """
        values = self.once(key, compute)
        if isinstance(values, list):
            return [values[row] for row in self.rows]
        return values[self.rows]

    def _with_rows(self, rows: np.ndarray) -> "Texts":
        selection = Texts(())
        selection.rows, selection.pool, selection._memory = rows, self.pool, self._memory
        return selection


def whole_pool(texts: Texts) -> Texts:
    return texts._with_rows(np.arange(len(texts.pool)))


def without_contexts(texts: Texts) -> Texts:
    return texts._with_rows(texts.rows)
