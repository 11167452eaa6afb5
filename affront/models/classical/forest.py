"""RF: a random forest."""

from dataclasses import fields

import numpy as np
from pydantic import Field, PositiveInt
from sklearn.ensemble import RandomForestClassifier

from affront._base.state import State
from affront.features.texts import Texts
from affront.models.base import Training
from affront.models.capabilities import Cost, Load, by_bytes
from affront.models.classical.base import Classical, ClassicalSettings
from affront.models.classical.trees import Trees


class ForestSettings(ClassicalSettings):
    word_ngrams: int = Field(1, ge=0, le=10)
    char_ngrams: int = Field(0, ge=0, le=10)
    trees: PositiveInt = 200
    min_leaf: PositiveInt = 2


class Forest(Classical[ForestSettings]):
    settings_type = ForestSettings

    def fit(self, training: Training) -> None:
        self._fit_featurizers(training)
        # Copies become weights, by which each tree's bootstrap draws: the same odds, fewer rows.
        sample = training.samples[self.tasks[0].name]
        distinct = training.weighted_rows(self.tasks[0])
        forest = RandomForestClassifier(
            self.settings.trees,
            min_samples_leaf=self.settings.min_leaf,
            max_samples=len(sample.rows),
            random_state=training.seed,
        )
        forest.fit(
            self._matrix(training.texts.take(distinct.rows)), distinct.labels, distinct.weights
        )
        self.trees_ = Trees.from_sklearn([tree.tree_ for tree in forest.estimators_])

    def expected_cost(self, load: Load) -> Cost:
        # Dense vectors give a split far more values to sort than sparse counts do.
        per_tree = 0.08 if self.settings.sentence else 0.02
        taught = per_tree * self.settings.trees + 0.5 * self.settings.features
        return by_bytes(load, taught, 0.3, self._preparing, 0.001 * self.settings.trees)

    def predict_proba(self, texts: Texts) -> dict[str, np.ndarray]:
        return {self.tasks[0].name: self.trees_.predict_proba(self._matrix(texts))}

    def get_state(self) -> State:
        trees = {field.name: getattr(self.trees_, field.name) for field in fields(Trees)}
        return {**super().get_state(), "trees": trees}

    def set_state(self, state: State) -> None:
        super().set_state(state)
        self.trees_ = Trees(**state["trees"])
