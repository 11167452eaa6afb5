"""Normalised text, computed once per pool."""

from dataclasses import dataclass
from typing import Literal

from affront.features.texts import Texts
from affront.lexicons.lexicon import Lexicon
from affront.lexicons.rewriting import rewrite
from affront.text.guir import normalise_guir
from affront.text.nlpr import normalise_nlpr
from affront.text.rewritten import Rewritten

Preset = Literal["nlpr", "guir", "plain", "none"]
# Those whose output can be traced back to the original's characters.
TRACEABLE = ("plain", "none")


@dataclass(frozen=True)
class Normaliser:
    """A preset, with the lexicon that supplies the spellings and the language. Hashable."""

    preset: Preset
    lexicon: Lexicon

    @property
    def reads(self) -> str | None:
        """The part of the lexicon that shapes the normalised text, for the store's keys."""
        if self.preset in ("nlpr", "plain"):
            return self.lexicon.key
        return self.lexicon.language if self.preset == "guir" else None

    def __call__(self, texts: Texts) -> list[str]:
        return texts.each(self, lambda pool: [self._normalise(text) for text in pool])

    def traced(self, text: str) -> Rewritten:
        assert self.preset in TRACEABLE
        if self.preset == "plain":
            return rewrite(text, self.lexicon)
        return Rewritten([(0, len(text), text)])

    def _normalise(self, text: str) -> str:
        if self.preset == "plain":
            return rewrite(text, self.lexicon).text
        if self.preset == "nlpr":
            return normalise_nlpr(text, self.lexicon.respell)
        return normalise_guir(text, self.lexicon.language) if self.preset == "guir" else text
