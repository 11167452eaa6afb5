"""Student: a linear model over hashed n-grams, for all tasks at once. It predicts with NumPy."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from affront._base.progress import progress
from affront._base.state import State
from affront.features.hashed import Cells, Hashed, hash_features
from affront.features.normalised import Preset
from affront.features.texts import Texts
from affront.lexicons.folding import unmasker_for
from affront.metrics.calibration import safe_log, softmax
from affront.models.base import Member, Settings, Training
from affront.models.capabilities import Cost, Load, by_bytes
from affront.models.finetuning.long_texts import of_worst_parts

_MIN_TEXTS = 2
_MIN_WINDOW = 64
_ITERATIONS = 300
_WINDOWS_AT_ONCE = 20_000
# On a smaller input, one process has finished before others would have started.
_CHARACTERS_TO_SHARE = 1_000_000
# More processes would only wait for the main one, which reads and writes the files.
_MOST_PROCESSES = 16


class StudentSettings(Settings):
    # It undoes disguises itself, whatever comes before.
    normaliser: Preset = "none"
    C: PositiveFloat = 3.0
    max_features: PositiveInt = 500_000


class Student(Member[StudentSettings]):
    """`weights_` has a column for each class, except each task's first, which always scores 0."""

    settings_type = StudentSettings
    multi_task = True
    version = 2

    def prepare(self, texts: Texts) -> None:
        self.normaliser(texts)

    def fit(self, training: Training) -> None:
        words = self._words(self.normaliser(training.texts))
        self.window_ = max(_MIN_WINDOW, int(np.percentile([*map(len, words)], 99)))
        hashed = hash_features(words, unmasker_for(self.lexicon).entries)
        self.keys_ = _commonest(hashed, self.settings.max_features)
        features = _operator(hashed, self.keys_, len(words))
        solved = []
        with progress(training.description, len(self.tasks)) as advance:
            for task in self.tasks:
                solved.append(_solve(features, training.weighted_targets(task), self.settings.C))
                advance(1)
        weights = np.hstack(solved)
        self.weights_, self.intercepts_ = weights[:-1].astype(np.float16), weights[-1]

    def expected_cost(self, load: Load) -> Cost:
        return by_bytes(load, 3.0 * len(self.tasks), 1.0, 0.0)

    def predict_proba(self, texts: Texts) -> dict[str, np.ndarray]:
        strings = self.normaliser(texts)
        if sum(map(len, strings)) < _CHARACTERS_TO_SHARE:
            return self._answers(strings)
        from joblib import Parallel, cpu_count, delayed

        # Processes, since most of the time goes to Python code, which threads cannot share.
        parts = _split(strings, min(cpu_count(), _MOST_PROCESSES, len(strings)))
        found = Parallel(len(parts), max_nbytes=None)(map(delayed(self._answers), parts))
        return {name: np.vstack([part[name] for part in found]) for name in found[0]}

    def notes(self) -> dict[str, float]:
        return {"features": len(self.keys_)}

    def get_state(self) -> State:
        return {
            "keys": self.keys_,
            "weights": self.weights_,
            "intercepts": self.intercepts_,
            "window": self.window_,
        }

    def set_state(self, state: State) -> None:
        self.keys_, self.weights_ = state["keys"], state["weights"]
        self.intercepts_, self.window_ = state["intercepts"], state["window"]

    def _answers(self, texts: Sequence[str]) -> dict[str, np.ndarray]:
        by_text = [_windows(words, self.window_) for words in self._words(texts)]
        windows = [window for of_text in by_text for window in of_text]
        counts = np.array([len(of_text) for of_text in by_text], np.intp)
        scores = np.empty((len(windows), self.weights_.shape[1]))
        for start in range(0, len(windows), _WINDOWS_AT_ONCE):
            part = slice(start, start + _WINDOWS_AT_ONCE)
            scores[part] = self._scores(windows[part])
        ends = np.cumsum([len(task.classes) - 1 for task in self.tasks])
        by_task = [_probabilities(of_task) for of_task in np.hsplit(scores, ends[:-1])]
        found = {task.name: shares for task, shares in zip(self.tasks, by_task, strict=True)}
        return of_worst_parts(found, counts, self.tasks)

    def _words(self, texts: Sequence[str]) -> list[list[str]]:
        return list(map(unmasker_for(self.lexicon), texts))

    def _scores(self, texts: Sequence[Sequence[str]]) -> np.ndarray:
        hashed = hash_features(texts, unmasker_for(self.lexicon).entries)
        of_words = hashed.of_words.among(self.keys_).times(self.weights_, hashed.n_words)
        of_pairs = hashed.pairs.among(self.keys_).times(self.weights_, len(texts))
        return hashed.words.times(of_words, len(texts)) + of_pairs + self.intercepts_


def _windows(words: list[str], most: int) -> list[list[str]]:
    return [words] if len(words) <= most else _split(words, -(-len(words) // most))


def _split(items: list[str], parts: int) -> list[list[str]]:
    return [items[len(items) * n // parts : len(items) * (n + 1) // parts] for n in range(parts)]


def _probabilities(scores: np.ndarray) -> np.ndarray:
    return softmax(np.pad(scores, ((0, 0), (1, 0))))


def _commonest(hashed: Hashed, most: int) -> np.ndarray:
    texts_per_word = np.bincount(hashed.words.columns, minlength=hashed.n_words)
    keys, inverse = np.unique(
        np.r_[hashed.of_words.columns, hashed.pairs.columns], return_inverse=True
    )
    texts = np.bincount(
        inverse, np.r_[texts_per_word[hashed.of_words.rows], np.ones(len(hashed.pairs.rows))]
    )
    kept = np.argsort(-texts, kind="stable")[:most]
    return np.sort(keys[kept[texts[kept] >= _MIN_TEXTS]])


def _operator(hashed: Hashed, keys: np.ndarray, n_texts: int) -> Any:
    """Texts × features. Multiplied out, it would take twenty times the memory and time."""
    from scipy.sparse import csr_array
    from scipy.sparse.linalg import aslinearoperator

    def matrix(cells: Cells, *shape: int) -> Any:
        return aslinearoperator(csr_array((cells.values, (cells.rows, cells.columns)), shape))

    words = matrix(hashed.words, n_texts, hashed.n_words)
    of_words = matrix(hashed.of_words.among(keys), hashed.n_words, len(keys))
    return words @ of_words + matrix(hashed.pairs.among(keys), n_texts, len(keys))


def _solve(features: Any, targets: np.ndarray, C: float) -> np.ndarray:
    """Logistic regression on soft targets. The intercepts are the last row."""
    from scipy.optimize import minimize

    shape, row_weights = (features.shape[1] + 1, targets.shape[1] - 1), targets.sum(1)[:, None]

    def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights, intercepts = flat.reshape(shape)[:-1], flat.reshape(shape)[-1]
        probabilities = _probabilities(features @ weights + intercepts)
        error = (row_weights * probabilities - targets)[:, 1:]
        # The penalty is on the distance from the mean of all classes, so none is favoured.
        centred = weights - weights.sum(1, keepdims=True) / targets.shape[1]
        loss = (weights * centred).sum() / (2 * C) - (targets * safe_log(probabilities)).sum()
        return loss, np.vstack([features.T @ error + centred / C, error.sum(0)]).ravel()

    options = {"maxiter": _ITERATIONS, "ftol": 1e-6}
    start = np.zeros(shape).ravel()
    found = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options)
    return found.x.reshape(shape)
