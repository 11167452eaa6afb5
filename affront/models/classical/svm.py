"""SVM: a linear support vector machine."""

from typing import Any

import numpy as np
from pydantic import PositiveFloat

from affront._base.state import State
from affront.features.texts import Texts
from affront.models.base import Training
from affront.models.capabilities import Cost, Load, by_bytes
from affront.models.classical.base import Classical, ClassicalSettings
from affront.models.classical.linear import LinearSVM, Matrix, fit_linear_svm, side_by_side
from affront.models.featurized import Featurized


class SVMSettings(ClassicalSettings):
    C: PositiveFloat = 0.1


class LinearMember(Featurized[Any]):
    """A linear SVM on a `_matrix`, with the settings `C` and perhaps `penalty`."""

    needs_dev = True

    def fit(self, training: Training) -> None:
        self._fit_featurizers(training)
        penalty: Any = getattr(self.settings, "penalty", "l2")
        self.svm_ = fit_linear_svm(training, self.tasks[0], self._matrix, self.settings.C, penalty)

    def expected_cost(self, load: Load) -> Cost:
        return by_bytes(load, 0.2, 0.05, 1.0)

    def predict_proba(self, texts: Texts) -> dict[str, np.ndarray]:
        return {self.tasks[0].name: self.svm_.predict_proba(self._matrix(texts))}

    def get_state(self) -> State:
        return {**super().get_state(), "svm": vars(self.svm_)}

    def set_state(self, state: State) -> None:
        super().set_state(state)
        self.svm_ = LinearSVM(**state["svm"])

    def _matrix(self, texts: Texts) -> Matrix:
        return side_by_side([part.transform(texts) for part in self.featurizers.values()])


class SVM(Classical[SVMSettings], LinearMember):
    settings_type = SVMSettings

    def expected_cost(self, load: Load) -> Cost:
        return by_bytes(load, 0.5, 0.1, self._preparing)
