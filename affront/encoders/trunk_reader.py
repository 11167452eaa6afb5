"""From texts to a trunk's outputs, through their pool's memory, for all folds and members."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from affront.encoders.passes import Precision
from affront.encoders.tokenising import Ids, span_of
from affront.encoders.trunk import Trunk, Whole, name_of
from affront.features.context import contexts_of
from affront.features.frozen import Computed, Need, as_array, outputs_of
from affront.features.normalised import Normaliser
from affront.features.texts import Texts

_FLAGS = {"int8": "frozen_int8", "bfloat16": "frozen_bf16"}


class PrecisionOptions(BaseModel):
    """How a member's frozen pass is rounded. If both are set, int8 holds."""

    frozen_int8: bool = False
    frozen_bf16: bool = False

    @property
    def precision(self) -> Precision:
        return "int8" if self.frozen_int8 else "bfloat16" if self.frozen_bf16 else "float32"

    @property
    def unread_precisions(self) -> set[str]:
        return {flag for precision, flag in _FLAGS.items() if precision != self.precision}


@dataclass(frozen=True, eq=False)
class TrunkRow:
    """A text's outputs, which may still lie on disk. Its own tokens are those within `span`."""

    outputs: tuple[Computed, ...]
    tokens: int
    span: tuple[int, int]

    def __len__(self) -> int:
        return self.tokens

    def arrays(self) -> list[np.ndarray]:
        return [as_array(output) for output in self.outputs]


@dataclass(frozen=True)
class TrunkReader:
    """Once the pool has what it needs, it touches no file of the checkpoint, in any process."""

    checkpoint: str
    outputs: tuple[int, ...] | Whole
    precision: Precision
    normaliser: Normaliser
    max_tokens: int
    with_context: bool = False

    def trunk(self) -> Trunk:
        return Trunk.of(self.checkpoint, self.outputs, self.precision)

    def need(self, texts: Texts) -> Need:
        return Need(self._trunk_of(texts), texts, dict(self._named_ids(texts)))

    def rows(self, texts: Texts) -> list[TrunkRow]:
        """A row for each text. The trunk runs on those that the pool lacks."""
        named = self._named_ids(texts)
        need = Need(self._trunk_of(texts), texts, dict(named))
        found = zip(outputs_of(need, [name for name, _ in named]), named, strict=True)
        return [TrunkRow(outputs, len(ids), span_of(ids)) for outputs, (_, ids) in found]

    def _trunk_of(self, texts: Texts) -> Trunk:
        return texts.once((self.checkpoint, self.outputs, self.precision), lambda _: self.trunk())

    def _named_ids(self, texts: Texts) -> Sequence[tuple[str, Ids]]:
        """Each distinct text, or pair of a text and its context, is tokenised once."""
        trunk = self._trunk_of(texts)
        known: dict[tuple[str, str | None], tuple[str, Ids]] = texts.once(
            ("token ids", trunk.digest, self.max_tokens), lambda _: {}
        )
        contexts: Sequence[str | None] = (
            self.normaliser(contexts_of(texts)) if self.with_context else [None] * len(texts)
        )
        pairs = list(zip(self.normaliser(texts), contexts, strict=True))
        if new := [pair for pair in dict.fromkeys(pairs) if pair not in known]:
            others = [context or "" for _, context in new] if self.with_context else None
            encoded = trunk.encode([string for string, _ in new], self.max_tokens, others)
            known.update(
                {pair: (name_of(ids), ids) for pair, ids in zip(new, encoded, strict=True)}
            )
        return [known[pair] for pair in pairs]
