"""A combiner with its decision offsets, and the cross-fitting that scores them honestly."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from affront._base.state import State
from affront.ensemble.combiners import CombinerName, make_combiner
from affront.ensemble.decisions import allowed_log, decide, fit_offsets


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


@dataclass(frozen=True, eq=False)
class Alone:
    """Each member as an ensemble of one, in arrays of rows × members × classes.

    `scores` are the log probabilities plus the offsets, whose highest is the member's answer.
    """

    probabilities: np.ndarray
    scores: np.ndarray


class Decider:
    """Takes a rows × members × classes array to decisions.

    `shrink` and `serves` are as in `fit_offsets`. Wherever a method takes `allowed`, that is a mask
    of rows × classes, outside of which no class is chosen.
    """

    held_out_: HeldOut | None = None
    serves: int | None = None

    def __init__(
        self,
        combiner: CombinerName,
        C: float | None = None,
        shrink: bool = True,
        serves: int | None = None,
    ) -> None:
        self.combiner = combiner
        self.C = C
        self.shrink = shrink
        self.serves = serves

    def twin(self, combiner: CombinerName | None = None) -> "Decider":
        """An unfitted decider with the same rule, and with `combiner` if that is given."""
        return Decider(combiner or self.combiner, self.C, self.shrink, self.serves)

    def fit(
        self, probabilities: np.ndarray, labels: np.ndarray, allowed: np.ndarray | None = None
    ) -> "Decider":
        self.combiner_ = make_combiner(self.combiner, self.C)
        self.combiner_.fit(probabilities, labels)
        combined = self.combiner_.predict_proba(probabilities)
        self.offsets_ = fit_offsets(combined, labels, self.shrink, self.serves, allowed)
        return self

    def decide(self, probabilities: np.ndarray, allowed: np.ndarray | None = None) -> Decisions:
        if not len(probabilities):
            return Decisions(probabilities[:, 0], np.empty(0, np.intp))
        combined = self.combiner_.predict_proba(probabilities)
        return Decisions(combined, decide(combined, self.offsets_, allowed))

    def cross_fit(
        self,
        probabilities: np.ndarray,
        labels: np.ndarray,
        folds: np.ndarray,
        allowed: np.ndarray | None = None,
    ) -> Decisions:
        """Decide each fold with a twin of this decider that learned from the other folds."""
        combined, scores = self._cross_fitted(probabilities, labels, folds, allowed)
        return Decisions(combined, scores.argmax(1))

    def each_alone(
        self,
        votes: Sequence[np.ndarray],
        labels: np.ndarray,
        folds: np.ndarray,
        allowed: Sequence[Sequence[np.ndarray | None]] = (),
    ) -> list[Alone]:
        """Treat each member as an ensemble of one, under this rule.

        The first of `votes` is cross-fitted on `labels`, and the others are tests. `allowed` has,
        for each member, a mask for each of them.
        """
        found = [Alone(np.empty(each.shape), np.empty(each.shape)) for each in votes]
        for member in range(votes[0].shape[1]):
            own, *tests = (each[:, [member]] for each in votes)
            mask, *masks = allowed[member] if allowed else [None] * len(votes)
            answers = [self._cross_fitted(own, labels, folds, mask)]
            if tests:
                answers += map(self.twin().fit(own, labels, mask)._scored, tests, masks)
            for alone, answer in zip(found, answers, strict=True):
                alone.probabilities[:, member], alone.scores[:, member] = answer
        return found

    def _scored(
        self, votes: np.ndarray, allowed: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        combined = self.decide(votes).probabilities
        return combined, allowed_log(combined, allowed) + self.offsets_

    def _cross_fitted(
        self, votes: np.ndarray, labels: np.ndarray, folds: np.ndarray, allowed: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        combined, scores = np.empty((2, len(labels), votes.shape[2]))
        allowed = np.ones(scores.shape, bool) if allowed is None else allowed
        for fold in np.unique(folds):
            held = folds == fold
            twin = self.twin().fit(votes[~held], labels[~held], allowed[~held])
            combined[held], scores[held] = twin._scored(votes[held], allowed[held])
        return combined, scores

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
