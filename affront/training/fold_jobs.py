"""The fold runner: from members and folds to keyed jobs, and from the store to predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from affront._base.errors import AffrontError
from affront._base.files import digest
from affront.data.dataset import ABSENT, Corpus, Dataset, Task
from affront.features.texts import Texts
from affront.lexicons.lexicon import Lexicon
from affront.models.blueprint import Blueprint
from affront.models.capabilities import Given, GivesPredictions
from affront.models.registry import find_plugin, member_type
from affront.recipes.plan import MemberPlan
from affront.store.entries import Store
from affront.tables.frames import Source
from affront.training.auxiliary import (
    as_taught,
    auxiliary_rows,
    digest_of,
    first_stage_rows,
    marked_texts,
    unseen_marks,
)
from affront.training.costs import passes_of
from affront.training.extra_rows import texts_of
from affront.training.jobs import Job
from affront.training.keys import fit_inputs
from affront.training.splits import Part, Splits


@dataclass(frozen=True, eq=False)
class Fits:
    """One member's jobs, a job per fold, for the tasks that it learns together.

    A `File` member has none. `given` has its predictions for the training rows, then each test set.
    `files` are those of the other corpora that it learns from.
    """

    member: MemberPlan
    blueprint: Blueprint
    jobs: list[Job]
    given: Sequence[Given] = ()
    files: Sequence[Source] = ()


@dataclass(frozen=True, eq=False)
class MemberResult:
    """One member on one task. `out_of_fold` is NaN in the folds that it did not run on.

    `tests` has an array for each test set, which is empty for those of other tasks.
    """

    member: MemberPlan
    task: Task
    out_of_fold: np.ndarray
    tests: list[np.ndarray]
    records: list[dict[str, Any]]
    # The time that its fits took when they were made: all folds, and each first stage once.
    seconds: float
    # The time of each frozen pass that it reads, by a name that those who share the pass share.
    # It is NaN where the store has kept none.
    passes: dict[str, float] = field(default_factory=dict)


def plan_fits(
    members: Sequence[MemberPlan],
    corpus: Corpus,
    splits: Splits,
    lexicon: Lexicon,
    occasion: str = "",
) -> list[Fits]:
    """A plugin without a version shares its fits only with others of the same `occasion`."""
    fits = []
    for member in members:
        kind = member.notation.kind
        covered = tuple(task for task in corpus.train.tasks if task.name in member.regimes)
        plugin = find_plugin(kind)
        identity = plugin.identity() if plugin else None
        with_context = member.reads_context and corpus.train.contexts is not None
        for together in (
            [covered] if member_type(kind).multi_task else [(task,) for task in covered]
        ):
            blueprint = Blueprint(
                kind, member.settings, together, lexicon, plugin, identity, with_context
            )
            if issubclass(blueprint.member_type, GivesPredictions):
                fits.append(Fits(member, blueprint, [], _given(blueprint, splits)))
                continue
            jobs = [_job(member, blueprint, splits, fold) for fold in range(member.folds)]
            if plugin and plugin.version is None:
                jobs = [replace(job, key=digest([job.key, occasion])) for job in jobs]
            auxiliary = auxiliary_rows(blueprint, corpus)
            first_rows = first_stage_rows(member.name, blueprint, corpus)
            jobs = _with_auxiliary(jobs, auxiliary, splits)
            if first_rows is not None:
                jobs = _with_first_stages(jobs, member.name, first_rows, splits)
            files = [file for rows in (*auxiliary, first_rows) if rows for file in rows.files]
            jobs = [_on_own_tests(job, splits) for job in jobs]
            fits.append(Fits(member, blueprint, jobs, files=files))
    return fits


def collect(fits: Fits, splits: Splits, store: Store) -> list[MemberResult]:
    """Read a member's predictions from the store. A test set gets the mean of the fold models."""
    if fits.given:
        train, *tested = fits.given
        return [
            MemberResult(
                fits.member,
                task,
                train[task.name],
                [own.get(task.name, np.empty(0)) for own in tested],
                records=[],
                seconds=0.0,
            )
            for task in fits.blueprint.tasks
        ]

    def stored(job: Job, texts_digest: str, task: Task) -> np.ndarray:
        predictions = store.predictions(job.key, texts_digest)
        if predictions is None:
            raise AffrontError(f"A fit was removed from {store.folder} during the run. Repeat it.")
        return predictions[task.name]

    records = [store.record(job.key) or {} for job in fits.jobs]
    stages = dict.fromkeys(job.first_stage.key for job in fits.jobs if job.first_stage)
    seconds = sum(each["seconds"] for each in (*records, *map(store.record, stages)) if each)
    passes = passes_of(fits.blueprint, records)
    results = []
    for task in fits.blueprint.tasks:
        out_of_fold = np.full((len(splits.train), len(task.classes)), np.nan)
        for fold, job in enumerate(fits.jobs):
            out_of_fold[splits.folds.of_rows == fold] = stored(job, next(iter(job.targets)), task)
        tests = [np.empty(0)] * len(splits.tests)
        for place, name in _tests_of([task], fits.blueprint, splits).items():
            tests[place] = np.mean([stored(job, name, task) for job in fits.jobs], axis=0)
        results.append(
            MemberResult(fits.member, task, out_of_fold, tests, records, seconds, passes)
        )
    return results


