"""One member on one fold: resample, fit, predict. It runs in any process and reads no store."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from affront._base.errors import AffrontError
from affront._base.state import State
from affront._base.versions import installed_versions
from affront.data.dataset import ABSENT
from affront.data.resampling import Regime, resample
from affront.features.texts import Texts
from affront.models.base import Member, OtherCorpus, Training
from affront.models.blueprint import Blueprint
from affront.training.splits import Part


@dataclass(frozen=True, eq=False)
class Job:
    """Held-out labels are no part of a job, so nothing that it runs can see them.

    `targets` are the texts to predict, by their digests: the held-out rows, then each test set of
    its tasks. A job with a `first_stage` trains on from the state of that job, which folds may
    share.
    """

    key: str
    description: str
    blueprint: Blueprint
    regimes: Mapping[str, Regime]
    train: Part
    dev: Part
    targets: Mapping[str, Texts]
    seed: int
    first_stage: "Job | None" = None
    auxiliary: Sequence[OtherCorpus] = ()

    @property
    def is_heavy(self) -> bool:
        return self.blueprint.member_type.uses_whole_machine


@dataclass(frozen=True, eq=False)
class Outcome:
    """`fit` is the state and the record of a new fit, or None if the job only predicted."""

    key: str
    fit: tuple[State, dict[str, Any]] | None
    predictions: dict[str, dict[str, np.ndarray]]


@dataclass(frozen=True)
class Failure:
    key: str
    message: str

    @classmethod
    def of(cls, job: Job, error: Exception) -> "Failure":
        cause = (
            str(error) if isinstance(error, AffrontError) else f"{type(error).__name__}: {error}"
        )
        return cls(job.key, f"{job.description} failed. {cause}")


def run_job(job: Job, state: State | None, scratch: Path) -> Outcome:
    started = time.perf_counter()
    member = job.blueprint.build(state)
    counts = _fit(member, job, scratch) if state is None or job.first_stage else None
    seconds = time.perf_counter() - started
    fit = None
    if counts is not None:
        device, precision = member.arithmetic()
        versions = (job.blueprint.identity or {}).get("versions", {}) | installed_versions()
        record = {"seconds": seconds, "counts": counts, "notes": member.notes()}
        record |= {"device": device, "precision": precision, "versions": versions}
        fit = member.get_state(), record
        if job.blueprint.plugin:
            # The scores must be those of the model as it is saved, whatever its state forgets.
            member = job.blueprint.build(fit[0])
    predictions = {name: member.predict_proba(texts) for name, texts in job.targets.items()}
    return Outcome(job.key, fit, predictions)


def _with_ties(job: Job) -> dict[str, np.ndarray]:
    """The labels, with each tie among raters broken at random, since a regime needs one class.

    Such a row still teaches by the raters' shares.
    """
    labels = dict(job.train.labels)
    for task in job.blueprint.tasks:
        if task.rated and (soft := job.train.soft.get(task.name)) is not None:
            luck = np.random.default_rng(job.seed).uniform(0, 1e-6, soft.shape)
            tied = (labels[task.name] == ABSENT) & ~np.isnan(soft[:, 0])
            labels[task.name] = np.where(tied, (soft + luck).argmax(1), labels[task.name])
    return labels


def _fit(member: Member[Any], job: Job, scratch: Path) -> dict[str, Any]:
    """Fit the member, and return each task's class counts before and after its regime."""
    labels, texts = _with_ties(job), list(job.train.texts)
    samples = {
        task: resample(labels[task], regime, job.seed, texts)
        for task, regime in job.regimes.items()
    }
    member.fit(
        Training(
            job.train.texts,
            labels,
            samples,
            job.dev.texts,
            job.dev.labels,
            job.seed,
            scratch,
            job.description,
            job.train.soft,
            job.auxiliary,
        )
    )
    return {
        task: {
            "before": np.bincount(labels[task][labels[task] != ABSENT]).tolist(),
            "after": np.bincount(sample.labels).tolist(),
        }
        for task, sample in samples.items()
    }
