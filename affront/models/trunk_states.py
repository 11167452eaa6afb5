"""What a trunk gives for some texts, remembered in their pool for all folds and members."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from affront.encoders.tokenising import span_of
from affront.encoders.trunk import Ids, Trunk, name_of
from affront.features.texts import Texts


@dataclass(frozen=True, eq=False)
class TrunkRow:
    """`states` is tokens × width, and the text's own tokens lie within `span`."""

    states: np.ndarray
    span: tuple[int, int]

    def __len__(self) -> int:
        return len(self.states)


def remembered(trunk: Trunk, texts: Texts) -> dict[str, np.ndarray]:
    """The states that the pool has, by `name_of` their ids. Training fills it from the store."""
    return texts.once(trunk, lambda _: {})


def trunk_ids(
    trunk: Trunk, texts: Texts, strings: list[str], contexts: list[str] | None, max_tokens: int
) -> list[Ids]:
    """The ids of `texts`, which are `strings` when normalised. Each is tokenised once."""
    known: dict[tuple[str, str | None], Ids] = texts.once((trunk, max_tokens), lambda _: {})
    pairs = list(zip(strings, [None] * len(strings) if contexts is None else contexts, strict=True))
    if new := [pair for pair in dict.fromkeys(pairs) if pair not in known]:
        others = None if contexts is None else [context or "" for _, context in new]
        encoded = trunk.encode([string for string, _ in new], max_tokens, others)
        known.update(zip(new, encoded, strict=True))
    return [known[pair] for pair in pairs]


def trunk_rows(trunk: Trunk, texts: Texts, encoded: Sequence[Ids]) -> list[TrunkRow]:
    """A row for each text, given its ids. The trunk runs on those that the pool lacks."""
    known, names = remembered(trunk, texts), [name_of(ids) for ids in encoded]
    if missing := {n: ids for n, ids in zip(names, encoded, strict=True) if n not in known}:
        with trunk.loaded() as run:
            known.update(zip(missing, run([*missing.values()]), strict=True))
    return [TrunkRow(known[name], span_of(ids)) for name, ids in zip(names, encoded, strict=True)]
