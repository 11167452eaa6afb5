"""Stop on a `File` member whose model seems to have seen the labels of the rows that it predicts.

A combiner would learn to trust that member alone, and then fail on new texts.
"""

from collections.abc import Sequence

import numpy as np

from affront._base.errors import AffrontError
from affront.data.dataset import ABSENT, Dataset, Task
from affront.ensemble.offsets import decide
from affront.ensemble.thresholds import share_offsets
from affront.metrics.scores import Score, score
from affront.models.capabilities import GivesPredictions
from affront.training.fold_jobs import MemberResult

# Fewer rows than this can all be right by luck.
_FEWEST_ROWS = 100
# On the corpora of this field, a large encoder leads an SVM by up to 0.17, and still makes two
# thirds of its errors. Each pair is a lead, and a share of the errors, well beyond that.
_BEYOND_BELIEF = ((0.15, 1 / 2), (0.05, 1 / 5))
# What the best member is taken to score where none was trained here.
_WITHOUT_RIVALS = 0.8
# By so much may a file lose more on a test than the trained members do.
_HARMLESS_DROP = 0.05


def require_out_of_fold(
    members: Sequence[MemberResult], train: Dataset, tests: Sequence[Dataset]
) -> None:
    """`members` are those of one task."""
    task = members[0].task
    trained = [
        each for each in members if not issubclass(each.member.member_type, GivesPredictions)
    ]
    scored = [
        place
        for place, test in enumerate(tests)
        if (test.labels.get(task.name, np.empty(0)) != ABSENT).any()
    ]

    def scores(of: MemberResult) -> list[Score]:
        on_tests = (_score(task, tests[place], of.tests[place]) for place in scored)
        return [_score(task, train, of.out_of_fold), *on_tests]

    for each in members:
        kind = each.member.member_type
        if not issubclass(kind, GivesPredictions) or kind.vouches(each.member.settings):
            continue
        if sign := _sign_of_leak(scores(each), [*map(scores, trained)]):
            raise AffrontError(
                f"The predictions of {each.member.name} for {task.name} are too good to be out of "
                f"fold: {sign}. Predict each fold of a run's folds.csv with a model that has not "
                "seen it. If you did, give that member out_of_fold = true."
            )


def _sign_of_leak(file: list[Score], rivals: list[list[Score]]) -> str | None:
    """Each system has its score on the held-out rows, and then on each test."""
    held_out, *tested = file
    if held_out.confusion.sum() < _FEWEST_ROWS:
        return None
    said = f"their macro-F1 is {held_out.macro_f1:.3f} on the training rows"
    # How much more it loses on each test than any rival does, and the noise of its own loss.
    losses = [
        (
            held_out.macro_f1 - test.macro_f1 - _usual_drop(rivals, place),
            float(np.hypot(held_out.macro_f1 - held_out.low, test.high - test.macro_f1)),
        )
        for place, test in enumerate(tested, 1)
    ]
    if losses and all(loss > _HARMLESS_DROP + noise for loss, noise in losses):
        return f"{said}, and only {max(test.macro_f1 for test in tested):.3f} on a test"
    # A test bears it out, unless it is all but perfect there too, as a copy of the labels is.
    if any(loss <= _HARMLESS_DROP for loss, _ in losses) and held_out.macro_f1 < 0.99:
        return None
    best = max((own[0].macro_f1 for own in rivals), default=_WITHOUT_RIVALS)
    lead, errors = held_out.macro_f1 - best, (1 - held_out.macro_f1) / max(1 - best, 1e-9)
    if held_out.low > best and any(lead > most and errors < few for most, few in _BEYOND_BELIEF):
        return said + f", where the best trained member has {best:.3f}" * bool(rivals)
    return None


def _usual_drop(rivals: list[list[Score]], test: int) -> float:
    return max([0.0, *(own[0].macro_f1 - own[test].macro_f1 for own in rivals)])


def _score(task: Task, rows: Dataset, votes: np.ndarray) -> Score:
    """Each class is answered as often as it occurs, so no system loses by its threshold."""
    gold, n_classes = rows.labels[task.name], len(task.classes)
    known = (gold != ABSENT) & ~np.isnan(votes).any(1)
    offsets = share_offsets(votes[known], np.bincount(gold[known], None, n_classes) / known.sum())
    return score(gold[known], decide(votes[known], offsets), n_classes)
