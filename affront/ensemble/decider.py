"""A combiner with its decision offsets, and the cross-fitting that scores them honestly."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass

import numpy as np

from affront._base.state import State
from affront.ensemble.combiners import CombinerName, SoftVoting, make_combiner
from affront.ensemble.offsets import Fallback, allowed_log, decide, fit_offsets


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
class Scored:
    """One system's answers. The highest of a row's `scores` is its label.

    They are the log `probabilities` plus the offsets. `raw` has the papers' labels, which know no
    calibration, offsets or fallback.
    """

    probabilities: np.ndarray
    scores: np.ndarray
    raw: np.ndarray

    @property
    def labels(self) -> np.ndarray:
        return self.scores.argmax(1)


class Decider:
    """Takes a rows × members × classes array to decisions.

    On few rows, a learned combiner does worse than the plain vote. So the combiner has only the
    share `trust_` of the say, and the vote has the rest.

    `fallback` and `serves` are as in `fit_offsets`. Wherever a method takes `allowed`, that is a
    mask of rows × classes, outside of which no class is chosen. `raters` has their shares.
    """

    held_out_: HeldOut | None = None
    serves: int | None = None
    fallback: Fallback = "shares"
    trust_ = 1.0

    def __init__(
        self,
        combiner: CombinerName,
        C: float | None = None,
        fallback: Fallback = "shares",
        serves: int | None = None,
    ) -> None:
        self.combiner = combiner
        self.C = C
        self.fallback = fallback
        self.serves = serves

    def twin(self, combiner: CombinerName | None = None) -> "Decider":
        """An unfitted decider with the same rule, and with `combiner` if that is given."""
        return Decider(combiner or self.combiner, self.C, self.fallback, self.serves)

    def fit(
        self,
        votes: np.ndarray,
        labels: np.ndarray,
        allowed: np.ndarray | None = None,
        raters: np.ndarray | None = None,
    ) -> "Decider":
        self.combiner_ = make_combiner(self.combiner if len(labels) else "vote", self.C)
        # The earlier rules calibrated on the labels alone, and trusted any number of rows.
        if self.fallback == "shares":
            self.trust_ = self.combiner_.trust(np.bincount(labels, minlength=votes.shape[2]))
            if raters is not None and votes.shape[1] == 1:
                # A lone member may fit the raters already, and only the vote keeps its shape.
                self.trust_ = 1.0 if self.combiner == "vote" else 0.0
        else:
            raters = None
        self.combiner_.fit(votes, labels, raters)
        if self.trust_ < 1:
            self.vote_ = SoftVoting()
            self.vote_.fit(votes, labels, raters)
        combined = self._combined(votes)
        self.offsets_ = fit_offsets(combined, labels, self.fallback, self.serves, allowed)
        return self

    def decide(self, votes: np.ndarray, allowed: np.ndarray | None = None) -> Decisions:
        combined = self._combined(votes)
        return Decisions(combined, decide(combined, self.offsets_, allowed))

    def cross_fit(
        self,
        votes: np.ndarray,
        labels: np.ndarray,
        folds: np.ndarray,
        allowed: np.ndarray | None = None,
        raters: np.ndarray | None = None,
    ) -> Scored:
        """Decide each fold with a twin of this decider that learned from the other folds."""
        shape = (len(labels), votes.shape[2])
        found = Scored(np.empty(shape), np.empty(shape), np.empty(len(labels), np.intp))
        allowed = np.ones(shape, bool) if allowed is None else allowed
        for fold in np.unique(folds):
            held = folds == fold
            shares = None if raters is None else raters[~held]
            twin = self.twin().fit(votes[~held], labels[~held], allowed[~held], shares)
            own = twin.scored(votes[held], allowed[held])
            found.probabilities[held], found.scores[held], found.raw[held] = vars(own).values()
        return found

    def answer(
        self,
        votes: Sequence[np.ndarray],
        labels: np.ndarray,
        folds: np.ndarray,
        allowed: Sequence[np.ndarray | None] = (),
        raters: np.ndarray | None = None,
    ) -> list[Scored]:
        """Cross-fit the first of `votes`. Then learn from all of it, and decide the others."""
        masks = allowed or [None] * len(votes)
        cross_fitted = self.cross_fit(votes[0], labels, folds, masks[0], raters)
        self.fit(votes[0], labels, masks[0], raters)
        self.held_out_ = HeldOut(cross_fitted.probabilities, labels)
        return [cross_fitted, *map(self.scored, votes[1:], masks[1:])]

    def scored(self, votes: np.ndarray, allowed: np.ndarray | None) -> Scored:
        combined = self._combined(votes)
        is_combined = len(votes) and votes.shape[1] > 1
        raw = (self.combiner_.margins(votes) if is_combined else votes[:, 0]).argmax(1)
        return Scored(combined, allowed_log(combined, allowed) + self.offsets_, raw)

    def has_weight(self, n_members: int) -> np.ndarray:
        """A mask of the members that have any say. All have, where the plain vote has a share."""
        return self.combiner_.has_weight(n_members) | (self.trust_ < 1)

    def of_members(self, members: np.ndarray) -> "Decider":
        """The same decisions from these members alone. The others must have no weight."""
        narrowed = deepcopy(self)
        narrowed.combiner_.keep(members)
        return narrowed

    def _combined(self, votes: np.ndarray) -> np.ndarray:
        if not len(votes):
            return votes[:, 0]
        learned = self.combiner_.predict_proba(votes)
        if self.trust_ == 1:
            return learned
        return self.trust_ * learned + (1 - self.trust_) * self.vote_.predict_proba(votes)

    def get_state(self) -> State:
        fallback = {"trust": self.trust_, "vote": self.vote_.get_state()} if self.trust_ < 1 else {}
        return fallback | {
            "combiner": self.combiner_.get_state(),
            "offsets": self.offsets_,
            "held_out": self.held_out_ and vars(self.held_out_),
        }

    def set_state(self, state: State) -> None:
        self.combiner_ = make_combiner(self.combiner, self.C)
        self.combiner_.set_state(state["combiner"])
        if "trust" in state:
            self.trust_, self.vote_ = state["trust"], SoftVoting()
            self.vote_.set_state(state["vote"])
        self.offsets_ = state["offsets"]
        self.held_out_ = HeldOut(**state["held_out"]) if state.get("held_out") else None
