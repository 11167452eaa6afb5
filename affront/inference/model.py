"""A trained ensemble: its members' fold models, and a decider for each task."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, compress
from operator import methodcaller
from pathlib import Path
from typing import Any

import numpy as np

from affront._base.errors import AffrontError, option
from affront._base.progress import log, progress
from affront._base.state import State, load_state, state_bytes
from affront.data.dataset import Task
from affront.data.hierarchy import allowed_classes, applicable, with_coarser
from affront.ensemble.decider import Decider, Decisions
from affront.features.frozen import Need, compute
from affront.features.texts import Texts, without_contexts
from affront.lexicons.lexicon import Lexicon
from affront.models.base import Member
from affront.models.blueprint import Blueprint
from affront.models.capabilities import GivesPredictions, ReadsFrozen

# Probabilities by task, and then by member.
Votes = dict[str, dict[str, np.ndarray]]
# The probabilities of `File` members, by member and then by task.
GivenVotes = Mapping[str, Mapping[str, np.ndarray]]

# Fold models stay loaded up to this size. Each is taken to need twice the bytes of its state.
KEPT_BYTES = 2 * 10**9
# A large encoder's states take about 500 bytes for each character.
_CHARACTERS_AT_ONCE = 2**21
_CHARACTERS_OF_SPECIAL_TOKENS = 10


@dataclass(frozen=True, eq=False)
class TrainedMember:
    """A state per fold. One that is a folder is read when it is needed.

    `frozen` has the digests of the embeddings that it was trained with and still needs.
    """

    name: str
    blueprint: Blueprint
    states: Sequence[State | Path]
    frozen: Mapping[str, str]

    @property
    def reads_a_file(self) -> bool:
        return issubclass(self.blueprint.member_type, GivesPredictions)

    @property
    def has_trunk(self) -> bool:
        return "trunk" in self.frozen

    def predict_proba(
        self, texts: Texts, folds: Iterable[Member[Any]] | None = None
    ) -> dict[str, np.ndarray]:
        if not len(texts):
            return {task.name: np.empty((0, len(task.classes))) for task in self.blueprint.tasks}
        texts = texts if self.blueprint.with_context else without_contexts(texts)
        # Unlike a comprehension, `map` lets each fold model go before it builds the next.
        by_fold = [*map(methodcaller("predict_proba", texts), folds or self.folds())]
        return {task: np.mean([fold[task] for fold in by_fold], axis=0) for task in by_fold[0]}

    def folds(self) -> Iterator[Member[Any]]:
        """The fold models, each built when it is asked for."""
        blueprint = self._checked_blueprint()
        return (blueprint.build(_loaded(state)) for state in self.states)

    def frozen_needs(self, texts: Texts) -> list[Need]:
        """The frozen passes that its folds will read."""
        if not (len(texts) and issubclass(self.blueprint.member_type, ReadsFrozen)):
            return []
        member: Any = self._checked_blueprint().build()
        return member.frozen_needs(
            texts if self.blueprint.with_context else without_contexts(texts)
        )

    def _checked_blueprint(self) -> Blueprint:
        settings = self.blueprint.member_type.as_trained(self.blueprint.settings, self.frozen)
        blueprint = replace(self.blueprint, settings=settings)
        for role, found in blueprint.build().frozen_resources().items():
            if self.frozen.get(role) != found:
                raise AffrontError(
                    f"The {role} weights are not those that {self.name} was trained with. "
                    "Put the original ones back, or train the model again."
                )
        return blueprint


@dataclass(frozen=True, eq=False)
class TrainedModel:
    """`columns` names those that held the `text`, the `id` and the `context` in training.

    `left_out` names the members of its run that had no weight.
    """

    tasks: tuple[Task, ...]
    lexicon: Lexicon
    members: tuple[TrainedMember, ...]
    deciders: Mapping[str, Decider]
    columns: Mapping[str, Any] | None = None
    left_out: tuple[str, ...] = ()

    def __getstate__(self) -> dict[str, Any]:
        # A fold model may hold a session of ONNX Runtime, which cannot be pickled.
        return {key: value for key, value in vars(self).items() if key != "_kept"}

    @cached_property
    def _kept(self) -> dict[TrainedMember, list[Member[Any]]]:
        """The smallest members that fit the limit together, with their folds once built."""
        sizes = {member: 2 * sum(map(state_bytes, member.states)) for member in self.members}
        by_size = sorted(sizes, key=sizes.__getitem__)
        totals = zip(by_size, accumulate(map(sizes.__getitem__, by_size)), strict=True)
        return {member: [] for member, total in totals if total <= KEPT_BYTES}

    @property
    def is_loaded(self) -> bool:
        """Whether predicting has no file of a fold model left to read."""
        kept = vars(self).get("_kept", {})
        return all(kept.get(member) or member.reads_a_file for member in self.members)

    def folds_of(self, member: TrainedMember) -> Iterable[Member[Any]]:
        """Those of a member past the limit are built one at a time, and let go."""
        if member not in self._kept:
            return member.folds()
        self._kept[member] = self._kept[member] or list(member.folds())
        return self._kept[member]

    @property
    def reads_context(self) -> bool:
        return any(member.blueprint.with_context for member in self.members)

    def decide(
        self,
        texts: Iterable[str],
        tasks: Sequence[Task] = (),
        given: GivenVotes | None = None,
        contexts: Iterable[str] | None = None,
    ) -> dict[str, Decisions]:
        """For each task, a label for every text, whether or not the task's parent lets it apply."""
        return self.combine(self.votes(texts, tasks, given, contexts))

    def votes(
        self,
        texts: Iterable[str],
        tasks: Sequence[Task] = (),
        given: GivenVotes | None = None,
        contexts: Iterable[str] | None = None,
    ) -> Votes:
        if contexts is None and self.reads_context:
            raise AffrontError(
                "This model reads a second text beside each, such as the post that it answers. "
                f"Give it a table, and name that column with {option('--context-column')}."
            )
        pool, given = Texts(texts, contexts), given or {}
        tasks = with_coarser(tasks or self.tasks, self.tasks)
        members = self.members_for(tasks)
        for member in members:
            if member.reads_a_file and member.name not in given:
                raise AffrontError(
                    f"This model cannot score new texts without a file of predictions for them, "
                    f"since its member {member.name} reads one. `predict` and `submit` take it as "
                    f"{option('--predictions')}."
                )
        votes: Votes = {task.name: {} for task in tasks}
        with progress("Predicting", len(members)) as advance:
            on_trunks = _in_parts(self, [member for member in members if member.has_trunk], pool)
            for member in members:
                if member.reads_a_file:
                    by_task = given[member.name]
                else:
                    by_task = on_trunks.get(member) or member.predict_proba(
                        pool, self.folds_of(member)
                    )
                for task, probabilities in by_task.items():
                    if task in votes:
                        votes[task][member.name] = probabilities
                advance(1)
        return votes

    def members_for(self, tasks: Sequence[Task]) -> list[TrainedMember]:
        return [member for member in self.members if set(member.blueprint.tasks) & set(tasks)]

    def combine(self, votes: Votes) -> dict[str, Decisions]:
        decisions: dict[str, Decisions] = {}
        for task in (task for task in self.tasks if task.name in votes):
            allowed = allowed_classes(task, self.tasks, labels_of(decisions))
            stacked = np.stack(list(votes[task.name].values()), axis=1)
            decisions[task.name] = self.deciders[task.name].decide(stacked, allowed)
        return decisions

    def in_memory(self) -> "TrainedModel":
        """A copy that no longer needs the store or its folder."""
        members = (replace(m, states=[*map(_loaded, m.states)]) for m in self.members)
        return replace(self, members=tuple(members))

    def without_weightless(self) -> "TrainedModel":
        """A copy without the members that have no weight in any task, and mark no words."""
        voters = {task.name: [m.name for m in self.members_for([task])] for task in self.tasks}
        needed = {m.name for m in self.members if m.blueprint.capabilities.spans}
        for task, names in voters.items():
            needed |= set(compress(names, self.deciders[task].has_weight(len(names)))) or {names[0]}
        left_out = dict.fromkeys(m.name for m in self.members if m.name not in needed)
        if not left_out:
            return self
        log.info("The model does without %s, which got no weight.", ", ".join(left_out))
        deciders = {
            task: self.deciders[task].of_members(np.array([name in needed for name in names]))
            for task, names in voters.items()
        }
        members = tuple(member for member in self.members if member.name in needed)
        return replace(self, members=members, deciders=deciders, left_out=tuple(left_out))


