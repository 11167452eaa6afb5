"""A combiner with its decision offsets, and the cross-fitting that scores them honestly."""

from dataclasses import dataclass

import numpy as np

from affront._base.state import State
from affront.ensemble.combiners import CombinerName, make_combiner
from affront.ensemble.decisions import decide, fit_offsets


@dataclass(frozen=True, eq=False)
class Decisions:
    """Rows × classes probabilities, and a class for each row, which need not be the likeliest."""

    probabilities: np.ndarray
    labels: np.ndarray


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Cross-fitted probabilities and their gold labels, from which users choose thresholds."""

    probabilities: np.ndarray
    gold: np.ndarray

    @property
    def shares(self) -> np.ndarray:
        return np.bincount(self.gold, minlength=self.probabilities.shape[1]) / len(self.gold)


class Decider:
    """Takes a rows × members × classes array to decisions."""

    held_out_: HeldOut | None = None

    def __init__(self, combiner: CombinerName, C: float | None = None) -> None:
        self.combiner = combiner
        self.C = C

    def fit(self, probabilities: np.ndarray, labels: np.ndarray) -> "Decider":
        self.combiner_ = make_combiner(self.combiner, self.C)
        self.combiner_.fit(probabilities, labels)
        self.offsets_ = fit_offsets(self.combiner_.predict_proba(probabilities), labels)
        return self

    def decide(self, probabilities: np.ndarray) -> Decisions:
        if not len(probabilities):
            return Decisions(probabilities[:, 0], np.empty(0, np.intp))
        combined = self.combiner_.predict_proba(probabilities)
        return Decisions(combined, decide(combined, self.offsets_))

    def cross_fit(
        self, probabilities: np.ndarray, labels: np.ndarray, folds: np.ndarray
    ) -> Decisions:
        """Decide each fold with a twin of this decider that learned from the other folds."""
        combined = np.empty((len(labels), probabilities.shape[2]))
        decided = np.empty_like(labels)
        for fold in np.unique(folds):
            held = folds == fold
            twin = Decider(self.combiner, self.C).fit(probabilities[~held], labels[~held])
            decisions = twin.decide(probabilities[held])
            combined[held], decided[held] = decisions.probabilities, decisions.labels
        return Decisions(combined, decided)

    def get_state(self) -> State:
        return {
            "combiner": self.combiner_.get_state(),
            "offsets": self.offsets_,
            "held_out": self.held_out_ and vars(self.held_out_),
        }

    def set_state(self, state: State) -> None:
        self.combiner_ = make_combiner(self.combiner, self.C)
        self.combiner_.set_state(state["combiner"])
        self.offsets_ = state["offsets"]
        self.held_out_ = HeldOut(**state["held_out"]) if state.get("held_out") else None
