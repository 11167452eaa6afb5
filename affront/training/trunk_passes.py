"""Before a job on a trunk runs, the store gets the states of all the texts that it reads."""

import shutil
from collections.abc import Iterator, Sequence

from rich.filesize import decimal

from affront._base.errors import AffrontError
from affront._base.progress import log
from affront.encoders.trunk import Ids, Trunk, name_of
from affront.features.texts import Texts
from affront.models.pretrained import Pretrained
from affront.models.trunk_states import remembered
from affront.training import kept_states
from affront.training.jobs import Job
from affront.training.store import Store


def require_room(jobs: Sequence[Job], store: Store) -> None:
    """Say how much disk the passes will take, and refuse if that is not free."""
    wanted: dict[Trunk, dict[str, Ids]] = {}
    for trunk, _, rows in (each for job in jobs for each in _read_by(job)):
        wanted.setdefault(trunk, {}).update(rows)
    needed = 0
    for trunk, rows in wanted.items():
        missing = rows.keys() - kept_states.names_in(store, trunk)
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
            "another disk with --store, or lower max_tokens."
        )


def bring_states(job: Job, store: Store) -> dict[str, float]:
    """Put the trunk's states into the job's pools, and return the time that they took to make.

    The time is under the trunk's name, which is no key at all for a job without a trunk.
    """
    parts = list(_read_by(job))
    if not parts:
        return {}
    trunk, wanted = parts[0][0], {name: ids for *_, rows in parts for name, ids in rows.items()}
    kept = kept_states.find(store, trunk, wanted.keys())
    if missing := {name: ids for name, ids in wanted.items() if name not in kept}:
        kept |= kept_states.compute(store, trunk, missing)
    for _, texts, rows in parts:
        remembered(trunk, texts).update({name: kept[name].states for name in rows})
    return {kept_states.prefix_of(trunk): sum(each.seconds for each in kept.values())}


def _read_by(job: Job) -> Iterator[tuple[Trunk, Texts, dict[str, Ids]]]:
    if not issubclass(job.blueprint.member_type, Pretrained):
        return
    member = job.blueprint.build()
    assert isinstance(member, Pretrained)
    if member.trunk:
        others = (each.texts for each in job.auxiliary)
        for texts in (job.train.texts, job.dev.texts, *others, *job.targets.values()):
            yield member.trunk, texts, {name_of(ids): ids for ids in member.token_ids(texts)}