def applicable_labels(
    tasks: Sequence[Task], decisions: Mapping[str, Decisions]
) -> dict[str, np.ndarray]:
    """The decided labels, `ABSENT` where the label of a task's parent rules the task out."""
    return applicable(tasks, labels_of(decisions))


def labels_of(decisions: Mapping[str, Decisions]) -> dict[str, np.ndarray]:
    return {name: each.labels for name, each in decisions.items()}


def run_passes(members: Iterable[TrainedMember], texts: Texts) -> None:
    """Run each trunk once, however many of its layers the members read."""
    compute([need for member in members if member.has_trunk for need in member.frozen_needs(texts)])


def _in_parts(
    model: TrainedModel, members: Sequence[TrainedMember], texts: Texts
) -> dict[TrainedMember, dict[str, np.ndarray]]:
    """Within a part, all folds and members share their trunk's states, which are then let go."""
    if not members:
        return {}
    sizes = np.array([len(text) + _CHARACTERS_OF_SPECIAL_TOKENS for text in texts], int)
    if texts.contexts is not None:
        sizes += np.array([*map(len, texts.contexts)], int)
    starts = np.flatnonzero(np.diff(np.cumsum(sizes) // _CHARACTERS_AT_ONCE)) + 1
    found = []
    for rows in np.split(np.arange(len(texts)), starts):
        part = texts.take(rows)
        pool = Texts(part, part.contexts)
        run_passes(members, pool)
        found.append([member.predict_proba(pool, model.folds_of(member)) for member in members])
    return {
        member: {task: np.vstack([part[task] for part in parts]) for task in parts[0]}
        for member, parts in zip(members, zip(*found, strict=True), strict=True)
    }


def _loaded(state: State | Path) -> State:
    return load_state(state) if isinstance(state, Path) else state
