"""The part of each job that the store lacks."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from itertools import accumulate, chain, pairwise

from affront._base.state import State, load_state
from affront.features.texts import Texts
from affront.store.entries import Store
from affront.store.lots import Lot
from affront.training.jobs import Job
from affront.training.splits import Part


@dataclass(eq=False)
class Pending:
    """A job cut down to what the store lacks, and whether the store has its fit.

    `lots` hold the frozen outputs that it reads, which another machine must be sent.
    """

    job: Job
    fitted: bool
    lots: Set[Lot] = frozenset()

    def state(self, store: Store) -> State | None:
        source = self.job if self.fitted else self.job.first_stage
        return load_state(store.fit_folder(source.key)) if source else None


def pending_work(jobs: Sequence[Job], store: Store) -> list[Pending]:
    # Members that differ in name alone have one key, and train once.
    distinct = {job.key: job for job in jobs}.values()
    return _with_a_pool_for_predicting([w for job in distinct if (w := _pending(job, store))])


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
