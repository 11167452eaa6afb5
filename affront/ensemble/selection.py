"""Weighted voting, with weights from greedy ensemble selection (Caruana et al., 2004)."""

import numpy as np

from affront._base.state import State
from affront.metrics.calibration import apply_scaling, fit_scaling, safe_log

_ROUNDS = 50
# It learns only one weight for each member, which all rows teach, whatever their class.
_ENOUGH_ROWS = 200


class GreedyVoting:
    """Each member first gets a temperature, and a shift per class that undoes its regime."""

    def fit(
        self, probabilities: np.ndarray, labels: np.ndarray, raters: np.ndarray | None = None
    ) -> None:
        by_member = safe_log(probabilities).transpose(1, 0, 2)
        scalings = [fit_scaling(own, labels, raters=raters) for own in by_member]
        self.member_scalings_ = np.array(scalings)
        calibrated = self._calibrated(probabilities)
        self.weights_ = greedy_weights(calibrated[np.arange(len(labels)), :, labels])
        # A mean of calibrated members is less sure than it should be.
        self.scaling_ = fit_scaling(self.margins(probabilities), labels, raters=raters)

    def margins(self, probabilities: np.ndarray) -> np.ndarray:
        return safe_log(self.weights_ @ self._calibrated(probabilities))

    def predict_proba(self, probabilities: np.ndarray) -> np.ndarray:
        return apply_scaling(self.margins(probabilities), self.scaling_)

    def trust(self, class_sizes: np.ndarray) -> float:
        return min(1.0, float(class_sizes.sum()) / _ENOUGH_ROWS)

    def has_weight(self, n_members: int) -> np.ndarray:
        return self.weights_ > 0

    def keep(self, members: np.ndarray) -> None:
        self.weights_, self.member_scalings_ = (
            self.weights_[members],
            self.member_scalings_[members],
        )

    def get_state(self) -> State:
        return {
            "member_scalings": self.member_scalings_,
            "weights": self.weights_,
            "scaling": self.scaling_,
        }

    def set_state(self, state: State) -> None:
        self.member_scalings_ = state["member_scalings"]
        self.weights_, self.scaling_ = state["weights"], state["scaling"]

    def _calibrated(self, probabilities: np.ndarray) -> np.ndarray:
        by_member = safe_log(probabilities).transpose(1, 0, 2)
        return np.stack([*map(apply_scaling, by_member, self.member_scalings_)], axis=1)


def greedy_weights(of_gold: np.ndarray) -> np.ndarray:
    """Add the member that helps most, again and again, and keep the best ensemble on the way.

    `of_gold` is rows × members: the probability given to the gold class. The measure is log loss,
    since macro-F1 on a hundred rows of a rare class would mostly select luck.
    """
    picks = np.zeros(of_gold.shape[1])
    total = np.zeros((len(of_gold), 1))
    best, lowest = picks, np.inf
    for size in range(1, _ROUNDS + 1):
        losses = -safe_log((total + of_gold) / size).mean(0)
        member = losses.argmin()
        picks[member] += 1
        total += of_gold[:, [member]]
        if losses[member] < lowest:
            best, lowest = picks / size, losses[member]
    return best
