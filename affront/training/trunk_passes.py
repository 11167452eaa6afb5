"""Before a job on a trunk runs, the store gets the states of all the texts that it reads."""

import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rich.filesize import decimal

from affront._base.errors import AffrontError, option
from affront._base.files import digest
from affront._base.progress import log, progress
from affront.encoders.trunk import Ids, Trunk, name_of
from affront.features.texts import Texts
from affront.models.capabilities import ReadsTrunk
from affront.models.trunk_states import remembered
from affront.store import kept_states
from affront.store.entries import Store
from affront.store.kept_states import Kept
from affront.training.jobs import Job

# For a large encoder on one core, that is 64 MB and the two minutes that a kill may cost.
TOKENS_PER_LOT = 2**15


def require_room(jobs: Sequence[Job], store: Store) -> None:
    """Say how much disk the passes will take, and refuse if that is not free."""
    wanted: dict[Trunk, dict[str, Ids]] = {}
    for trunk, _, rows in (each for job in jobs for each in _read_by(job)):
        wanted.setdefault(trunk, {}).update(rows)
    needed = 0
    for trunk, rows in wanted.items():
        missing = rows.keys() - kept_states.names_in(store, prefix_of(trunk))
        size = trunk.bytes_per_token * sum(len(rows[name]) for name in missing)
        log.info(
            "Trunk, %s: %d texts stored, %d to run, which takes %s of disk",
            *(trunk, len(rows) - len(missing), len(missing), decimal(size)),
        )
        needed += size
    existing = next(each for each in (store.folder, *store.folder.parents) if each.exists())
    if needed and needed > (free := shutil.disk_usage(existing).free):
        raise AffrontError(
            f"The frozen layers' states need {decimal(needed)}, and the disk of {store.folder} has "
            f"{decimal(free)} free. Make room, for instance with `affront store --max-size`, name "
            f"another disk with {option('--store')}, or lower max_tokens."
        )


def bring_states(job: Job, store: Store) -> dict[str, float]:
    """Put the trunk's states into the job's pools, and return the time that they took to make.

    The time is under the trunk's name, which is no key at all for a job without a trunk.
    """
    parts = list(_read_by(job))
    if not parts:
        return {}
    trunk, wanted = parts[0][0], {name: ids for *_, rows in parts for name, ids in rows.items()}
    kept = kept_states.find(store, prefix_of(trunk), wanted.keys())
    if missing := {name: ids for name, ids in wanted.items() if name not in kept}:
        kept |= run_and_keep(store, trunk, missing)
    for _, texts, rows in parts:
        remembered(trunk, texts).update({name: kept[name].states for name in rows})
    return {prefix_of(trunk): sum(each.seconds for each in kept.values())}


def run_and_keep(store: Store, trunk: Trunk, rows: Mapping[str, Ids]) -> dict[str, Kept]:
    """Run the trunk on `rows`, which are by name, and keep what it gives, a lot at a time."""
    kept: dict[str, Kept] = {}
    description = f"Running {trunk} on all {len(rows):,} texts"
    with trunk.loaded() as run, progress(description, sum(map(len, rows.values()))) as advance:
        for names in _new_lots(rows):
            started = time.perf_counter()
            states = dict(zip(names, run([rows[name] for name in names]), strict=True))
            kept |= kept_states.keep(store, prefix_of(trunk), states, time.perf_counter() - started)
            advance(sum(map(len, states.values())))
    return kept


def prefix_of(trunk: Trunk) -> str:
    precision = ["bfloat16"] if trunk.bf16 else []
    return digest([trunk.version, trunk.digest, trunk.layers, *precision])[:32]


def _new_lots(rows: Mapping[str, Ids]) -> Iterator[list[str]]:
    """Texts of like length share a lot, and so need next to no padding."""
    lot: list[str] = []
    tokens = 0
    for name in sorted(rows, key=lambda name: -len(rows[name])):
        if tokens >= TOKENS_PER_LOT:
            yield lot
            lot, tokens = [], 0
        lot.append(name)
        tokens += len(rows[name])
    if lot:
        yield lot


def _read_by(job: Job) -> Iterator[tuple[Trunk, Texts, dict[str, Ids]]]:
    if not issubclass(job.blueprint.member_type, ReadsTrunk):
        return
    member: Any = job.blueprint.build()
    others = (each.texts for each in job.auxiliary)
    for texts in (job.train.texts, job.dev.texts, *others, *job.targets.values()):
        if read := member.trunk_input(texts):
            yield read[0], texts, {name_of(ids): ids for ids in read[1]}
