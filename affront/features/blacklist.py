"""How many blacklist terms a text holds, by tier and by category."""

from collections import Counter
from functools import cached_property

import numpy as np

from affront.features.base import NamedFeatures
from affront.features.texts import Texts
from affront.lexicons.lexicon import Lexicon


class BlacklistCounts(NamedFeatures):
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon

    @cached_property
    def names(self) -> list[str]:
        kinds = {(entry.tier, entry.category) for entry in self.lexicon.entries}
        return sorted({name for kind in kinds for name in _names(*kind)})

    def transform(self, texts: Texts) -> np.ndarray:
        return texts.each(("blacklist", self.lexicon), self._count)

    def _count(self, pool: Texts) -> np.ndarray:
        counts = np.zeros((len(pool), len(self.names)))
        for row, text in enumerate(pool):
            hits = self.lexicon.find(text)
            found = Counter(name for hit in hits for name in _names(hit.tier, hit.category))
            counts[row] = [found[name] for name in self.names]
        return np.log1p(counts)


def _names(tier: str, category: str | None) -> list[str]:
    return [f"blacklist: {tier}", *([f"blacklist: {tier}, {category}"] if category else [])]
