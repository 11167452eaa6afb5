"""How a text is written, after Founta et al. (2018). Taken from the raw text."""

import re

import emoji
import numpy as np

from affront.features.base import NamedFeatures
from affront.features.texts import Texts

_PLACEHOLDERS = re.compile(r"@\w+|<USER>|https?://\S+|\bURL\b")
_IN_THE_WHOLE_TEXT = {
    "hashtags": re.compile(r"#\w+"),
    "mentions": re.compile(r"@\w+|<USER>"),
    "links": re.compile(r"https?://\S+|\bURL\b"),
}
# OLID's @USER and URL are not the writer's capitals, nor a link's slashes their symbols.
_IN_THE_WRITERS_WORDS = {
    "emoticons": re.compile(r"(?<!\w)(?:[:;=]['\-^]?[)(DPpO/|]|<3)(?!\w)"),
    "exclamation marks": re.compile(r"!"),
    "question marks": re.compile(r"\?"),
    "special characters": re.compile(r"[^\w\s]"),
    "digits": re.compile(r"\d"),
    "elongations": re.compile(r"([^\W\d])\1{2,}"),
    "masked words": re.compile(r"[^\W\d][*#$%]+(?:\w|(?<=\*\*))"),
}


class Graphemics(NamedFeatures):
    """Logarithms of counts, so that one very long text cannot swamp a linear model."""

    @property
    def names(self) -> list[str]:
        return list(_statistics(""))

    def transform(self, texts: Texts) -> np.ndarray:
        return texts.each(
            "graphemics", lambda pool: np.log1p([list(_statistics(text).values()) for text in pool])
        )


def _statistics(text: str) -> dict[str, float]:
    written = _PLACEHOLDERS.sub(" ", text)
    words = written.split()
    capitals = sum(map(str.isupper, written))
    return {
        "characters": len(written),
        "words": len(words),
        "mean word length": sum(map(len, words)) / max(len(words), 1),
        "capitals": capitals,
        "share of capitals": capitals / max(sum(map(str.isalpha, written)), 1),
        "words in capitals": sum(len(word) > 1 and word.isupper() for word in words),
        "emoji": 0 if written.isascii() else sum(map(emoji.EMOJI_DATA.__contains__, written)),
        **{name: len(pattern.findall(text)) for name, pattern in _IN_THE_WHOLE_TEXT.items()},
        **{name: len(pattern.findall(written)) for name, pattern in _IN_THE_WRITERS_WORDS.items()},
    }
