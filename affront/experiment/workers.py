"""Run the jobs whose results the store lacks, and put each result there as it comes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from joblib import Parallel, delayed, effective_n_jobs

from affront._base.progress import log, progress
from affront._base.state import State, load_state
from affront.experiment.jobs import Job, Outcome, run_job
from affront.experiment.notation import KINDS
from affront.experiment.store import Store


@dataclass(frozen=True, eq=False)
class Pending:
    """A job cut down to the targets that the store lacks, and whether the store has its fit."""

    job: Job
    fitted: bool


def pending_work(jobs: Sequence[Job], store: Store) -> list[Pending]:
    pending = []
    # Members that differ in name alone have one key, and train once.
    for job in {job.key: job for job in jobs}.values():
        if store.record(job.key) is None:
            pending.append(Pending(job, fitted=False))
            continue
        missing = {
            name: texts
            for name, texts in job.targets.items()
            if store.predictions(job.key, name) is None
        }
        if missing:
            pending.append(Pending(replace(job, targets=missing), fitted=True))
    return pending


def complete(jobs: Sequence[Job], store: Store, workers: int | None = None) -> set[str]:
    """Make the store hold every job's fit and predictions. Returns the keys that were trained.

    `workers` counts as joblib's `n_jobs` does.
    """
    pending = pending_work(jobs, store)
    trained = {work.job.key for work in pending if not work.fitted}
    log.info("%d fits: %d stored, %d to train", len(jobs), len(jobs) - len(trained), len(trained))
    heavy = [work for work in pending if KINDS[work.job.blueprint.kind].uses_whole_machine]
    light = [work for work in pending if not KINDS[work.job.blueprint.kind].uses_whole_machine]
    # Long jobs first, so that no core waits for the last one.
    light.sort(key=lambda work: -sum((y >= 0).sum() for y in work.job.train.labels.values()))
    # The light ones go first: workers are sent the pool's memory, which token states would swell.
    for description, group, processes in [
        ("Classical members", light, min(effective_n_jobs(workers), len(light))),
        ("Neural members", heavy, 1),
    ]:
        if group:
            with progress(description, len(group)) as advance:
                for outcome in _outcomes(group, store, processes):
                    _keep(outcome, store)
                    advance(1)
    return trained


def _outcomes(group: list[Pending], store: Store, processes: int) -> Iterator[Outcome]:
    for work in group:
        work.job.blueprint.build().prepare(work.job.train.texts)
    calls = (delayed(run_job)(*_arguments(work, store)) for work in group)
    return Parallel(processes, batch_size=1, return_as="generator_unordered")(calls)


def _arguments(work: Pending, store: Store) -> tuple[Job, State | None, Path]:
    key = work.job.key
    return work.job, load_state(store.fit_folder(key)) if work.fitted else None, store.scratch(key)


def _keep(outcome: Outcome, store: Store) -> None:
    if outcome.fit:
        store.put_fit(outcome.key, *outcome.fit)
    for name, predictions in outcome.predictions.items():
        store.put_predictions(outcome.key, name, predictions)
