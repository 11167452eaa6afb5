"""The user's rules for deciding, by the names of classes: shares to match, or a threshold."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from affront._base.errors import AffrontError
from affront.data.dataset import Task
from affront.data.tasks import find_class
from affront.ensemble.decider import Decider, Decisions, HeldOut
from affront.ensemble.decisions import decide
from affront.ensemble.thresholds import Threshold, share_offsets, thresholds
from affront.experiment.model import applies


def wanted_shares(
    tasks: Sequence[Task], usual: Mapping[str, np.ndarray], stated: Mapping[str, float]
) -> dict[str, np.ndarray]:
    """By task. The classes that are not `stated` divide the rest as in `usual`."""
    given = {task.name: np.full(len(task.classes), np.nan) for task in tasks}
    for name, share in stated.items():
        task, label = find_class(tasks, name)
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


def match_shares(
    tasks: Sequence[Task], decisions: Mapping[str, Decisions], shares: Mapping[str, np.ndarray]
) -> dict[str, Decisions]:
    """Decide anew. A task's shares are of the rows that its parent, if decided, leaves to it."""
    matched: dict[str, Decisions] = {}
    for task in tasks:
        if own := decisions.get(task.name):
            matched[task.name] = own
            if (rows := applies(task, tasks, matched)).any():
                offsets = share_offsets(own.probabilities[rows], shares[task.name])
                matched[task.name] = replace(own, labels=decide(own.probabilities, offsets))
    return matched


def training_shares(deciders: Mapping[str, Decider]) -> dict[str, np.ndarray]:
    return {name: _held_out(decider).shares for name, decider in deciders.items()}


def choose_threshold(
    decider: Decider, label: int, precision: float | None, recall: float | None
) -> Threshold:
    """The most lenient threshold with this precision, or the strictest with this recall."""
    held_out = _held_out(decider)
    candidates = thresholds(held_out.probabilities, held_out.gold, label)
    if precision is None:
        return next((t for t in candidates if t.recall >= (recall or 0)), candidates[-1])
    if reaching := [each for each in candidates if each.precision >= precision]:
        return reaching[-1]
    highest = max(each.precision for each in candidates)
    raise AffrontError(
        f"On its held-out rows, this model's precision never passes {highest:.3f}. Ask for less."
    )


def _held_out(decider: Decider) -> HeldOut:
    if decider.held_out_ is None:
        raise AffrontError("This model was saved without its held-out scores. Repeat its run.")
    return decider.held_out_
