"""One view of the mSVM: a linear SVM on n-grams of one kind and length."""

from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from affront._base.state import State
from affront.features.base import Featurizer
from affront.features.context import OfContext
from affront.features.ngrams import NgramCounts, Ngrams
from affront.features.texts import Texts
from affront.models.base import Settings, Training
from affront.models.classical.linear import LinearSVM, Matrix, Penalty, fit_linear_svm, side_by_side
from affront.models.featurized import Featurized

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


class View(Featurized[ViewSettings]):
    """Words are weighted by TF-IDF, and characters are counted."""

    settings_type = ViewSettings
    needs_dev = True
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

    def fit(self, training: Training) -> None:
        (task,) = self.tasks
        self._fit_featurizers(training)
        self.svm_ = fit_linear_svm(
            training, task, self._matrix, self.settings.C, self.settings.penalty
        )

    def predict_proba(self, texts: Texts) -> dict[str, np.ndarray]:
        return {self.tasks[0].name: self.svm_.predict_proba(self._matrix(texts))}

    def get_state(self) -> State:
        return {**super().get_state(), "svm": vars(self.svm_)}

    def set_state(self, state: State) -> None:
        super().set_state(state)
        self.svm_ = LinearSVM(**state["svm"])

    def _matrix(self, texts: Texts) -> Matrix:
        return side_by_side([part.transform(texts) for part in self.featurizers.values()])
