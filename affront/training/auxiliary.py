"""The corpora that teach MT's auxiliary heads their own labels."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from affront._base.errors import AffrontError
from affront._base.files import digest
from affront._base.progress import log
from affront.corpora.declared import declared_auxiliary
from affront.data.dataset import ABSENT, Corpus, Dataset
from affront.data.resampling import resample
from affront.data.tasks import with_classes
from affront.models.base import OtherCorpus, Settings
from affront.models.multitask import MultiTaskSettings
from affront.training.extra_rows import texts_of, unseen_rows

# A study plans each of its cells apart, and would read the same files for each.
_READ: WeakKeyDictionary[Corpus, dict[object, list[Dataset]]] = WeakKeyDictionary()


def auxiliary_rows(settings: Settings, corpus: Corpus) -> list[Dataset]:
    """Without duplicates of the training and test texts, or of one another."""
    if not isinstance(settings, MultiTaskSettings):
        return []
    read, key = _READ.setdefault(corpus, {}), (settings.auxiliary, settings.auxiliary_rows)
    if key not in read:
        sources = [declared_auxiliary(source, corpus) for source in settings.auxiliary]
        for source in sources:
            if any(task.name in source.soft and not task.rated for task in source.tasks):
                # That route also drops its copies of test texts, and warns of its labels' origin.
                raise AffrontError(
                    f"{source.name} has a model's confidences in place of labels of its own. "
                    "Name it as `first_stage` or `extra` instead of `auxiliary`."
                )
            log.info("Read auxiliary rows from %s.", source.reading)
            log.info("Auxiliary heads for %s: %s", source.name, with_classes(source.tasks))
        read[key] = unseen_rows(sources, corpus, settings.auxiliary_rows)
    return read[key]


def as_taught(rows: Dataset, with_context: bool) -> OtherCorpus:
    """A row counts about as much as one of the fold's does for one task. Classes are weighted by
    the inverse square root of their sizes, and a task that shows only one is left out.
    """
    targets = []
    for task in rows.tasks:
        labels = rows.labels[task.name]
        if len(set(labels) - {ABSENT}) > 1:
            sample = resample(labels, "sqrt", seed=0)
            targets.append(np.zeros((len(rows), len(task.classes))))
            targets[-1][sample.rows, sample.labels] = sample.weights
    if not targets:
        raise AffrontError(
            f"The auxiliary corpus {rows.name} has rows of two classes for none of its tasks, once "
            "the duplicates of training and test texts are dropped. Take more rows, or none."
        )
    return OtherCorpus(texts_of(rows, with_context), [own / len(targets) for own in targets])


def digest_of(corpora: Sequence[OtherCorpus]) -> str:
    return digest(
        [
            [
                list(each.texts),
                list(each.texts.contexts or ()),
                [own.round(6).tolist() for own in each.targets],
            ]
            for each in corpora
        ]
    )
