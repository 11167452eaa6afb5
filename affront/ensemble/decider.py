"""A combiner with its decision offsets, and the cross-fitting that scores them honestly."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from affront._base.state import State
from affront.ensemble.combiners import CombinerName, make_combiner
from affront.ensemble.decisions import decide, fit_offsets
from affront.metrics.calibration import safe_log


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
    """Takes a rows × members × classes array to decisions. `shrink` is as in `fit_offsets`."""

    held_out_: HeldOut | None = None

    def __init__(self, combiner: CombinerName, C: float | None = None, shrink: bool = True) -> None:
        self.combiner = combiner
        self.C = C
        self.shrink = shrink

    def twin(self, combiner: CombinerName | None = None) -> "Decider":
        """One that has learned nothing yet, with the same rule or another combiner."""
        return Decider(combiner or self.combiner, self.C, self.shrink)

    def fit(self, probabilities: np.ndarray, labels: np.ndarray) -> "Decider":
        self.combiner_ = make_combiner(self.combiner, self.C)
        self.combiner_.fit(probabilities, labels)
        self.offsets_ = fit_offsets(
            self.combiner_.predict_proba(probabilities), labels, self.shrink
        )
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
        for held, twin in self._twins_by_fold(probabilities, labels, folds):
            decisions = twin.decide(probabilities[held])
            combined[held], decided[held] = decisions.probabilities, decisions.labels
        return Decisions(combined, decided)

    def each_alone(
        self, votes: np.ndarray, labels: np.ndarray, folds: np.ndarray, tests: Sequence[np.ndarray]
    ) -> list[np.ndarray]:
        """Treat each member as an ensemble of one, under this rule.

        For `votes`, cross-fitted, and then for each of `tests`, it returns an array of their shape:
        the log probabilities plus the offsets, whose highest is the member's answer.
        """

        def scores(twin: Decider, own: np.ndarray) -> np.ndarray:
            return safe_log(twin.decide(own).probabilities) + twin.offsets_

        found = [np.empty(each.shape) for each in (votes, *tests)]
        for member in range(votes.shape[1]):
            own = votes[:, [member]]
            for held, twin in self._twins_by_fold(own, labels, folds):
                found[0][held, member] = scores(twin, own[held])
            if tests:
                twin = self.twin().fit(own, labels)
                for test, answers in zip(tests, found[1:], strict=True):
                    answers[:, member] = scores(twin, test[:, [member]])
        return found

    def _twins_by_fold(
        self, probabilities: np.ndarray, labels: np.ndarray, folds: np.ndarray
    ) -> Iterator[tuple[np.ndarray, "Decider"]]:
        """Each fold's rows as a mask, and a twin that learned from the other rows."""
        for fold in np.unique(folds):
            held = folds == fold
            yield held, self.twin().fit(probabilities[~held], labels[~held])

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
