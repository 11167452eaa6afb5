"""A run's first fold as a teacher: its probabilities for any texts, kept in the store."""

from collections.abc import Mapping, Sequence, Set
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

import numpy as np

from affront._base.errors import AffrontError, option, require_extra, unknown
from affront._base.files import digest, path_digest
from affront._base.progress import progress
from affront._base.state import STATE_FILES
from affront.encoders.devices import best_device, has_bf16
from affront.ensemble.decider import Decider
from affront.features.texts import Texts
from affront.inference.model import TrainedMember, TrainedModel, run_passes
from affront.store.entries import Store
from affront.training.keys import member_inputs
from affront.training.saved_predictions import RecordedRun

_MEAN_PART = 4096


class Teacher:
    """Labels texts with the first fold's models, so that its held-out rows can judge a student.

    The model's own deciders have seen those rows, so the members are combined by `deciders`, or
    without them by their mean.
    """

    def __init__(
        self, model: TrainedModel, member: str | None, deciders: Mapping[str, Decider] | None = None
    ) -> None:
        names = list(dict.fromkeys(each.name for each in model.members))
        if member in model.left_out:
            raise AffrontError(
                f"{member} got no weight, so the run's model does without it. Run that member "
                "alone, which takes its fits from the store, and distill that run."
            )
        if member is not None and member not in names:
            raise unknown("member", member, names)
        self._members = [
            replace(each, states=each.states[:1])
            for each in model.members
            if member in (None, each.name)
        ]
        if files := [each.name for each in self._members if each.reads_a_file]:
            raise AffrontError(
                f"{files[0]} reads its predictions from a file, so it cannot label new texts. "
                f"Name another member to learn from, with {option('--member')}."
            )
        if pairs := [each.name for each in self._members if each.blueprint.with_context]:
            raise AffrontError(
                f"{pairs[0]} reads a context beside each text, which a student cannot. "
                f"Name a member that ignores it, with {option('--member')}."
            )
        self._deciders = deciders or {}
        covered = {task for each in self._members for task in each.blueprint.tasks}
        if left := [task.name for task in model.tasks if task not in covered]:
            raise AffrontError(
                f"{member} does not answer the task {left[0]!r}. "
                f"Name a member that answers all, or leave out {option('--member')}."
            )
        self.tasks = model.tasks

    def label(self, sources: Sequence[Sequence[str]], store: Store) -> dict[str, np.ndarray]:
        """Each task's probabilities for the texts of all sources, one after another."""
        parts = [part for texts in sources for part in _parts(texts)]
        keys = {member: _key(member) for member in self._members}
        with progress("The teacher's labels", sum(map(len, parts))) as advance:
            by_part = []
            for part in parts:
                by_part.append(_stored(keys, part, store))
                advance(len(part))
        votes: dict[str, list[np.ndarray]] = {task.name: [] for task in self.tasks}
        for member in self._members:
            for task in member.blueprint.tasks:
                votes[task.name].append(np.vstack([part[member][task.name] for part in by_part]))
        return {
            name: self._combined(name, np.stack(of_members, axis=1))
            for name, of_members in votes.items()
        }

    def _combined(self, task: str, votes: np.ndarray) -> np.ndarray:
        decider = self._deciders.get(task)
        return decider.decide(votes).probabilities if decider else votes.mean(1)


def deciders_from(
    recorded: RecordedRun, texts: Set[str], left_out: Sequence[str] = ()
) -> dict[str, Decider]:
    """The run's deciders, fitted on these texts alone, for the tasks whose classes all occur."""
    deciders = {}
    for oof in (each for each in recorded.predictions if each.split == "oof"):
        rows = np.array([text in texts for text in oof.rows.texts])
        if len(np.unique(oof.gold[rows])) == len(oof.task.classes):
            rule = recorded.rules[oof.task.name]
            raters = None if oof.raters is None else oof.raters[rows]
            votes = oof.votes[rows][:, [name not in left_out for name in oof.members]]
            deciders[oof.task.name] = rule.twin().fit(votes, oof.gold[rows], None, raters)
    return deciders


def _parts(texts: Sequence[str]) -> list[list[str]]:
    """Chunk by hash, so that adding or removing a text invalidates only one chunk."""
    parts: list[list[str]] = [[]]
    for text in texts:
        parts[-1].append(text)
        if int(digest(text)[:8], 16) % _MEAN_PART == 0:
            parts.append([])
    return [part for part in parts if part]


def _key(member: TrainedMember) -> str:
    (folder,) = member.states
    assert isinstance(folder, Path), "a teacher is read from its run's folder"
    files = [path_digest(folder / name) for name in STATE_FILES]
    key = digest(["labels", member_inputs(member.blueprint), member.frozen, files])
    plugin = member.blueprint.plugin
    return digest([key, uuid4().hex]) if plugin and plugin.version is None else key


def _stored(
    keys: Mapping[TrainedMember, str], texts: list[str], store: Store
) -> dict[TrainedMember, dict[str, np.ndarray]]:
    """Each member's probabilities. Those that have yet to predict share their frozen passes."""
    name, pool = digest(texts), Texts(texts)
    found = {member: store.predictions(key, name) or {} for member, key in keys.items()}
    lacking = [member for member in keys if not found[member]]
    run_passes(lacking, pool)
    for member in lacking:
        with _training_precision(member):
            found[member] = member.predict_proba(pool)
        store.put_predictions(keys[member], name, found[member])
    return found


def _training_precision(member: TrainedMember) -> AbstractContextManager:
    """Soft labels can spare their third digit, and an encoder is twice as fast in bf16."""
    if not member.blueprint.capabilities.bf16:
        return nullcontext()
    require_extra("neural", member.name)
    import torch

    device = best_device()
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bf16(device))
