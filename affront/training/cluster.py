"""Jobs on a Ray cluster. Only the driver touches the store and the user's files."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from joblib import effective_n_jobs

from affront._base.errors import AffrontError, option, require_extra
from affront._base.state import State
from affront.encoders.hub import checkpoint_revision
from affront.store.entries import Store
from affront.store.lots import Lot
from affront.training.jobs import Failure, Job, Outcome
from affront.training.local_ray import kept_to_this_machine
from affront.training.pending import Pending
from affront.training.workers import Executor, JobRunner

FolderContents = dict[str, bytes]

_RESOURCES = {"num_cpus": "CPU", "num_gpus": "GPU"}


@contextmanager
def on_ray(address: str, workers: int | None = None) -> Iterator[Executor]:
    """`address` is Ray's: `local` starts a cluster of `workers` CPUs, and `auto` finds one."""
    require_extra("ray", option("--ray"))
    with kept_to_this_machine() if address == "local" else nullcontext():
        import ray

        if ray.is_initialized():
            yield _executor()
            return
        quiet: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
        if address == "local":
            ray.init(address, num_cpus=effective_n_jobs(workers or -1), **quiet)
        else:
            try:
                ray.init(address, **quiet)
            except (ConnectionError, ValueError) as error:
                raise AffrontError(
                    f"Found no Ray cluster at {address!r}. Start one, or use "
                    f"{option('--ray', 'local')}."
                ) from error
        try:
            yield _executor()
        finally:
            ray.shutdown()


def demands(job: Job, nodes: list[dict[str, float]]) -> dict[str, float]:
    """A neural member takes a GPU where the cluster has any, and otherwise a machine."""
    if not job.is_heavy:
        return {"num_cpus": 1}
    if any(node.get("GPU") for node in nodes):
        return {"num_cpus": 1, "num_gpus": 1}
    return {"num_cpus": min((node["CPU"] for node in nodes if node.get("CPU")), default=1)}


def capacity(wanted: dict[str, float], nodes: list[dict[str, float]]) -> int:
    """How many jobs with these demands can run at once. A job cannot span machines."""
    needs = {_RESOURCES[option]: amount for option, amount in wanted.items()}
    return int(sum(min(node.get(r, 0) // need for r, need in needs.items()) for node in nodes))


def _checkpoints(job: Job) -> dict[str, str]:
    """The checkpoints that a worker reads itself, by setting."""
    settings = job.blueprint.settings
    named = {key: getattr(settings, key) for key in settings.read_by_workers}
    return {key: value for key, value in named.items() if value and key not in settings.unread}


def folders_to_send(job: Job) -> dict[str, Path]:
    """The local folders that a job reads, by setting. A worker fetches a name on the Hub itself."""
    paths = {key: Path(name).expanduser() for key, name in _checkpoints(job).items()}
    return {key: path for key, path in paths.items() if path.is_dir()}


def pinned(job: Job) -> Job:
    """The job with the driver's commit in each name on the Hub, whose weights its key stands for.

    A bare name would give a worker whatever commit its own cache has, or the newest.
    """
    commits = {
        key: f"{name.partition('@')[0]}@{commit}"
        for key, name in _checkpoints(job).items()
        if (commit := checkpoint_revision(name))
    }
    return _with_settings(job, commits)


def _with_settings(job: Job, changes: dict[str, str]) -> Job:
    if not changes:
        return job
    settings = job.blueprint.settings.model_copy(update=changes)
    return replace(job, blueprint=replace(job.blueprint, settings=settings))


def read_folder(folder: Path) -> FolderContents:
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}


def run_remotely(
    run: JobRunner, job: Job, state: State | None, **folders: FolderContents
) -> Outcome | Failure:
    with tempfile.TemporaryDirectory() as temporary:
        for key, files in folders.items():
            Path(temporary, key).mkdir()
            for name, content in files.items():
                Path(temporary, key, name).write_bytes(content)
        moved = {key: str(Path(temporary, key)) for key in folders}
        return run(_with_settings(job, moved), state, Path(temporary, "scratch"))


@dataclass(frozen=True)
class _SentLot:
    """A `Lot` on a worker, which reads it from Ray's object store in place of the driver's disk."""

    reference: Any

    @cached_property
    def _values(self) -> np.ndarray:
        import ray

        return ray.get(self.reference)

    def rows(self, start: int, end: int) -> np.ndarray:
        return self._values[start:end]


def _nodes() -> list[dict[str, float]]:
    import ray

    return [node["Resources"] for node in ray.nodes() if node["Alive"]]


def _executor() -> Executor:
    nodes = _nodes()
    machines = capacity({"num_gpus": 1}, nodes) or len(nodes)
    return Executor(_execute, max(1, capacity({"num_cpus": 1}, nodes)), machines)


def _execute(run: JobRunner, group: list[Pending], store: Store) -> Iterator[Outcome | Failure]:
    import ray

    nodes = _nodes()
    wanted = demands(group[0].job, nodes)
    # Ray repeats a task whose worker dies, and a repeated job gives the same numbers.
    # Only a GPU that is asked for here, and not through `options`, is freed after each task.
    task = ray.remote(max_retries=3, **wanted)(run_remotely)
    sent = cache(lambda folder: ray.put(read_folder(folder)))
    lots = {lot: ray.put(lot.rows(0, lot.shape[0])) for lot in {x for w in group for x in w.lots}}
    ray.util.register_serializer(Lot, serializer=lots.get, deserializer=_SentLot)
    # Each job carries its texts and features, so only a few more are sent than can run.
    at_once = 2 * max(1, capacity(wanted, nodes))
    waiting, running = iter(group), dict[Any, Job]()
    while True:
        for work in islice(waiting, at_once - len(running)):
            folders = {key: sent(folder) for key, folder in folders_to_send(work.job).items()}
            running[task.remote(run, pinned(work.job), work.state(store), **folders)] = work.job
        if not running:
            return
        (done,), _ = ray.wait(list(running))
        job = running.pop(done)
        try:
            yield ray.get(done)
        except ray.exceptions.RayError as error:
            yield Failure.of(job, error)
