"""The whole mSVM as one member."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
from pydantic import PositiveFloat

from affront._base.state import State
from affront.data.dataset import ABSENT
from affront.data.duplicates import duplicate_groups
from affront.data.folds import assign_folds
from affront.data.resampling import Sample
from affront.ensemble.combiners import MetaSVM
from affront.features.texts import Texts
from affront.models.base import Member, Training
from affront.models.capabilities import Cost, Load, by_bytes
from affront.models.classical.view import VIEWS, View, ViewOptions, ViewSettings

_INNER_FOLDS = 3


class MultiViewSettings(ViewOptions):
    # Chosen inside the fold unless it is set.
    meta_C: PositiveFloat | None = None


class MultiViewSVM(Member[MultiViewSettings]):
    """Ten views, and a meta-classifier that learns from their cross-validated predictions."""

    settings_type = MultiViewSettings
    needs_dev = True
    reads_lexicon = False
    can_read_context = True
    notation_spellings: ClassVar = {
        f"mSVM-L{n}": {f"mSVM-L{n}": {"penalty": f"l{n}"}} for n in (1, 2)
    }

    def prepare(self, texts: Texts) -> None:
        for view in self._new_views():
            view.prepare(texts)

    def fit(self, training: Training) -> None:
        (task,) = self.tasks
        n_classes = len(task.classes)
        sample = training.samples[task.name].merged()
        texts = training.texts.take(sample.rows)
        folds = assign_folds(
            sample.labels, duplicate_groups(list(texts)), _INNER_FOLDS, training.seed
        )
        unseen = np.full((len(texts), len(VIEWS), n_classes), 1 / n_classes)
        for fold in np.unique(folds):
            held = folds == fold
            # A class of one text cannot be on both sides. The views abstain on that fold.
            if len(np.unique(sample.labels[~held])) == n_classes:
                views = self._fit_views(self._without(training, sample, held))
                unseen[held] = self._stack(views, texts.take(np.flatnonzero(held)))
        self.meta_ = MetaSVM(self.settings.penalty, self.settings.meta_C)
        self.meta_.fit(unseen, sample.labels)
        self.views_ = self._fit_views(training)
        # The meta-classifier is calibrated to distinct rows; this gives the regime its say.
        self.regime_odds_ = sample.class_weights(n_classes) / np.bincount(sample.labels)

    def expected_cost(self, load: Load) -> Cost:
        return by_bytes(load, 6.0, 0.5, 8.0, 0.5)

    def predict_proba(self, texts: Texts) -> dict[str, np.ndarray]:
        odds = self.meta_.predict_proba(self._stack(self.views_, texts)) * self.regime_odds_
        return {self.tasks[0].name: odds / odds.sum(1, keepdims=True)}

    def notes(self) -> dict[str, float]:
        return {"C of the meta-classifier": self.meta_.C_}

    def get_state(self) -> State:
        views = {str(place): view.get_state() for place, view in enumerate(self.views_)}
        return {"views": views, "meta": self.meta_.get_state(), "regime_odds": self.regime_odds_}

    def set_state(self, state: State) -> None:
        self.views_ = self._new_views()
        for place, view in enumerate(self.views_):
            view.set_state(state["views"][str(place)])
        self.meta_ = MetaSVM(self.settings.penalty, self.settings.meta_C)
        self.meta_.set_state(state["meta"])
        self.regime_odds_ = state["regime_odds"]

    def _new_views(self) -> list[View]:
        shared = self.settings.model_dump(exclude={"meta_C"})
        views = [
            View(ViewSettings(**shared, unit=unit, n=n), self.tasks, self.lexicon)
            for unit, n in VIEWS
        ]
        for view in views:
            view.with_context = self.with_context
        return views

    def _fit_views(self, training: Training) -> list[View]:
        views = self._new_views()
        for view in views:
            view.fit(training)
        return views

    def _stack(self, views: list[View], texts: Texts) -> np.ndarray:
        return np.stack([view.predict_proba(texts)[self.tasks[0].name] for view in views], axis=1)

    def _without(self, training: Training, sample: Sample, held: np.ndarray) -> Training:
        name = self.tasks[0].name
        labels = training.labels[name].copy()
        labels[sample.rows[held]] = ABSENT
        kept = Sample(sample.rows[~held], sample.labels[~held], sample.weights[~held])
        return replace(training, labels={name: labels}, samples={name: kept})
