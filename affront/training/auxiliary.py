"""The other corpora that a member asks for: in a first stage, on auxiliary heads, or for spans."""

from collections.abc import Iterable, Sequence
from weakref import WeakKeyDictionary

import numpy as np

from affront._base.errors import AffrontError
from affront._base.files import digest
from affront._base.progress import log
from affront.corpora.declared import declared_auxiliary, declared_extra
from affront.corpora.marked_texts import load_marked_texts
from affront.data.dataset import ABSENT, Corpus, Dataset
from affront.data.duplicates import duplicate_key
from affront.data.resampling import resample
from affront.data.tasks import with_classes
from affront.features.texts import Texts
from affront.models.base import OtherCorpus
from affront.models.blueprint import Blueprint
from affront.tables.frames import located_file
from affront.training.extra_rows import new_rows, texts_of, unseen_rows

# A study plans each of its cells apart, and would read the same files for each.
_READ: WeakKeyDictionary[Corpus, dict[object, list[Dataset]]] = WeakKeyDictionary()


def auxiliary_rows(blueprint: Blueprint, corpus: Corpus) -> list[Dataset]:
    """Each auxiliary corpus, without duplicates of the training and test texts or of the others."""
    wanted = blueprint.capabilities
    if not wanted.auxiliary:
        return []
    read, key = _READ.setdefault(corpus, {}), (tuple(wanted.auxiliary), wanted.auxiliary_rows)
    if key not in read:
        sources = [declared_auxiliary(source, corpus) for source in wanted.auxiliary]
        for source in sources:
            if any(task.name in source.soft and not task.rated for task in source.tasks):
                # `first_stage` and `extra` drop its copies of test texts, and warn that a model
                # labelled it.
                raise AffrontError(
                    f"{source.name} has a model's confidences in place of labels of its own. "
                    "Name it as `first_stage` or `extra` instead of `auxiliary`."
                )
            log.info("Read auxiliary rows from %s.", source.reading)
            log.info("Auxiliary heads for %s: %s", source.name, with_classes(source.tasks))
        read[key] = unseen_rows(sources, corpus, wanted.auxiliary_rows)
    return read[key]


def first_stage_rows(name: str, blueprint: Blueprint, corpus: Corpus) -> Dataset | None:
    """The rows of the member's `first_stage`, if it has one."""
    wanted = blueprint.capabilities
    if not wanted.first_stage:
        return None
    read = _READ.setdefault(corpus, {})
    key = (tuple(wanted.first_stage), wanted.first_stage_rows, blueprint.tasks)
    if key not in read:
        sources = [declared_extra(source, corpus) for source in wanted.first_stage]
        rows, warnings = new_rows(sources, corpus, blueprint.tasks, wanted.first_stage_rows)
        for sentence in warnings:
            log.warning("In the first stage of %s: %s", name, sentence)
        read[key] = [rows]
    return read[key][0]


def as_taught(rows: Dataset, with_context: bool) -> OtherCorpus:
    """The corpus with its weighted targets.

    A row counts about as much as one of the fold's does for one task. Classes are weighted by the
    inverse square root of their sizes, and a task that shows only one is left out.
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
    return OtherCorpus(texts_of(rows, with_context), [target / len(targets) for target in targets])


def marked_texts(blueprint: Blueprint) -> OtherCorpus | None:
    """All the rows of a member's `spans`."""
    wanted = blueprint.capabilities
    if not wanted.spans:
        return None
    if blueprint.with_context:
        raise AffrontError(
            'The texts of `spans` have no second text. Give that member ignore = ["context"].'
        )
    read = [load_marked_texts(located_file(source)) for source in wanted.spans]
    spans = [marks for _, by_text in read for marks in by_text]
    if not any(spans):
        raise AffrontError("No text of `spans` has a span, so a token head could learn nothing.")
    log.info("Read %d texts with spans.", len(spans))
    return OtherCorpus(Texts(text for texts, _ in read for text in texts), (), spans)


def unseen_marks(marked: OtherCorpus, allowed: np.ndarray, scored: Iterable[Texts]) -> OtherCorpus:
    """The `allowed` rows, but for duplicates of the texts on which a fit is `scored`."""
    barred = {duplicate_key(text) for texts in scored for text in texts}
    keys = marked.texts.each("duplicates", lambda pool: [*map(duplicate_key, pool)])
    rows = np.array([row for row in allowed if keys[row] not in barred], np.intp)
    spans = marked.spans or ()
    return OtherCorpus(marked.texts.take(rows), (), [spans[row] for row in rows])


def digest_of(corpora: Sequence[OtherCorpus]) -> str:
    return digest(
        [
            [
                list(each.texts),
                list(each.texts.contexts or ()),
                [target.round(6).tolist() for target in each.targets],
                *(each.spans or ()),
            ]
            for each in corpora
        ]
    )
