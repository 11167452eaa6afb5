"""Combiners: `fit` and `predict_proba` on a rows × members × classes array.

All end in a calibration on rows that no regime has touched, which undoes the class shares that
resampling taught the members. Where the rows have the `raters`' shares, it aims at those.
"""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Literal, Protocol

import numpy as np

from affront._base.errors import look_up
from affront._base.state import State
from affront.data.folds import assign_folds
from affront.ensemble.selection import GreedyVoting
from affront.metrics.calibration import apply_scaling, fit_scaling, margins_per_class, safe_log
from affront.metrics.scores import macro_f1

CombinerName = Literal["vote", "mSVM-L1", "mSVM-L2", "greedy"]

_C_CHOICES = (0.01, 0.1, 1.0)
_INNER_FOLDS = 3
# The typical size of a class from which an mSVM does as well as the vote, over members that are
# all good. `benchmarks/small_tasks.py --development` has the rows on which it was chosen.
_ENOUGH_PER_CLASS = 200


class Combiner(Protocol):
    """`margins` are its scores before calibration. `trust` is from 0 to 1, and says how far rows of
    these class sizes can teach it more than the plain vote knows. `has_weight` masks the members
    that have any say, and `keep` forgets those that its mask leaves out."""

    def fit(
        self, probabilities: np.ndarray, labels: np.ndarray, raters: np.ndarray | None = None
    ) -> None: ...
    def margins(self, probabilities: np.ndarray) -> np.ndarray: ...
    def predict_proba(self, probabilities: np.ndarray) -> np.ndarray: ...
    def trust(self, class_sizes: np.ndarray) -> float: ...
    def has_weight(self, n_members: int) -> np.ndarray: ...
    def keep(self, members: np.ndarray) -> None: ...
    def get_state(self) -> State: ...
    def set_state(self, state: State) -> None: ...


def make_combiner(name: CombinerName, C: float | None = None) -> Combiner:
    return look_up("combiner", name, _COMBINERS)(C)


class SoftVoting:
    """NLPR's combiner: the mean of the members' probabilities."""

    def fit(
        self, probabilities: np.ndarray, labels: np.ndarray, raters: np.ndarray | None = None
    ) -> None:
        self.scaling_ = fit_scaling(self.margins(probabilities), labels, raters=raters)

    def margins(self, probabilities: np.ndarray) -> np.ndarray:
        return safe_log(probabilities.mean(1))

    def predict_proba(self, probabilities: np.ndarray) -> np.ndarray:
        return apply_scaling(self.margins(probabilities), self.scaling_)

    def trust(self, class_sizes: np.ndarray) -> float:
        return 1.0

    def has_weight(self, n_members: int) -> np.ndarray:
        return np.ones(n_members, bool)

    def keep(self, members: np.ndarray) -> None:
        assert members.all(), "a mean needs every member"

    def get_state(self) -> State:
        return {"scaling": self.scaling_}

    def set_state(self, state: State) -> None:
        self.scaling_ = state["scaling"]


class MetaSVM:
    """GUIR's combiner: a linear SVM over the members' probabilities.

    Unless `C` is set, it is chosen by cross-validation within the rows given to `fit`.
    """

    def __init__(self, penalty: Literal["l1", "l2"], C: float | None = None) -> None:
        self.penalty = penalty
        self.C = C

    def fit(
        self, probabilities: np.ndarray, labels: np.ndarray, raters: np.ndarray | None = None
    ) -> None:
        self.C_ = self.C or self._choose_C(probabilities, labels)
        self.weights_ = self._solve(probabilities, labels, self.C_)
        self.scaling_ = fit_scaling(self.margins(probabilities), labels, raters=raters)

    def margins(self, probabilities: np.ndarray) -> np.ndarray:
        return _margins(probabilities, self.weights_)

    def predict_proba(self, probabilities: np.ndarray) -> np.ndarray:
        return apply_scaling(self.margins(probabilities), self.scaling_)

    def trust(self, class_sizes: np.ndarray) -> float:
        """It learns weights for every class, so it goes by their sizes' geometric mean."""
        typical = np.exp(np.log(np.maximum(class_sizes, 1)).mean())
        return min(1.0, float(typical) / _ENOUGH_PER_CLASS)

    def has_weight(self, n_members: int) -> np.ndarray:
        return abs(self.weights_[:-1]).reshape(n_members, -1).sum(1) > 0

    def keep(self, members: np.ndarray) -> None:
        self.weights_ = self.weights_[np.append(members.repeat(self.weights_.shape[1]), True)]

    def get_state(self) -> State:
        return {"C": self.C_, "weights": self.weights_, "scaling": self.scaling_}

    def set_state(self, state: State) -> None:
        self.C_, self.weights_, self.scaling_ = state["C"], state["weights"], state["scaling"]

    def _choose_C(self, probabilities: np.ndarray, labels: np.ndarray) -> float:
        folds = assign_folds(labels, np.arange(len(labels)), _INNER_FOLDS, seed=0)

        def held_out_score(C: float) -> float:
            predicted = np.empty_like(labels)
            for fold in np.unique(folds):
                held = folds == fold
                weights = self._solve(probabilities[~held], labels[~held], C)
                predicted[held] = _margins(probabilities[held], weights).argmax(1)
            return macro_f1(labels, predicted, probabilities.shape[2])

        return max(_C_CHOICES, key=held_out_score)

    def _solve(self, probabilities: np.ndarray, labels: np.ndarray, C: float) -> np.ndarray:
        """Coefficients with a column per class, and the intercepts as a last row."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.svm import LinearSVC

        _, n_members, n_classes = probabilities.shape
        weights = np.zeros((n_members * n_classes + 1, n_classes))
        seen = np.unique(labels)
        # A few folds of a small corpus may lack a class. It gets a margin that always loses.
        weights[-1, np.setdiff1d(np.arange(n_classes), seen)] = -2
        if len(seen) > 1:
            svm = LinearSVC(
                penalty=self.penalty,
                C=C,
                class_weight="balanced",
                dual=False,
                tol=1e-3,
                random_state=0,
            )
            with warnings.catch_warnings():
                # Members' outputs are nearly collinear, so L1 creeps on long after margins settle.
                warnings.simplefilter("ignore", ConvergenceWarning)
                svm.fit(_flat(probabilities), labels)
            weights[:, seen] = margins_per_class(np.vstack([svm.coef_.T, svm.intercept_]))
        return weights


def _flat(probabilities: np.ndarray) -> np.ndarray:
    """The votes side by side, centred on equal odds, since the intercept is penalised."""
    return probabilities.reshape(len(probabilities), -1) - 1 / probabilities.shape[2]


def _margins(probabilities: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return _flat(probabilities) @ weights[:-1] + weights[-1]


_COMBINERS: dict[str, Callable[[float | None], Combiner]] = {
    "vote": lambda _: SoftVoting(),
    "mSVM-L1": partial(MetaSVM, "l1"),
    "mSVM-L2": partial(MetaSVM, "l2"),
    "greedy": lambda _: GreedyVoting(),
}
