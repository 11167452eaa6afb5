"""Turn scores into probabilities by minimising log loss."""

import numpy as np

# A positive scale keeps the order of the scores.
_SCALE_RANGE = (1e-2, 1e2)


def fit_scaling(
    scores: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray | None = None,
    *,
    shift: bool = True,
    raters: np.ndarray | None = None,
) -> np.ndarray:
    """An inverse temperature, followed by a shift per class. Without `shift`, the shifts are 0.

    A row that has the `raters`' shares is fitted to those, and not to its label.
    """
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    n_classes = scores.shape[1]
    weights = np.ones(len(labels)) if weights is None else weights
    # Platt's soft targets: a handful of separable rows must not buy certainty.
    doubt = 1 / (np.bincount(labels, minlength=n_classes)[labels, None] + 2)
    targets = np.where(np.eye(n_classes, dtype=bool)[labels], 1 - doubt, doubt / (n_classes - 1))
    if raters is not None:
        targets = np.where(np.isnan(raters), targets, raters)
    shares = (weights / weights.sum())[:, None]

    def loss_and_gradient(scaling: np.ndarray) -> tuple[float, np.ndarray]:
        log_probabilities = log_softmax(scaling[0] * scores + scaling[1:], axis=1)
        error = shares * (np.exp(log_probabilities) - targets)
        loss = -(shares * targets * log_probabilities).sum()
        return loss, np.r_[(error * scores).sum(), error.sum(0)]

    bounds = [_SCALE_RANGE, *[(None, None) if shift else (0, 0)] * n_classes]
    start = np.r_[1.0, np.zeros(n_classes)]
    return minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds).x


def apply_scaling(scores: np.ndarray, scaling: np.ndarray) -> np.ndarray:
    return softmax(scaling[0] * scores + scaling[1:])


def softmax(scores: np.ndarray) -> np.ndarray:
    """The softmax of each row. Importing SciPy's takes longer than a prediction does."""
    odds = np.exp(scores - scores.max(1, keepdims=True))
    return odds / odds.sum(1, keepdims=True)


def safe_log(probabilities: np.ndarray) -> np.ndarray:
    """Logarithms, finite even for a forest's unanimous vote."""
    return np.log(np.maximum(probabilities, 1e-6, dtype=np.float64))


def margins_per_class(margins: np.ndarray) -> np.ndarray:
    """A column per class, from a linear model that keeps one column for two classes."""
    return np.hstack([-margins, margins]) / 2 if margins.shape[1] == 1 else margins
