"""Run the jobs whose results the store lacks, and put each result there as it comes."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from joblib import Parallel, delayed, effective_n_jobs
from joblib.externals.loky import get_reusable_executor

from affront._base.errors import AffrontError
from affront._base.progress import Timetable, about, log, timetable
from affront._base.state import State
from affront.features.frozen import Need
from affront.store.entries import Store
from affront.training.forecast import Stage, stages_of
from affront.training.jobs import Failure, Job, Outcome, run_job
from affront.training.passes import Passes, needs_of
from affront.training.pending import Pending, pending_work

JobRunner = Callable[[Job, State | None, Path], Outcome | Failure]


class Executor(NamedTuple):
    """`execute` takes work that is all light or all heavy, and yields the results in any order.

    It runs `cores` light jobs at once, and `machines` heavy ones.
    """

    execute: Callable[[JobRunner, list[Pending], Store], Iterator[Outcome | Failure]]
    cores: int
    machines: int = 1


def on_this_machine(workers: int | None) -> Executor:
    """`workers` counts as joblib's `n_jobs` does."""
    cores = effective_n_jobs(workers)

    def execute(run: JobRunner, group: list[Pending], store: Store) -> Iterator[Outcome | Failure]:
        processes = 1 if group[0].job.is_heavy else min(cores, len(group))
        if processes > 1 and not _can_be_sent(group):
            processes = 1
        # joblib replaces a worker that has grown, as one does that imports torch. No job is lost.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
        calls = (delayed(run)(w.job, w.state(store), store.scratch(w.job.key)) for w in group)
        return Parallel(processes, batch_size=1, return_as="generator_unordered")(calls)

    return Executor(execute, cores)


def dismiss_idle_workers() -> None:
    """joblib keeps them for minutes, with their memory. It starts new ones when it needs them."""
    get_reusable_executor(reuse=True).shutdown()


def complete(
    jobs: Sequence[Job],
    store: Store,
    executor: Executor,
    failures: dict[str, str] | None = None,
    afterwards: float = 0.0,
) -> set[str]:
    """Make the store hold every job's fit and predictions. Returns the keys that were trained.

    It first says how long that will take, with the seconds that come `afterwards`. Given
    `failures`, a job that fails is noted there under its key, and the others go on.
    """
    work = Workload(jobs, store, executor, failures)
    fits, new = len({job.key for job in jobs}), len(work.new_fits)
    log.info("%d fits: %d stored, %d to train", fits, fits - new, new)
    work.passes.require_room()
    untold = f", and the time of {', '.join(work.untold)}" if work.untold else ""
    log.info("This will take %s%s.", about(work.seconds + afterwards), untold)
    with timetable("Training", work.seconds) as clock:
        return work.carry_out(clock)


class Workload:
    """What the store lacks of some jobs, and how long that should take."""

    def __init__(
        self,
        jobs: Sequence[Job],
        store: Store,
        executor: Executor,
        failures: dict[str, str] | None = None,
    ) -> None:
        self._store, self._executor, self._failures = store, executor, failures
        self._pending = pending_work(jobs, store)
        first = [work.job.first_stage for work in self._pending if work.job.first_stage]
        self._first = pending_work(first, store)
        self.new_fits = {work.job.key for work in self._pending if not work.fitted}
        self.passes = Passes(chain(*map(self._needs, (*self._first, *self._pending))), store)

    @cached_property
    def _stages(self) -> list[Stage]:
        sizes = self._executor.cores, self._executor.machines
        return [*stages_of(self._first, *sizes), *stages_of(self._pending, *sizes)]

    @cached_property
    def _pass_seconds(self) -> list[float | None]:
        return [frozen.expected_seconds(inputs) for frozen, inputs in self.passes.missing]

    @property
    def seconds(self) -> float:
        return sum(filter(None, self._pass_seconds)) + sum(each.seconds for each in self._stages)

    @property
    def untold(self) -> list[str]:
        """The members and encoders whose time is not known, and so is not in `seconds`."""
        passes = zip(self.passes.missing, self._pass_seconds, strict=True)
        members = (name for stage in self._stages for name in stage.untold)
        return list(dict.fromkeys([*(str(f) for (f, _), s in passes if s is None), *members]))

    def carry_out(self, clock: Timetable) -> set[str]:
        for job in (work.job for work in self._pending):
            if job.blueprint.plugin and job.blueprint.plugin.version is None:
                self._store.forget_at_exit(job.key)
        # Passes come first, while no worker takes any memory.
        for gap, seconds in zip(self.passes.missing, self._pass_seconds, strict=True):
            with clock.step(seconds or 0), self._unless_jobs_may_fail():
                self.passes.run(*gap)
        for stage in self._stages:
            self._run(stage, clock)
        return self.new_fits - set(self._failures or ())

    def _unless_jobs_may_fail(self) -> suppress:
        """In a study, an encoder's error is met again in each job that reads it, and fails that."""
        return suppress(*([] if self._failures is None else [Exception]))

    def _needs(self, work: Pending) -> list[Need]:
        with self._unless_jobs_may_fail():
            return needs_of(work.job)
        return []

    def _run(self, stage: Stage, clock: Timetable) -> None:
        failures, ready, shared_costs = self._failures, [], {}
        with clock.step(stage.preparing):
            for work in stage.work:
                first = work.job.first_stage
                if failures is not None and first and first.key in failures:
                    failures[work.job.key] = failures[first.key]
                    continue
                try:
                    shared_costs[work.job.key] = self._prepare(work)
                    ready.append(work)
                except Exception as error:
                    if failures is None:
                        raise
                    self._fail(Failure.of(work.job, error))
        if not ready:
            return
        run = run_job if failures is None else _try_job
        results = iter(self._executor.execute(run, ready, self._store))
        for work in ready:
            # Jobs end in about the order in which they start.
            with clock.step(stage.shares[work.job.key]):
                result = next(results)
                if isinstance(result, Outcome):
                    _keep(result, self._store, shared_costs[result.key])
                else:
                    self._fail(result)
        next(results, None)

    def _prepare(self, work: Pending) -> dict[str, Any]:
        """Compute what its folds share, before its clock starts. Returns its passes' times."""
        job = work.job
        passes, work.lots = self.passes.bring(job)
        job.blueprint.build().prepare(
            next(iter(job.targets.values())) if work.fitted else job.train.texts
        )
        return {"passes": passes} | ({"trunk_seconds": sum(passes.values())} if passes else {})

    def _fail(self, failure: Failure) -> None:
        if self._failures is None:
            raise RuntimeError(failure.message)
        log.warning("%s", failure.message)
        self._failures[failure.key] = failure.message


def _can_be_sent(group: list[Pending]) -> bool:
    try:
        for work in group:
            _ = work.job.blueprint.own_parts
    except AffrontError as error:
        log.warning("%s Until then, all members run in this process.", error)
        return False
    return True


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
