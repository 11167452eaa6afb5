"""The user's rules for deciding, by the names of classes: shares to match, or a threshold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from affront._base.errors import AffrontError, option
from affront._base.progress import log
from affront.data.dataset import ABSENT, Dataset, Task
from affront.data.hierarchy import allowed_classes, applies, coarse_classes, coarser
from affront.data.tasks import find_class, harmless_class
from affront.ensemble.decider import Decider, Decisions, HeldOut
from affront.ensemble.offsets import decide
from affront.ensemble.thresholds import Threshold, share_offsets, thresholds
from affront.inference.model import TrainedModel, labels_of


@dataclass(frozen=True)
class Flag:
    """Some classes of one task, which count as flagged."""

    task: Task
    labels: tuple[int, ...]

    @property
    def name(self) -> str:
        return " or ".join(self.task.classes[label] for label in self.labels)

    def marks(self, tasks: Sequence[Task], decisions: Mapping[str, Decisions]) -> np.ndarray:
        chosen = np.isin(decisions[self.task.name].labels, self.labels)
        return chosen & applies(self.task, tasks, labels_of(decisions))


@dataclass(frozen=True)
class TaskThreshold:
    task: Task
    threshold: Threshold

    def apply(
        self, decisions: Mapping[str, Decisions], tasks: Sequence[Task] = ()
    ) -> dict[str, Decisions]:
        """Decide the task by the threshold, and make its coarser and finer `tasks` agree."""
        task, probabilities = self.task, decisions[self.task.name].probabilities
        decided = {
            **decisions,
            task.name: Decisions(probabilities, self.threshold.decide(probabilities)),
        }
        while coarse := coarser(task, tasks):
            labels = coarse_classes(task, coarse)[decided[task.name].labels]
            task, decided[coarse.name] = coarse, replace(decided[coarse.name], labels=labels)
        for task in tasks:
            if (allowed := allowed_classes(task, tasks, labels_of(decided))) is not None:
                fine = decided[task.name]
                stays = allowed[np.arange(len(allowed)), fine.labels]
                likeliest = (fine.probabilities + allowed).argmax(1)
                decided[task.name] = replace(fine, labels=np.where(stays, fine.labels, likeliest))
        return decided


def wanted_shares(
    tasks: Sequence[Task], usual: Mapping[str, np.ndarray], stated: Mapping[str, float]
) -> dict[str, np.ndarray]:
    """Each task's class shares. Classes that are not `stated` divide the rest as in `usual`."""
    given = {task.name: np.full(len(task.classes), np.nan) for task in tasks}
    for name, share in stated.items():
        task, label = find_class(tasks, name)
        if not np.isnan(earlier := given[task.name][label]) and earlier != share:
            raise AffrontError(f"The class {name} has two shares, {earlier} and {share}. Keep one.")
        given[task.name][label] = share
    for name, shares in given.items():
        free, rest = np.isnan(shares), 1 - np.nansum(shares)
        if (shares < 0).any() or rest < -1e-6 or (rest > 1e-6 and not free.any()):
            raise AffrontError(
                f"The shares of task {name!r} must lie between 0 and 1, and add up to 1. "
                "Write 42% as 0.42."
            )
        shares[free] = max(rest, 0) * usual[name][free] / usual[name][free].sum()
    return given


def class_shares(
    tasks: Sequence[Task], train: Dataset, stated: Mapping[str, float]
) -> dict[str, np.ndarray]:
    counts = {name: np.bincount(y[y != ABSENT]) for name, y in train.labels.items()}
    return wanted_shares(tasks, counts, stated)


def match_shares(
    tasks: Sequence[Task], decisions: Mapping[str, Decisions], shares: Mapping[str, np.ndarray]
) -> dict[str, Decisions]:
    """Decide anew. A task's shares are of the rows that its parent, if decided, leaves to it."""
    matched: dict[str, Decisions] = {}
    for task in tasks:
        if decided := decisions.get(task.name):
            matched[task.name] = decided
            allowed, offsets = allowed_classes(task, tasks, labels_of(matched)), np.zeros(1)
            if (rows := applies(task, tasks, labels_of(matched))).any():
                possible = (
                    decided.probabilities if allowed is None else decided.probabilities * allowed
                )
                offsets = share_offsets(possible[rows], shares[task.name])
            if rows.any() or allowed is not None:
                labels = decide(decided.probabilities, offsets, allowed)
                matched[task.name] = replace(decided, labels=labels)
    return matched


def training_shares(deciders: Mapping[str, Decider]) -> dict[str, np.ndarray]:
    return {name: _held_out(decider).shares for name, decider in deciders.items()}


def flagged_classes(tasks: Sequence[Task], name: str | None, otherwise: Flag | None = None) -> Flag:
    """The class so named, or else all of the first task's but the harmless one."""
    if name is not None:
        task, label = find_class(tasks, name)
        return Flag(task, (label,))
    task = tasks[0]
    if (harmless := harmless_class(task)) is not None:
        return Flag(task, tuple(n for n in range(len(task.classes)) if n != harmless))
    if otherwise is None:
        raise AffrontError(
            f"Say with {option('--class')} which class to flag: {', '.join(task.classes)}. To "
            "flag all but one, declare that one as `harmless` and repeat the run."
        )
    return otherwise


def choose_threshold(
    model: TrainedModel, class_name: str | None, precision: float | None, recall: float | None
) -> TaskThreshold | None:
    """The most lenient threshold with this precision, or the strictest with this recall."""
    wanted = [share for share in (precision, recall) if share is not None]
    if not wanted and class_name is None:
        return None
    if len(wanted) != 1 or not 0 < wanted[0] <= 1:
        raise AffrontError(
            f"Give either {option('--precision')} or {option('--recall')}, as a share such as 0.9."
        )
    flag = flagged_classes(model.tasks, class_name)
    if len(flag.labels) > 1:
        raise AffrontError(
            f"Say with {option('--class')} which class the threshold is for: {flag.name}."
        )
    held_out = _held_out(model.deciders[flag.task.name])
    candidates = thresholds(held_out.probabilities, held_out.gold, flag.labels[0])
    if recall is not None:
        chosen = next((each for each in candidates if each.recall >= recall), candidates[-1])
    elif reaching := [each for each in candidates if each.precision >= wanted[0]]:
        chosen = reaching[-1]
    else:
        highest = max(each.precision for each in candidates)
        raise AffrontError(
            f"On its held-out rows, this model's precision never passes {highest:.3f}. "
            "Ask for less."
        )
    log.info(
        "%s from a probability of %.3f: precision %.3f and recall %.3f on %d held-out rows. "
        "Precision falls where the class is rarer than there, at %.0f%%.",
        *(flag.name, chosen.probability, chosen.precision, chosen.recall, len(held_out.gold)),
        100 * held_out.shares[chosen.label],
    )
    return TaskThreshold(flag.task, chosen)


def _held_out(decider: Decider) -> HeldOut:
    if decider.held_out_ is None:
        raise AffrontError("This model was saved without its held-out scores. Repeat its run.")
    return decider.held_out_
