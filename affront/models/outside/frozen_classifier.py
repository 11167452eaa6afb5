"""HF: a trained Hugging Face classifier, frozen, and a small head that maps it to the task."""

from functools import cached_property
from typing import ClassVar

import numpy as np
from pydantic import Field, PositiveFloat

from affront._base.errors import require_extra
from affront.embeddings.huggingface import ClassifierOutputs
from affront.encoders.hub import checkpoint_to_fetch
from affront.encoders.trunk_reader import PrecisionOptions
from affront.features.context import contexts_of
from affront.features.frozen import Need
from affront.features.normalised import Preset
from affront.features.texts import Texts
from affront.metrics.calibration import softmax
from affront.models.base import Member, Settings, Training
from affront.models.capabilities import Cost, Load, by_bytes


class FrozenClassifierSettings(Settings, PrecisionOptions):
    locations: ClassVar[tuple[str, ...]] = ("checkpoint",)

    checkpoint: str
    normaliser: Preset = "none"
    max_tokens: int = Field(256, ge=4)
    C: PositiveFloat = 1.0

    @property
    def unread(self) -> set[str]:
        return self.unread_precisions


class FrozenClassifier(Member[FrozenClassifierSettings]):
    """The head is a logistic regression on the logits, so it needs to know no label's meaning."""

    settings_type = FrozenClassifierSettings
    reads_lexicon = False
    can_read_context = True

    @classmethod
    def weights_to_fetch(cls, settings: FrozenClassifierSettings) -> dict[str, int]:
        require_extra("neural", "HF")
        return checkpoint_to_fetch(settings.checkpoint)

    @cached_property
    def outputs(self) -> ClassifierOutputs:
        require_extra("neural", "HF")
        settings = self.settings
        return ClassifierOutputs(
            settings.checkpoint, self.normaliser, settings.max_tokens, settings.precision
        )

    def resources(self) -> dict[str, str]:
        return self.frozen_resources()

    def frozen_resources(self) -> dict[str, str]:
        return self.outputs.frozen_resources()

    def frozen_needs(self, texts: Texts) -> list[Need]:
        return [need for each in self._read(texts) for need in self.outputs.frozen_needs(each)]

    def prepare(self, texts: Texts) -> None:
        self._logits(texts)

    def fit(self, training: Training) -> None:
        from sklearn.linear_model import LogisticRegression

        (task,) = self.tasks
        sample = training.weighted_rows(task)
        logits = self._logits(training.texts.take(sample.rows)).astype(np.float64)
        mean, spread = logits.mean(0), np.maximum(logits.std(0), 1e-12)
        head = LogisticRegression(C=self.settings.C, max_iter=1000)
        head.fit((logits - mean) / spread, sample.labels, sample.weights)
        weights = head.coef_.T / spread[:, None]
        rows = np.vstack([weights, head.intercept_ - mean @ weights])
        # Of two classes, scikit-learn keeps only the second one's column.
        self.weights_ = np.pad(rows, ((0, 0), (int(len(task.classes) == 2), 0)))

    def expected_cost(self, load: Load) -> Cost:
        return by_bytes(load, 0.02, 0.01, 0.2)

    def predict_proba(self, texts: Texts) -> dict[str, np.ndarray]:
        scores = self._logits(texts) @ self.weights_[:-1] + self.weights_[-1]
        return {self.tasks[0].name: softmax(scores)}

    def _logits(self, texts: Texts) -> np.ndarray:
        return np.hstack([self.outputs.transform(each) for each in self._read(texts)])

    def _read(self, texts: Texts) -> list[Texts]:
        """A text and its context are read apart, since the classifier learned no pairs."""
        return [texts, contexts_of(texts)] if self.with_context else [texts]
