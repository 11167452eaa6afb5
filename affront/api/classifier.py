"""Any recipe or single member as a scikit-learn classifier over lists of strings."""

import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from affront._base.errors import AffrontError
from affront._base.flags import names_arguments
from affront.corpora.posts import as_texts
from affront.data.dataset import Corpus, Dataset, Task
from affront.data.tasks import KNOWN_TASKS
from affront.ensemble.decider import Decisions
from affront.recipes.overrides import override
from affront.recipes.recipe import load_recipe
from affront.training.experiment import run_recipe
from affront.training.store import Store

_GAPS = ("", "nan", "NaN", "<NA>", "NaT")


class AffrontClassifier(ClassifierMixin, BaseEstimator):
    """Trains a recipe's members fold by fold on one task, and combines them.

    Parameters
    ----------
    recipe : a bundled recipe's name, a TOML file, or one member in the papers' notation.
    task : which of the recipe's tasks the labels are for. By default, the OLID or HatEval task
        that has these classes, if there is one.
    settings : members' settings, such as `{"C": 0.3}` or `{"RF+F.trees": 500}`.
    regime, combiner, folds, seed : replace the recipe's, unless None.
    store : a folder that keeps fits for later calls. By default none are kept.
    n_jobs : processes for the classical members; -1 is one per core.

    Attributes
    ----------
    classes_ : the labels, in the order of `predict_proba`'s columns.
    scores_ : out-of-fold macro-F1 of each member and the ensemble, as in `scores.json`.
    """

    def __init__(
        self,
        recipe: str | Path = "quick",
        *,
        task: str | None = None,
        settings: Mapping[str, Any] | None = None,
        regime: str | None = None,
        combiner: str | None = None,
        folds: int | None = None,
        seed: int | None = None,
        store: str | Path | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.recipe = recipe
        self.task = task
        self.settings = settings
        self.regime = regime
        self.combiner = combiner
        self.folds = folds
        self.seed = seed
        self.store = store
        self.n_jobs = n_jobs

    @names_arguments(set="settings")
    def fit(self, X: Iterable[str], y: Any) -> Self:
        texts = as_texts(X, "X")
        classes, labels = np.unique(_as_labels(y, len(texts)), return_inverse=True)
        names = tuple(map(str, classes))
        known = (task.name for task in KNOWN_TASKS.values() if task.classes == names)
        task = Task(self.task or next(known, "label"), names)
        ids = [str(row) for row in range(len(texts))]
        corpus = Corpus(Dataset("X", ids, texts, (task,), {task.name: labels}))
        recipe = override(
            load_recipe(self.recipe),
            self.settings,
            tasks=[task.name],
            regime=self.regime,
            combiner=self.combiner,
            folds=self.folds,
            seed=self.seed,
        )
        with tempfile.TemporaryDirectory() as temporary:
            run = run_recipe(recipe, corpus, Store(Path(self.store or temporary)), self.n_jobs)
            self.model_ = run.model.in_memory()
        self.classes_ = classes
        self.scores_ = [result.to_json() for result in run.results]
        return self

    def predict_proba(self, X: Iterable[str]) -> np.ndarray:
        """Calibrated probabilities."""
        return self._decide(X).probabilities

    def predict(self, X: Iterable[str]) -> np.ndarray:
        """The labels that serve macro-F1 best, which favours rare classes over the likeliest."""
        labels = self._decide(X).labels
        return self.classes_[labels]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _decide(self, X: Iterable[str]) -> Decisions:
        check_is_fitted(self)
        (decisions,) = self.model_.decide(as_texts(X, "X")).values()
        return decisions


def _as_labels(y: Any, rows: int) -> np.ndarray:
    cells = np.asarray(y, dtype=object)
    if cells.shape not in [(rows,), (rows, 1)]:
        raise AffrontError(f"y must be a list of {rows} labels, one for each text of X.")
    for row, label in enumerate(cells.ravel()):
        # As text, since NumPy turns a gap among strings into "nan" before we see it.
        if label is None or str(label).strip() in _GAPS:
            raise AffrontError(
                f"y has no label in row {row} ({label!r}). Drop that row from X and y."
            )
    labels = np.asarray(y).ravel()
    try:
        check_classification_targets(labels)
    except (TypeError, ValueError):
        raise AffrontError("y must hold classes: all strings, or all whole numbers.") from None
    return labels
