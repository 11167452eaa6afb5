"""What each member adds to a run's ensemble, from its out-of-fold predictions alone."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, compress
from typing import get_args

import numpy as np
from scipy import stats

from affront._base.errors import option
from affront._base.progress import log, progress
from affront.data.tasks import served_class
from affront.ensemble.combiners import CombinerName
from affront.ensemble.subsets import (
    MAX_MEMBERS,
    choose_subset,
    membership,
    shapley_values,
    subset_confusions,
)
from affront.metrics.agreement import cohen_kappa
from affront.metrics.calibration import softmax
from affront.metrics.scores import confusion_f1, confusion_matrix
from affront.recipes.plan import ENSEMBLE
from affront.studies.tables import (
    Record,
    Records,
    difference_columns,
    f1_columns,
    measure_column,
    with_verdicts,
)
from affront.training.costs import PassTimes, shared_seconds
from affront.training.evaluation import Predictions, combiner_folds
from affront.training.saved_predictions import RecordedRun

TABLES = ("alone", "leave_one_out", "shapley", "best_subsets", "cost", "combiners", "agreement")


def ablation_tables(recorded: RecordedRun) -> dict[str, Records]:
    tables: dict[str, Records] = {name: [] for name in TABLES}
    by_task = [each for each in recorded.predictions if each.split == "oof"]
    with progress("Ablating", len(by_task)) as advance:
        for oof in by_task:
            for name, rows in _ablate_task(_Ensemble(oof, recorded)).items():
                tables[name] += [{"task": oof.task.name} | row for row in rows]
            advance(1)
    return tables


def subset_tables(
    oof: Predictions, seconds: dict[str, float], passes: dict[str, PassTimes]
) -> dict[str, Records]:
    """The tables about subsets of members.

    A subset is the soft vote of its members as each is decided alone, so nothing is fitted anew.
    Its cost is its members' `seconds`, and each of their frozen `passes` once.
    """
    votes = np.stack([softmax(own) for own in oof.alone.transpose(1, 0, 2)], axis=1)
    folds = combiner_folds(oof.rows, oof.task)
    confusions = subset_confusions(votes, oof.gold, folds)
    label, inside = served_class(oof.task), membership(len(oof.members))
    sizes, scores = inside.sum(1), confusion_f1(confusions.sum(1), label)
    costs = inside @ [seconds[member] for member in oof.members]
    costs += [shared_seconds(passes[name] for name in compress(oof.members, own)) for own in inside]

    def best_of(allowed: np.ndarray) -> Record:
        subset, by_fold = choose_subset(confusions, np.flatnonzero(allowed & (sizes > 0)), label)
        labels = (votes * inside[by_fold[folds], :, None]).sum(1).argmax(1)
        chosen = {
            "members": ", ".join(compress(oof.members, inside[subset])),
            "seconds": None if np.isnan(costs[subset]) else float(costs[subset]),
        }
        earned = f1_columns(oof.task, oof.rows, labels[None])
        return chosen | earned | {"when_chosen": float(scores[subset])}

    tables = {
        "shapley": _shapley(oof, confusions),
        "best_subsets": [{"size": n} | best_of(sizes == n) for n in range(1, sizes.max() + 1)],
    }
    if np.isnan(costs).any():
        log.warning(
            "Task %s has no table of costs, since an earlier affront made its members' frozen "
            "passes and did not time them. To get one, repeat the run with an empty "
            f"{option('--store')}.",
            oof.task.name,
        )
        return tables
    # The subsets that beat every cheaper one.
    by_cost = 1 + np.lexsort((-scores[1:], costs[1:]))
    record = np.maximum.accumulate(scores[by_cost])
    frontier = by_cost[np.diff(record, prepend=-1) > 0]
    return tables | {"cost": [best_of(costs <= costs[subset]) for subset in frontier]}


@dataclass(frozen=True)
class _Ensemble:
    oof: Predictions
    run: RecordedRun

    @cached_property
    def folds(self) -> np.ndarray:
        return combiner_folds(self.oof.rows, self.oof.task)

    def variant(self, members: list[str], combiner: CombinerName | None = None) -> np.ndarray:
        """Cross-fitted labels from these members. By default, by the run's own combiner."""
        decider = self.run.rules[self.oof.task.name].twin(combiner)
        votes = self.oof.votes[:, [self.oof.members.index(member) for member in members]]
        oof = self.oof
        return decider.cross_fit(votes, oof.gold, self.folds, oof.allowed, oof.raters).labels

    def compared(self, first: str, labels: np.ndarray, second: str, others: np.ndarray) -> Record:
        oof, task = self.oof, self.oof.task
        found = difference_columns(
            oof.gold, labels, others, len(task.classes), oof.rows.together, served_class(task)
        )
        return {"first": first, "second": second} | found | measure_column(task.f1_of)

    def against_whole(self, variants: dict[str, np.ndarray]) -> Records:
        whole = self.oof.ensemble.labels
        return with_verdicts([self.compared(n, y, ENSEMBLE, whole) for n, y in variants.items()])


def _ablate_task(ensemble: _Ensemble) -> dict[str, Records]:
    oof, members = ensemble.oof, ensemble.oof.members
    rests = {name: [other for other in members if other != name] for name in members}
    voted, *learned = (ensemble.variant(members, name) for name in get_args(CombinerName))
    tables = {
        "alone": ensemble.against_whole(oof.member_labels),
        "leave_one_out": ensemble.against_whole(
            {f"without {name}": ensemble.variant(rest) for name, rest in rests.items() if rest}
        ),
        "combiners": with_verdicts(
            [
                ensemble.compared(name, labels, "vote", voted)
                for name, labels in zip(get_args(CombinerName)[1:], learned, strict=True)
            ]
        ),
        "agreement": _agreement(oof),
    }
    if len(members) <= MAX_MEMBERS:
        run, task = ensemble.run, oof.task.name
        return tables | subset_tables(oof, run.seconds[task], run.passes[task])
    log.warning(
        "Task %s has %d members. Shapley values and best subsets are computed for up to %d.",
        *(oof.task.name, len(members), MAX_MEMBERS),
    )
    return tables


def _shapley(oof: Predictions, confusions: np.ndarray) -> Records:
    """The interval is Student's, from the spread of the values over the folds."""
    members, label = oof.members, served_class(oof.task)
    values = shapley_values(confusion_f1(confusions.sum(1), label))
    by_fold = shapley_values(confusion_f1(confusions, label))
    margins = stats.t.ppf(0.975, by_fold.shape[1] - 1) * stats.sem(by_fold, axis=1)
    return [
        {"member": member, "value": value, "low": value - margin, "high": value + margin}
        | measure_column(oof.task.f1_of)
        for member, value, margin in zip(members, values.tolist(), margins.tolist(), strict=True)
    ]


def _agreement(oof: Predictions) -> Records:
    return [
        {
            "first": first,
            "second": second,
            "same_label": float(np.mean(one == other)),
            "kappa": cohen_kappa(confusion_matrix(one, other, len(oof.task.classes))),
            "both_wrong": float(np.mean((one != oof.gold) & (other != oof.gold))),
        }
        for (first, one), (second, other) in combinations(oof.member_labels.items(), 2)
    ]
