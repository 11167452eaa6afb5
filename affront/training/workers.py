"""Run the jobs whose results the store lacks, and put each result there as it comes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed, effective_n_jobs

from affront._base.errors import AffrontError
from affront._base.progress import log, progress
from affront._base.state import State, load_state
from affront.features.texts import Texts
from affront.store.entries import Store
from affront.training.encodings import StoreShelf
from affront.training.jobs import Failure, Job, Outcome, run_job
from affront.training.splits import Part
from affront.training.trunk_passes import bring_states, require_room


@dataclass(frozen=True, eq=False)
class Pending:
    """A job cut down to what the store lacks, and whether the store has its fit."""

    job: Job
    fitted: bool

    def state(self, store: Store) -> State | None:
        source = self.job if self.fitted else self.job.first_stage
        return load_state(store.fit_folder(source.key)) if source else None


JobRunner = Callable[[Job, State | None, Path], Outcome | Failure]
# Takes work that is all light or all heavy, and yields the results in any order.
Executor = Callable[[JobRunner, list[Pending], Store], Iterator[Outcome | Failure]]


def is_heavy(job: Job) -> bool:
    return job.blueprint.member_type.uses_whole_machine


def on_this_machine(workers: int | None) -> Executor:
    """`workers` counts as joblib's `n_jobs` does."""

    def execute(run: JobRunner, group: list[Pending], store: Store) -> Iterator[Outcome | Failure]:
        processes = 1 if is_heavy(group[0].job) else min(effective_n_jobs(workers), len(group))
        if processes > 1 and not _can_be_sent(group):
            processes = 1
        calls = (delayed(run)(w.job, w.state(store), store.scratch(w.job.key)) for w in group)
        return Parallel(processes, batch_size=1, return_as="generator_unordered")(calls)

    return execute


def _can_be_sent(group: list[Pending]) -> bool:
    try:
        for work in group:
            _ = work.job.blueprint.own_parts
    except AffrontError as error:
        log.warning("%s Until then, all members run in this process.", error)
        return False
    return True


def complete(
    jobs: Sequence[Job], store: Store, executor: Executor, failures: dict[str, str] | None = None
) -> set[str]:
    """Make the store hold every job's fit and predictions. Returns the keys that were trained.

    Given `failures`, a job that fails is noted there under its key, and the others go on.
    """
    pending = _all_pending(jobs, store)
    first_stages = [work.job.first_stage for work in pending if work.job.first_stage]
    stages = _all_pending(first_stages, store) if first_stages else []
    require_room([work.job for work in (*stages, *pending)], store)
    trained = {work.job.key for work in pending if not work.fitted}
    for job in (work.job for work in pending):
        if job.blueprint.plugin and job.blueprint.plugin.version is None:
            store.forget_at_exit(job.key)
    _carry_out(stages, store, executor, failures)
    _carry_out(_able_to_start(pending, failures), store, executor, failures)
    return trained - set(failures or ())


def _carry_out(
    pending: list[Pending], store: Store, executor: Executor, failures: dict[str, str] | None
) -> None:
    heavy = [work for work in pending if is_heavy(work.job)]
    light = [work for work in pending if not is_heavy(work.job)]
    # Long jobs first, so that no core waits for the last one.
    light.sort(key=lambda work: -sum((y >= 0).sum() for y in work.job.train.labels.values()))
    # The light ones go first: workers are sent the pool's memory, which token states would swell.
    for description, group in [("Classical members", light), ("Neural members", heavy)]:
        # Before the clock starts, or encoding the texts would count as the first fit's time.
        ready, failed, shared_costs = _prepared(group, store, keep_going=failures is not None)
        run = run_job if failures is None else _try_job
        with progress(description, len(group)) as advance:
            for result in chain(failed, executor(run, ready, store) if ready else ()):
                if isinstance(result, Outcome):
                    _keep(result, store, shared_costs[result.key])
                elif failures is None:
                    raise RuntimeError(result.message)
                else:
                    log.warning("%s", result.message)
                    failures[result.key] = result.message
                advance(1)


def _able_to_start(pending: list[Pending], failures: dict[str, str] | None) -> list[Pending]:
    """A job whose first stage has failed fails with it."""
    if failures is None:
        return pending
    for job in (work.job for work in pending):
        if job.first_stage and job.first_stage.key in failures:
            failures[job.key] = failures[job.first_stage.key]
    return [work for work in pending if work.job.key not in failures]


def _all_pending(jobs: Sequence[Job], store: Store) -> list[Pending]:
    # Members that differ in name alone have one key, and train once.
    jobs = list({job.key: job for job in jobs}.values())
    pending = [work for job in jobs if (work := _pending(job, store))]
    new = sum(not work.fitted for work in pending)
    log.info("%d fits: %d stored, %d to train", len(jobs), len(jobs) - new, new)
    return _with_a_pool_for_predicting(pending)


def _pending(job: Job, store: Store) -> Pending | None:
    if store.record(job.key) is None:
        return Pending(job, fitted=False)
    missing = {
        n: texts for n, texts in job.targets.items() if store.predictions(job.key, n) is None
    }
    if not missing:
        return None
    nothing = Part(Texts((), ()), {})
    left = replace(job, train=nothing, dev=nothing, auxiliary=(), first_stage=None, targets=missing)
    return Pending(left, fitted=True)


def _with_a_pool_for_predicting(pending: list[Pending]) -> list[Pending]:
    """Stored fits get a pool of their targets alone, so no training text is encoded for them."""
    targets = {name: texts for w in pending if w.fitted for name, texts in w.job.targets.items()}
    contexts = [texts.contexts or [""] * len(texts) for texts in targets.values()]
    has_contexts = any(texts.contexts is not None for texts in targets.values())
    pool = Texts(chain(*targets.values()), chain(*contexts) if has_contexts else None)
    spans = pairwise(accumulate(map(len, targets.values()), initial=0))
    own = {name: pool.take(slice(*span)) for name, span in zip(targets, spans, strict=True)}
    return [
        replace(work, job=replace(work.job, targets={name: own[name] for name in work.job.targets}))
        if work.fitted
        else work
        for work in pending
    ]


def _prepared(
    group: list[Pending], store: Store, keep_going: bool
) -> tuple[list[Pending], list[Failure], dict[str, dict[str, Any]]]:
    """The work that is ready, the failures, and by key what each job's frozen passes took."""
    ready, failed, shared_costs = [], [], {}
    for work in group:
        try:
            texts = next(iter(work.job.targets.values())) if work.fitted else work.job.train.texts
            with texts.shelved(shelf := StoreShelf(store)):
                work.job.blueprint.build().prepare(texts)
            trunk = bring_states(work.job, store)
            costs: dict[str, Any] = {"trunk_seconds": sum(trunk.values())} if trunk else {}
            shared_costs[work.job.key] = costs | {"passes": shelf.passes | trunk}
            ready.append(work)
        except Exception as error:
            if not keep_going:
                raise
            failed.append(Failure.of(work.job, error))
    return ready, failed, shared_costs


def _try_job(job: Job, state: State | None, scratch: Path) -> Outcome | Failure:
    try:
        return run_job(job, state, scratch)
    except Exception as error:
        return Failure.of(job, error)


def _keep(outcome: Outcome, store: Store, shared_costs: dict[str, Any]) -> None:
    if outcome.fit:
        state, record = outcome.fit
        store.put_fit(outcome.key, state, record | shared_costs)
    for name, predictions in outcome.predictions.items():
        store.put_predictions(outcome.key, name, predictions)
