"""A scikit-learn estimator over strings, as a member."""

from typing import Any, ClassVar

import numpy as np
from pydantic import ConfigDict
from sklearn import config_context
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from affront.features.normalised import Preset
from affront.features.texts import Texts
from affront.metrics.calibration import apply_scaling, margins_per_class
from affront.models.base import ENTRY_KEYS, Member, Settings, Training
from affront.models.classical.linear import fit_temperature
from affront.models.outside.plugins import Plugin


class EstimatorSettings(Settings):
    """Any further key is one of the estimator's parameters, as `set_params` names them."""

    model_config = ConfigDict(extra="allow", ser_json_inf_nan="constants")

    normaliser: Preset = "none"


class Estimator(Member[EstimatorSettings]):
    """Each plugin has a subclass. The estimator's labels are the positions of the classes."""

    plugin: ClassVar[Plugin]

    settings_type = EstimatorSettings
    reads_lexicon = False

    def __init_subclass__(cls) -> None:
        # Margins become probabilities on the development rows.
        cls.needs_dev = _gives_only_margins(cls.plugin.target)

    @classmethod
    def setting_names(cls) -> list[str]:
        parameters = [name for name in cls.plugin.target.get_params() if name not in ENTRY_KEYS]
        return [*super().setting_names(), *parameters]

    def prepare(self, texts: Texts) -> None:
        self.normaliser(texts)

    def fit(self, training: Training) -> None:
        (task,) = self.tasks
        self.estimator_ = self._unfitted(training.seed)
        sample, weights = training.weighted_rows(task), {}
        if (sample.weights != 1).any() and (name := _weight_parameter(self.estimator_)):
            weights = {name: sample.weights}
        else:
            sample = sample.as_copies(training.seed)
        # Under metadata routing, a pipeline refuses weights that are addressed to a step.
        with config_context(enable_metadata_routing=False):
            self.estimator_.fit(
                self.normaliser(training.texts.take(sample.rows)), sample.labels, **weights
            )
        self.scaling_ = None
        if _gives_only_margins(self.estimator_):
            self.scaling_ = fit_temperature(training, task, self._margins)

    def predict_proba(self, texts: Texts) -> dict[str, np.ndarray]:
        (task,) = self.tasks
        if self.scaling_ is not None:
            found = apply_scaling(self._margins(texts), self.scaling_)
        elif hasattr(self.estimator_, "predict_proba"):
            found = self._in_order(self.estimator_.predict_proba(self.normaliser(texts)))
        else:
            labels = self._positions(self.estimator_.predict(self.normaliser(texts)))
            found = np.eye(len(task.classes))[labels]
        return {task.name: found}

    def _unfitted(self, seed: int) -> Any:
        # TOML has only lists, and scikit-learn wants a tuple for such as `ngram_range`.
        known = self.plugin.target.get_params()
        changes = {
            name: tuple(value)
            if isinstance(known[name], tuple) and isinstance(value, list)
            else value
            for name, value in (self.settings.model_extra or {}).items()
        }
        unseeded = {
            name: seed
            for name, value in known.items()
            if name.rpartition("__")[2] == "random_state" and value is None
        }
        return clone(self.plugin.target).set_params(**unseeded).set_params(**changes)

    def _margins(self, texts: Texts) -> np.ndarray:
        margins = np.asarray(self.estimator_.decision_function(self.normaliser(texts)))
        return self._in_order(margins_per_class(margins.reshape(len(texts), -1)))

    def _in_order(self, columns: Any) -> np.ndarray:
        """Move the columns from the order of the estimator's `classes_` to that of the task."""
        columns, n_classes = np.asarray(columns), len(self.tasks[0].classes)
        positions = self._positions(getattr(self.estimator_, "classes_", range(n_classes)))
        if sorted(positions) != list(range(n_classes)) or columns.shape[1:] != (n_classes,):
            raise ValueError(f"it must give one column for each of the {n_classes} classes")
        return columns[:, np.argsort(positions)]

    def _positions(self, labels: Any) -> list[int]:
        """An estimator that learns nothing may answer with the classes' names."""
        classes = self.tasks[0].classes
        known: dict[Any, int] = {name: place for place, name in enumerate(classes)}
        known |= {place: place for place in range(len(classes))}
        if strange := [label for label in labels if label not in known]:
            raise ValueError(f"it answered {strange[0]}, which is none of the classes {classes}")
        return [known[label] for label in labels]


def _gives_only_margins(estimator: Any) -> bool:
    return hasattr(estimator, "decision_function") and not hasattr(estimator, "predict_proba")


def _weight_parameter(estimator: Any) -> str | None:
    """The argument of `fit` by which weights reach the classifier, if they surely do."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        # A sampler among the steps would change the rows, and not their weights.
        if any(hasattr(step, "fit_resample") for _, step in estimator.steps):
            return None
        return (inner := _weight_parameter(last)) and f"{name}__{inner}"
    # A vote or a calibration takes weights, yet cannot hand them on to a pipeline within it.
    parts = [part for part in estimator.get_params().values() if hasattr(part, "predict")]
    takes_them = all(has_fit_parameter(part, "sample_weight") for part in (estimator, *parts))
    return "sample_weight" if takes_them else None
