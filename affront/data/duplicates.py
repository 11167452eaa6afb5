"""When two texts count as the same."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

# OLID writes links as URL, and Vulgar Twitter writes user names as <USER>.
_NAMES_AND_LINKS = re.compile(r"@\w+|<user>|https?://\S+|\bwww\.\S+|<url>|\burl\b")


class _DropPunctuationAndSpacing(dict[int, int | None]):
    """A table for `str.translate` that fills as it meets characters. Emoji stay."""

    def __missing__(self, code: int) -> int | None:
        self[code] = None if unicodedata.category(chr(code))[0] in "PZC" else code
        return self[code]


_KEPT = _DropPunctuationAndSpacing()


def duplicate_key(text: str) -> str:
    """The text without case, user names, links, punctuation and spacing."""
    return _NAMES_AND_LINKS.sub("", text.casefold()).translate(_KEPT)


def duplicate_groups(texts: Sequence[str]) -> np.ndarray:
    """Number the texts in order of first appearance, giving duplicates one number."""
    numbers: dict[str, int] = {}
    groups = [numbers.setdefault(duplicate_key(text), len(numbers)) for text in texts]
    return np.array(groups, dtype=np.intp)


def joined_groups(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Groups within which rows are linked by sharing a number in either, however indirectly."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    others = first.max() + 1 + second
    links = coo_array((np.ones(len(first)), (first, others)), (others.max() + 1,) * 2)
    components = connected_components(links, directed=False)[1][first]
    return np.unique(components, return_inverse=True)[1]
