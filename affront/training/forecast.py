"""How long jobs will take on this machine, from their size and a moment's measuring."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from affront._base.speed import slowness
from affront.data.dataset import ABSENT, Corpus
from affront.data.resampling import Regime, drawn_rows
from affront.features.texts import Texts, whole_pool
from affront.models.capabilities import Cost, Forecasts, Load
from affront.recipes.plan import MemberPlan
from affront.training.jobs import Job
from affront.training.pending import Pending
from affront.training.splits import Part

# These are seconds on the reference core. A job is sent its pool, and its results are stored.
_TO_START_WORKERS, _TO_IMPORT_TORCH = 1.5, 8.0
_PER_JOB, _PER_POOLED_BYTE = 0.02, 5e-8
# To decide and score a system on a task, and to write the report.
_PER_SYSTEM, _PER_SCORED_CELL, _TO_REPORT = 0.3, 1.5e-5, 4.5


@dataclass(frozen=True, eq=False)
class Stage:
    """Jobs that run side by side, the longest first, so that no core waits for the last one.

    `shares` has each one's part of the stage's seconds, by its key. `untold` names the kinds of
    member that do not say what they cost.
    """

    work: list[Pending]
    preparing: float
    shares: dict[str, float]
    untold: list[str]

    @property
    def seconds(self) -> float:
        return self.preparing + sum(self.shares.values())


def stages_of(pending: Sequence[Pending], cores: int, machines: int = 1) -> list[Stage]:
    """Classical members go first: workers are sent the pool's memory, which the others swell."""
    groups = defaultdict(list)
    for work in pending:
        groups[work.job.is_heavy, work.job.blueprint.capabilities.needs_torch].append(work)
    return [
        _stage(groups[heavy, neural], machines if heavy else cores, neural)
        for heavy, neural in sorted(groups)
    ]


def load_of(
    train: Part,
    regimes: Mapping[str, Regime],
    predicted: Iterable[Texts],
    auxiliary: Iterable[Texts] = (),
) -> Load:
    """A stored fit has no rows left, and only predicts."""
    labels = {task: train.labels[task] for task in regimes if task in train.labels}
    drawn = [drawn_rows(labels[task], regimes[task], seed=0) for task in labels]
    distinct = np.unique(np.concatenate([np.empty(0, int), *drawn]))
    answers = np.column_stack([0 * distinct, *(each[distinct] for each in labels.values())])
    return Load(
        np.concatenate([sizes_of(train.texts)[distinct], *map(sizes_of, auxiliary)]),
        max(map(len, drawn), default=0) / max(1, len(distinct)),
        int(np.unique(answers, axis=0, return_counts=True)[1].max(initial=0)),
        np.concatenate([np.empty(0, int), *map(sizes_of, predicted)]),
    )


def sizes_of(texts: Texts) -> np.ndarray:
    """The bytes of each text, with those of its context."""
    sizes = texts.each(
        "bytes", lambda pool: np.array([len(text.encode(errors="replace")) for text in pool], int)
    )
    return sizes if texts.contexts is None else sizes + sizes_of(texts.contexts)


def overhead(texts: Texts) -> float:
    """The seconds that any job on this pool takes."""
    return (_PER_JOB + _PER_POOLED_BYTE * sizes_of(whole_pool(texts)).sum()) * slowness()


def scoring_seconds(rows: float, classes: int) -> float:
    """Of deciding and scoring one system on one task."""
    return (_PER_SYSTEM + _PER_SCORED_CELL * rows * classes) * slowness()


def deciding_seconds(member: MemberPlan, corpus: Corpus) -> float:
    """The same for all of a member's tasks."""
    share = 1.0 if corpus.train.dev is None or member.folds > 1 else corpus.train.dev.mean()
    return sum(
        scoring_seconds(share * (corpus.train.labels[task.name] != ABSENT).sum(), len(task.classes))
        for task in corpus.train.tasks
        if task.name in member.regimes
    )


def starting_seconds(neural: bool) -> float:
    """Until new workers take their first jobs."""
    return (_TO_START_WORKERS + _TO_IMPORT_TORCH * neural) * slowness()


def reporting_seconds() -> float:
    return _TO_REPORT * slowness()


def side_by_side(seconds: Sequence[float], at_once: int) -> float:
    """The time of jobs of these lengths, with the longest first."""
    ends = np.zeros(at_once)
    for each in sorted(seconds, reverse=True):
        ends[ends.argmin()] += each
    return float(ends.max())


def _stage(group: list[Pending], at_once: int, neural: bool) -> Stage:
    seconds, preparing, untold = {}, defaultdict[object, float](float), list[str]()
    for job in (work.job for work in group):
        if (cost := _cost(job)) is None:
            cost, untold = Cost(0.0), [*untold, job.blueprint.kind]
        pool = whole_pool(next(iter(job.targets.values()), job.train.texts))
        pooled = sizes_of(pool).sum()
        seconds[job.key] = cost.seconds + overhead(pool)
        # Members that share a pool and a normaliser also share most of what they prepare.
        shared = id(pool.pool), job.blueprint.settings.normaliser
        preparing[shared] = max(preparing[shared], cost.preparing_per_byte * pooled)
    starting = starting_seconds(neural) if min(at_once, len(group)) > 1 else 0
    whole = side_by_side([*seconds.values()], at_once) + starting
    total = sum(seconds.values())
    return Stage(
        sorted(group, key=lambda work: -seconds[work.job.key]),
        sum(preparing.values()),
        {key: whole * each / total for key, each in seconds.items()},
        untold,
    )


def _cost(job: Job) -> Cost | None:
    if not issubclass(job.blueprint.member_type, Forecasts):
        return None
    member: Any = job.blueprint.build()
    others = (each.texts for each in job.auxiliary)
    return member.expected_cost(load_of(job.train, job.regimes, job.targets.values(), others))
