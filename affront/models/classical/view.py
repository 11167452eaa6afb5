"""One view of the mSVM: a linear SVM on n-grams of one kind and length."""

from functools import cached_property
from typing import Any, ClassVar, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from affront.features.base import Featurizer
from affront.features.context import OfContext
from affront.features.ngrams import NgramCounts, Ngrams
from affront.models.base import Settings
from affront.models.classical.linear import Penalty
from affront.models.classical.svm import LinearMember

Unit = Literal["word", "char"]

# The ten views of MacAvaney et al. (2019), whom GUIR follows.
VIEWS: list[tuple[Unit, int]] = [(unit, n) for unit in ("word", "char") for n in range(1, 6)]


class ViewOptions(Settings):
    penalty: Penalty = "l2"
    C: PositiveFloat = 0.1
    min_texts: PositiveInt = 2


class ViewSettings(ViewOptions):
    unit: Unit
    n: int = Field(ge=1, le=5)


def _views(penalty: str) -> dict[str, dict[str, Any]]:
    return {f"{u}{n}-{penalty}": {"unit": u, "n": n, "penalty": penalty.lower()} for u, n in VIEWS}


class View(LinearMember):
    """Words are weighted by TF-IDF, and characters are counted."""

    settings_type = ViewSettings
    reads_lexicon = False
    notation_spellings: ClassVar = {
        **{name: {name: keys} for p in ("L1", "L2") for name, keys in _views(p).items()},
        **{f"views-{penalty}": _views(penalty) for penalty in ("L1", "L2")},
    }

    @cached_property
    def featurizers(self) -> dict[str, Featurizer]:
        unit, n = self.settings.unit, self.settings.n

        def ngrams() -> Ngrams:
            counts = NgramCounts(self.normaliser, unit, n, n)
            return Ngrams(counts, self.settings.min_texts, tfidf=unit == "word")

        return {
            "ngrams": ngrams(),
            **({"context": OfContext(ngrams())} if self.with_context else {}),
        }
