"""Before jobs run, the store gets the frozen passes of all the texts that they read."""

import shutil
import time
from collections import defaultdict
from collections.abc import Generator, Iterable
from dataclasses import replace
from typing import Any

from rich.filesize import decimal

from affront._base.errors import AffrontError, option
from affront._base.files import digest
from affront._base.progress import log
from affront.features.frozen import FrozenPass, Inputs, Need, gaps, in_lots
from affront.models.capabilities import ReadsFrozen
from affront.store import lots
from affront.store.entries import Store
from affront.training.jobs import Job


def needs_of(job: Job) -> list[Need]:
    if not issubclass(job.blueprint.member_type, ReadsFrozen):
        return []
    member: Any = job.blueprint.build()
    others = (each.texts for each in job.auxiliary)
    parts = (job.train.texts, job.dev.texts, *others, *job.targets.values())
    return [need for texts in parts if len(texts) for need in member.frozen_needs(texts)]


class Passes:
    """What the store has of these needs. `missing` has the passes that would give the rest."""

    def __init__(self, needs: Iterable[Need], store: Store) -> None:
        self._store = store
        joined: dict[FrozenPass, Need] = {}
        wanted: defaultdict[str, set[str]] = defaultdict(set)
        for need in needs:
            earlier = joined.get(need.frozen, need)
            joined[need.frozen] = replace(need, inputs={**earlier.inputs, **need.inputs})
        for frozen, need in joined.items():
            for output in frozen.outputs:
                wanted[frozen.key(output)] |= need.inputs.keys()
        self._kept = {key: lots.find(store, key, names) for key, names in wanted.items()}
        self.missing = gaps(joined.values(), lambda need, each: self._of(need, each).keys())

    def require_room(self) -> None:
        """Say how much disk the passes will take, and refuse if that is not free."""
        needed, folder = 0, self._store.folder
        for frozen, inputs in self.missing:
            size = frozen.expected_bytes(inputs)
            disk = f", which takes {decimal(size)} of disk" if size else ""
            log.info("To run once: %s, on %s texts%s", frozen, f"{len(inputs):,}", disk)
            needed += size
        existing = next(each for each in (folder, *folder.parents) if each.exists())
        if needed and needed > (free := shutil.disk_usage(existing).free):
            raise AffrontError(
                f"The frozen layers' states need {decimal(needed)}, and the disk of {folder} has "
                f"{decimal(free)} free. Make room, for instance with `affront store --max-size`, "
                f"name another disk with {option('--store')}, or lower max_tokens."
            )

    def run(self, frozen: FrozenPass, inputs: Inputs) -> None:
        for _ in self.lot_by_lot(frozen, inputs):
            pass

    def lot_by_lot(self, frozen: FrozenPass, inputs: Inputs) -> Generator[float, None, None]:
        """Run one of the missing passes. After keeping each lot, yield the share that is done."""
        total, done = sum(map(len, inputs.values())), 0
        started = time.perf_counter()
        for lot in in_lots(frozen, inputs):
            seconds = time.perf_counter() - started
            for output, arrays in lot.items():
                share, key = frozen.share_of_time(output), frozen.key(output)
                self._kept[key] |= lots.keep(self._store, key, arrays, seconds * share, frozen.name)
            done += sum(len(inputs[name]) for name in arrays)
            yield done / max(1, total)
            started = time.perf_counter()

    def bring(self, job: Job) -> tuple[dict[str, float], set[lots.Lot]]:
        """Tell the job's pools where its outputs lie.

        Returns the seconds that each pass took, under a name that its readers share, and the lots.
        """
        read: defaultdict[tuple[FrozenPass, Any], dict[str, lots.Kept]] = defaultdict(dict)
        for need in needs_of(job):
            for output in need.frozen.outputs:
                kept = self._of(need, output)
                found = {name: kept[name] for name in need.inputs if name in kept}
                need.remembered(output).update(found)
                read[need.frozen, output] |= found
        seconds: dict[str, float] = {}
        for (frozen, _), found in read.items():
            name = digest([frozen.key("any"), job.blueprint.settings.normaliser])[:32]
            seconds[name] = max(seconds.get(name, 0), sum(each.seconds for each in found.values()))
        return seconds, {each.lot for found in read.values() for each in found.values()}

    def _of(self, need: Need, output: Any) -> dict[str, lots.Kept]:
        return self._kept[need.frozen.key(output)]