def _given(blueprint: Blueprint, splits: Splits) -> list[Given]:
    file = blueprint.build()
    assert isinstance(file, GivesPredictions)
    held_out = splits.folds.of_rows >= 0
    return [
        file.of_training_rows(splits.train, held_out),
        *file.of_tests(splits.test_sets, splits.train),
    ]


def _job(member: MemberPlan, blueprint: Blueprint, splits: Splits, fold: int) -> Job:
    split = splits.split(fold, blueprint.member_type.needs_dev)
    regimes = {task.name: member.regimes[task.name] for task in blueprint.tasks}
    seed = int(np.random.default_rng([splits.seed, fold, member.seed]).integers(2**31))
    train, dev, *predicted = (
        part.as_read(blueprint.with_context, "soft" not in member.ignore)
        for part in (split.train, split.dev, split.held_out, *splits.tests, *splits.withheld)
    )
    targets = {part.digest: part.texts for part in predicted}
    inputs = {**fit_inputs(blueprint, train, dev), "regimes": regimes, "seed": seed}
    settings = blueprint.settings
    if "unlabelled" in {*settings.locations} - settings.unread and vars(settings)["unlabelled"]:
        # Copies of the predicted texts are dropped from the unlabelled ones, so the fit depends on
        # which texts are predicted.
        inputs["left out"] = sorted(targets)
    return Job(
        digest(inputs),
        f"{member.name} on {', '.join(regimes)}, fold {fold + 1} of {member.folds}",
        blueprint,
        regimes,
        train.for_tasks(blueprint.tasks),
        dev.for_tasks(blueprint.tasks),
        targets,
        seed,
    )


def _tests_of(tasks: Sequence[Task], blueprint: Blueprint, splits: Splits) -> dict[int, str]:
    """The test sets that ask one of the tasks: the digest of each one's texts, by its place."""
    return {
        place: part.as_read(blueprint.with_context).digest
        for place, (part, test) in enumerate(zip(splits.tests, splits.test_sets, strict=True))
        if any(task.name in test.labels for task in tasks)
    }


def _on_own_tests(job: Job, splits: Splits) -> Job:
    """Predict only the held-out rows and the test sets of the job's own tasks.

    The other test sets were listed so far only to keep their texts out of training.
    """
    held_out = next(iter(job.targets))
    names = [held_out, *_tests_of(job.blueprint.tasks, job.blueprint, splits).values()]
    return replace(job, targets={name: job.targets[name] for name in names})


def _with_auxiliary(jobs: list[Job], corpora: list[Dataset], splits: Splits) -> list[Job]:
    """Each fold does without the rows that hold its keywords, and those of its groups."""
    blueprint = jobs[0].blueprint
    marked = marked_texts(blueprint)
    if not (corpora or marked):
        return jobs
    found = []
    for fold, job in enumerate(jobs):
        allowed = (rows.take(splits.folds.allowed(rows, fold)) for rows in corpora)
        own = [as_taught(rows, blueprint.with_context) for rows in allowed]
        if marked:
            positions = splits.folds.allowed(Dataset("spans", [], list(marked.texts)), fold)
            own.append(unseen_marks(marked, positions, job.targets.values()))
        found.append(replace(job, key=digest([job.key, digest_of(own)]), auxiliary=own))
    return found


def _with_first_stages(jobs: list[Job], name: str, rows: Dataset, splits: Splits) -> list[Job]:
    """Start each job from a fit on those rows of other corpora that may teach its fold.

    That stage reads no row of the folds, so folds that allow the same rows share one fit.
    """
    settings = jobs[0].blueprint.settings.model_copy(
        update=jobs[0].blueprint.capabilities.first_stage_settings
    )
    blueprint = replace(jobs[0].blueprint, settings=settings)
    stages: dict[bytes, Job] = {}
    found = []
    for fold, job in enumerate(jobs):
        allowed = splits.folds.allowed(rows, fold)
        if allowed.tobytes() not in stages:
            stages[allowed.tobytes()] = _first_stage(
                name, blueprint, rows.take(allowed), splits.seed
            )
        first = stages[allowed.tobytes()]
        found.append(replace(job, key=digest([job.key, first.key]), first_stage=first))
    return found


def _first_stage(name: str, blueprint: Blueprint, rows: Dataset, seed: int) -> Job:
    tasks = blueprint.tasks
    if all(len(set(rows.labels[task.name]) - {ABSENT}) < 2 for task in tasks):
        raise AffrontError(
            f"The first stage of {name} has rows of two classes for none of its tasks. "
            "Add another corpus to it."
        )
    train = Part(texts_of(rows, blueprint.with_context), rows.labels, rows.soft)
    nothing = Part(Texts(()), {task: labels[:0] for task, labels in rows.labels.items()})
    return Job(
        digest([fit_inputs(blueprint, train, nothing), seed]),
        f"The first stage of {name}",
        blueprint,
        dict.fromkeys([task.name for task in tasks], "unb"),
        train.for_tasks(tasks),
        nothing.for_tasks(tasks),
        {},
        seed,
    )
