"""A linear SVM that gives probabilities, for the members built on one."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from affront.data.dataset import ABSENT, Task
from affront.features.texts import Texts
from affront.metrics.calibration import apply_scaling, fit_scaling, margins_per_class
from affront.models.base import Training

Matrix: TypeAlias = np.ndarray | sparse.csr_matrix
Penalty = Literal["l1", "l2"]

# The temperature is not worth estimating from fewer rows; this one is typical of an SVM.
_MIN_DEV_ROWS = 10
_USUAL_SCALE = 3.0


@dataclass(frozen=True, eq=False)
class LinearSVM:
    coefficients: np.ndarray
    intercepts: np.ndarray
    scaling: np.ndarray

    def predict_proba(self, matrix: Matrix) -> np.ndarray:
        return apply_scaling(_margins(matrix, self.coefficients, self.intercepts), self.scaling)


def side_by_side(blocks: list[Matrix]) -> Matrix:
    if any(map(sparse.issparse, blocks)):
        return sparse.hstack([*map(sparse.csr_matrix, blocks)], "csr", np.float32)
    return np.hstack(blocks)


def fit_linear_svm(
    training: Training, task: Task, to_matrix: Callable[[Texts], Matrix], C: float, penalty: Penalty
) -> LinearSVM:
    """Fit on the sample, then calibrate on the development rows, of which none is a copy.

    Calibration sets only a temperature, so the labels stay those that the regime taught.
    """
    # A row's weight does exactly what its copies would.
    sample = training.weighted_rows(task)
    svm = LinearSVC(penalty=penalty, C=C, tol=1e-3, random_state=training.seed)
    with warnings.catch_warnings():
        # On raw counts liblinear runs out of iterations long after its predictions have settled.
        warnings.simplefilter("ignore", ConvergenceWarning)
        svm.fit(to_matrix(training.texts.take(sample.rows)), sample.labels, sample.weights)
    coefficients, intercepts = svm.coef_.T.astype(np.float32), svm.intercept_

    scaling = fit_temperature(
        training, task, lambda texts: _margins(to_matrix(texts), coefficients, intercepts)
    )
    return LinearSVM(coefficients, intercepts, scaling)


def fit_temperature(
    training: Training, task: Task, margins_of: Callable[[Texts], np.ndarray]
) -> np.ndarray:
    """The scaling that turns a fitted model's margins into probabilities."""
    n_classes, sample = len(task.classes), training.samples[task.name].merged()
    rows = np.flatnonzero(training.dev_labels[task.name] != ABSENT)
    scaling = np.r_[_USUAL_SCALE, np.zeros(n_classes)]
    if len(rows) >= _MIN_DEV_ROWS:
        labels = training.dev_labels[task.name][rows]
        margins = margins_of(training.dev_texts.take(rows))
        as_in_training = sample.class_weights(n_classes)[labels] / np.bincount(labels)[labels]
        scaling = fit_scaling(margins, labels, as_in_training, shift=False)
    return scaling


def _margins(matrix: Matrix, coefficients: np.ndarray, intercepts: np.ndarray) -> np.ndarray:
    return margins_per_class(matrix @ coefficients.astype(np.float64) + intercepts)
