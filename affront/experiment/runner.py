"""The fold runner: from members and folds to keyed jobs, and from the store to predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from affront._base.errors import AffrontError
from affront._base.files import digest
from affront.data.dataset import ABSENT, Corpus, Task
from affront.data.loading import load_extra
from affront.experiment.extra_rows import new_rows
from affront.experiment.jobs import Blueprint, Job
from affront.experiment.kinds import member_type
from affront.experiment.plan import MemberPlan
from affront.experiment.splits import Part, Split, Splits
from affront.experiment.store import Store
from affront.features.texts import Texts
from affront.lexicons.lexicon import Lexicon
from affront.models.multitask import MultiTaskSettings

# Raise this when code that all members share (normalising, features, resampling) changes a result.
_SHARED_CODE_VERSION = 1


@dataclass(frozen=True, eq=False)
class Fits:
    """One member's jobs, a job per fold, for the tasks that it learns together."""

    member: MemberPlan
    blueprint: Blueprint
    jobs: list[Job]


@dataclass(frozen=True, eq=False)
class MemberResult:
    """One member on one task. `out_of_fold` is NaN in the folds that it did not run on."""

    member: MemberPlan
    task: Task
    out_of_fold: np.ndarray
    tests: list[np.ndarray]
    records: list[dict[str, Any]]
    # The time that its fits took when they were made: all folds, and once their first stage.
    seconds: float


def plan_fits(
    members: Sequence[MemberPlan], corpus: Corpus, splits: Splits, lexicon: Lexicon
) -> list[Fits]:
    fits = []
    for member in members:
        kind = member.notation.kind
        covered = tuple(task for task in corpus.train.tasks if task.name in member.regimes)
        for together in (
            [covered] if member_type(kind).multi_task else [(task,) for task in covered]
        ):
            blueprint = Blueprint(kind, member.settings, together, lexicon)
            jobs = [_job(member, blueprint, splits, fold) for fold in range(member.folds)]
            if first := _first_stage(member.name, blueprint, corpus, splits.seed):
                jobs = [replace(j, key=digest([j.key, first.key]), first_stage=first) for j in jobs]
            fits.append(Fits(member, blueprint, jobs))
    return fits


def collect(fits: Fits, splits: Splits, store: Store) -> list[MemberResult]:
    """Read a member's predictions from the store. A test set gets the mean of the fold models."""

    def stored(job: Job, texts_digest: str, task: Task) -> np.ndarray:
        predictions = store.predictions(job.key, texts_digest)
        assert predictions is not None, "collect() follows complete()"
        return predictions[task.name]

    records = [store.record(job.key) or {} for job in fits.jobs]
    seconds = sum(record["seconds"] for record in records)
    if (first := fits.jobs[0].first_stage) and (record := store.record(first.key)):
        seconds += record["seconds"]
    results = []
    for task in fits.blueprint.tasks:
        out_of_fold = np.full((len(splits.train), len(task.classes)), np.nan)
        for fold, job in enumerate(fits.jobs):
            out_of_fold[splits.folds.of_rows == fold] = stored(job, next(iter(job.targets)), task)
        tests = [
            np.mean([stored(job, test.digest, task) for job in fits.jobs], axis=0)
            for test in splits.tests
        ]
        results.append(MemberResult(fits.member, task, out_of_fold, tests, records, seconds))
    return results


def _job(member: MemberPlan, blueprint: Blueprint, splits: Splits, fold: int) -> Job:
    split = splits.split(fold, member_type(blueprint.kind).needs_dev)
    regimes = {task.name: member.regimes[task.name] for task in blueprint.tasks}
    seed = int(np.random.default_rng([splits.seed, fold, member.seed]).integers(2**31))
    targets = {part.digest: part.texts for part in (split.held_out, *splits.tests)}
    inputs = {**_inputs(blueprint, split), "regimes": regimes, "seed": seed}
    if getattr(blueprint.settings, "unlabelled", ()):
        # Unlabelled texts are read without their copies of these, so these shape the fit.
        inputs["left out"] = sorted(targets)
    return Job(
        digest(inputs),
        f"{member.name} on {', '.join(regimes)}, fold {fold + 1} of {member.folds}",
        blueprint,
        regimes,
        split.train.for_tasks(blueprint.tasks),
        split.dev.for_tasks(blueprint.tasks),
        targets,
        seed,
    )


def _first_stage(name: str, blueprint: Blueprint, corpus: Corpus, seed: int) -> Job | None:
    """One epoch on other corpora. It reads no row of the folds, so one fit serves them all."""
    settings, tasks = blueprint.settings, blueprint.tasks
    if not isinstance(settings, MultiTaskSettings) or not settings.first_stage:
        return None
    sources = [load_extra(source, corpus.train.tasks) for source in settings.first_stage]
    rows = new_rows(sources, corpus, settings.first_stage_rows)
    if all(len(set(rows.labels[task.name]) - {ABSENT}) < 2 for task in tasks):
        raise AffrontError(
            f"The first stage of {name} has rows of two classes for none of its tasks. "
            "Add another corpus to it."
        )
    train = Part(Texts(rows.texts), rows.labels, rows.soft)
    nothing = Part(Texts(()), {task: labels[:0] for task, labels in rows.labels.items()})
    blueprint = replace(blueprint, settings=settings.model_copy(update={"epochs": 1}))
    return Job(
        digest([_inputs(blueprint, Split(train, nothing, nothing)), seed]),
        f"The first stage of {name}",
        blueprint,
        dict.fromkeys([task.name for task in tasks], "unb"),
        train.for_tasks(tasks),
        nothing.for_tasks(tasks),
        {},
        seed,
    )


def _inputs(blueprint: Blueprint, split: Split) -> dict[str, Any]:
    """What a fit depends on. Names, paths, other members and the combiner stay out."""
    member, settings = blueprint.build(), blueprint.settings
    soft = split.train.for_tasks(blueprint.tasks).soft
    return {
        **{f"soft labels of {name}": own.round(6).tolist() for name, own in soft.items()},
        "code": [_SHARED_CODE_VERSION, blueprint.kind, member.version],
        "settings": settings.model_dump(mode="json", exclude=set(settings.locations)),
        "resources": {"lexicon": blueprint.lexicon.digest, **member.resources()},
        "classes": {task.name: task.classes for task in blueprint.tasks},
        "rows": [
            [part.digest, [part.labels[task.name].tolist() for task in blueprint.tasks]]
            for part in (split.train, split.dev)
        ],
    }
