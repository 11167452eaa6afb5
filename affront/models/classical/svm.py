"""SVM: a linear support vector machine."""

import numpy as np
from pydantic import PositiveFloat

from affront._base.state import State
from affront.features.texts import Texts
from affront.models.base import Training
from affront.models.classical.base import Classical, ClassicalSettings
from affront.models.classical.linear import LinearSVM, fit_linear_svm


class SVMSettings(ClassicalSettings):
    C: PositiveFloat = 0.1


class SVM(Classical[SVMSettings]):
    settings_type = SVMSettings
    needs_dev = True

    def fit(self, training: Training) -> None:
        self._fit_featurizers(training)
        self.svm_ = fit_linear_svm(training, self.tasks[0], self._matrix, self.settings.C, "l2")

    def predict_proba(self, texts: Texts) -> dict[str, np.ndarray]:
        return {self.tasks[0].name: self.svm_.predict_proba(self._matrix(texts))}

    def get_state(self) -> State:
        return {**super().get_state(), "svm": vars(self.svm_)}

    def set_state(self, state: State) -> None:
        super().set_state(state)
        self.svm_ = LinearSVM(**state["svm"])
