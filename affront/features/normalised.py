"""Normalised text, computed once per pool."""

from dataclasses import dataclass
from typing import Literal

from affront.features.texts import Texts
from affront.lexicons.lexicon import Lexicon
from affront.text.guir import normalise_guir
from affront.text.nlpr import normalise_nlpr

Preset = Literal["nlpr", "guir", "none"]


@dataclass(frozen=True)
class Normaliser:
    """A preset, with the lexicon that supplies the spellings and the language. Hashable."""

    preset: Preset
    lexicon: Lexicon

    @property
    def reads(self) -> str | None:
        """As much of the lexicon as shapes the normalised text, for the store's keys."""
        return {"nlpr": self.lexicon.key, "guir": self.lexicon.language}.get(self.preset)

    def __call__(self, texts: Texts) -> list[str]:
        return texts.each(self, lambda pool: [self._normalise(text) for text in pool])

    def _normalise(self, text: str) -> str:
        if self.preset == "nlpr":
            return normalise_nlpr(text, self.lexicon.respell)
        return normalise_guir(text, self.lexicon.language) if self.preset == "guir" else text
