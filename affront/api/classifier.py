"""Any recipe or single member as a scikit-learn classifier over lists of strings."""

import json
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from affront._base.errors import AffrontError
from affront._base.folders import check_replaceable, output_folder
from affront.api.model import as_model
from affront.corpora.posts import as_texts
from affront.data.dataset import Corpus, Dataset, Task
from affront.inference.saving import load_model, save_model
from affront.labels.known import KNOWN_TASKS
from affront.recipes.overrides import override
from affront.recipes.recipe import load_recipe
from affront.store.entries import Store
from affront.training.auto import deadline_for, run_by

_GAPS = ("", "nan", "NaN", "<NA>", "NaT")
_FILE = "classifier.json"
CLASSIFIER_FORMAT = 1


class AffrontClassifier(ClassifierMixin, BaseEstimator):
    """Trains a recipe's members fold by fold on one task, and combines them.

    Parameters
    ----------
    recipe : str, Path or dict
        A bundled recipe's name, a TOML file, a dict with its keys, or one member's notation.
    task : str, optional
        Which of the recipe's tasks the labels are for. By default, a known corpus's task that
        has these classes, if there is one.
    settings : dict, optional
        The members' settings, such as `{"C": 0.3}` or `{"RF+F.trees": 500}`.
    regime, combiner, folds, seed : optional
        Replace the recipe's.
    store : str or Path, optional
        A folder that keeps fits for later calls. By default none are kept.
    n_jobs : int, optional
        Processes for the classical members; -1 is one per core.

    Attributes
    ----------
    classes_ : array
        The labels, in the order of `predict_proba`'s columns.
    scores_ : list of dict
        The out-of-fold scores of each member and the ensemble, in the form of `Run.scores`.

    Examples
    --------
    >>> import affront
    >>> texts = [f"{n} {word}" for n in range(20) for word in ("thanks", "clowns")]
    >>> model = affront.AffrontClassifier("SVM").fit(texts, [0, 1] * 20)
    >>> model.predict(["what clowns", "many thanks"]).tolist()
    [1, 0]
    >>> affront.AffrontClassifier.load(model.save("mine")).predict(["what clowns"]).tolist()
    [1]
    """

    def __init__(
        self,
        recipe: str | Path | Mapping[str, Any] = "quick",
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

    def fit(self, X: Iterable[str], y: Any, groups: Any = None) -> Self:
        """Train on texts.

        Parameters
        ----------
        X : list of str, or one column of them
            The texts.
        y : list
            A label for each: all strings, or all whole numbers.
        groups : list, optional
            For each, its author or thread. Rows of one group share a fold, as duplicates do.

        Returns
        -------
        The classifier itself.
        """
        texts = as_texts(X, "X")
        classes, labels = np.unique(_as_labels(y, len(texts)), return_inverse=True)
        names = tuple(map(str, classes))
        known = (task.name for task in KNOWN_TASKS.values() if task.classes == names)
        task = Task(self.task or next(known, "label"), names)
        ids = [str(row) for row in range(len(texts))]
        together = None if groups is None else _as_groups(groups, len(texts))
        corpus = Corpus(Dataset("X", ids, texts, (task,), {task.name: labels}, together=together))
        deadline = deadline_for(self.recipe)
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
            run = run_by(deadline, recipe, corpus, Store(self.store or temporary), self.n_jobs)
            self.model_ = run.model.in_memory()
        self.classes_ = classes
        self.scores_ = run.scores
        return self

    def predict_proba(self, X: Iterable[str]) -> np.ndarray:
        """Calibrated probabilities.

        Parameters
        ----------
        X : list of str, or one column of them

        Returns
        -------
        array
            A row for each text, and a column for each of `classes_`.
        """
        return np.column_stack(self._answers(X)[1:])

    def predict(self, X: Iterable[str]) -> np.ndarray:
        """The labels that serve macro-F1 best, which favours rare classes over the likeliest.

        Parameters
        ----------
        X : list of str, or one column of them

        Returns
        -------
        array
            One of `classes_` for each text.
        """
        labels, classes = self._answers(X)[0], self.model_.tasks[0].classes
        return self.classes_[[*map(classes.index, labels)]]

    def save(self, folder: str | Path) -> Path:
        """Write it without pickle, so that it opens in every later release.

        Parameters
        ----------
        folder : str or Path
            It is replaced whole, and only if it holds nothing but an earlier save.

        Returns
        -------
        Path
            The folder. `affront.load` and `affront predict --model` read it too.
        """
        check_is_fitted(self)
        folder = Path(folder).expanduser()
        check_replaceable(folder, "classifier")
        kept = {
            "format": CLASSIFIER_FORMAT,
            "parameters": self.get_params(deep=False),
            "classes": self.classes_.tolist(),
            "dtype": self.classes_.dtype.str,
            "scores": self.scores_,
        }
        with output_folder(folder, "classifier") as draft:
            save_model(self.model_, draft / "model")
            (draft / _FILE).write_text(json.dumps(kept, indent=2, default=_plain), encoding="utf-8")
        return folder

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Open a saved classifier. None of its code is run.

        Parameters
        ----------
        folder : str or Path
            What `save` wrote.

        Returns
        -------
        AffrontClassifier
            Fitted, and with its parameters, apart from `store`.
        """
        folder = Path(folder).expanduser()
        if not (folder / _FILE).is_file():
            raise AffrontError(f"{folder} holds no classifier. For a run, use affront.load.")
        trained = load_model(folder).in_memory()
        with suppress(ValueError, LookupError, TypeError, OverflowError):
            kept = json.loads((folder / _FILE).read_bytes())
            is_newer = kept["format"] > CLASSIFIER_FORMAT
            classes = np.array(kept["classes"], kept["dtype"])
            if not is_newer and tuple(map(str, classes)) == trained.tasks[0].classes:
                # A stranger's file must not say where a later `fit` writes.
                loaded = cls(**kept["parameters"] | {"store": None})
                loaded.model_, loaded.classes_, loaded.scores_ = trained, classes, kept["scores"]
                return loaded
        raise AffrontError(f"{folder / _FILE} is damaged, or a newer affront wrote it.")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _answers(self, X: Iterable[str]) -> list[list[Any]]:
        """The labels, and then each class's probabilities."""
        check_is_fitted(self)
        (task,), parts = self.model_.tasks, list(as_model(self).stream(as_texts(X, "X")))
        names = [task.name, *(f"{task.name}_{name}" for name in task.classes)]
        return [[cell for part in parts for cell in part[name]] for name in names]


def _plain(parameter: Any) -> Any:
    return parameter.tolist() if isinstance(parameter, np.generic | np.ndarray) else str(parameter)


def _one_for_each(values: Any, rows: int, name: str, item: str) -> np.ndarray:
    cells = np.asarray(values, dtype=object)
    if cells.shape not in [(rows,), (rows, 1)]:
        raise AffrontError(f"{name} must be a list of {rows} {item}s, one for each text of X.")
    for row, value in enumerate(cells.ravel()):
        # As text, since NumPy turns a gap among strings into "nan" before we see it.
        if value is None or str(value).strip() in _GAPS:
            raise AffrontError(
                f"{name} has no {item} in row {row} ({value!r}). Drop that row from X and {name}."
            )
    return cells.ravel()


def _as_groups(groups: Any, rows: int) -> np.ndarray:
    numbers: dict[Any, int] = {}
    cells = _one_for_each(groups, rows, "groups", "group")
    return np.array([numbers.setdefault(group, len(numbers)) for group in cells])


def _as_labels(y: Any, rows: int) -> np.ndarray:
    _one_for_each(y, rows, "y", "label")
    labels = np.asarray(y).ravel()
    try:
        check_classification_targets(labels)
    except (TypeError, ValueError):
        raise AffrontError("y must hold classes: all strings, or all whole numbers.") from None
    return labels
