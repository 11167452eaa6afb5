"""Rows from other corpora, and from NLPR's automatic labellers, that join the training data."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar
from zlib import crc32

import numpy as np

from affront._base.progress import log
from affront.corpora.datasets import load_texts
from affront.corpora.declared import declared_extra, training_keys
from affront.corpora.locating import is_available
from affront.data.dataset import ABSENT, Corpus, Dataset, Task, concatenate
from affront.data.duplicates import duplicate_key
from affront.features.texts import Texts
from affront.labels.options import UNLABELLED
from affront.lexicons.labellers import label_automatically
from affront.lexicons.lexicon import Lexicon
from affront.recipes.plan import is_among
from affront.recipes.recipe import Recipe, RunKeys
from affront.tables.frames import located_file

R = TypeVar("R", bound=RunKeys)


def with_present_corpora(recipe: R) -> R:
    """Move to `extra` those of `extra_if_present` that are present."""
    present = [name for name in recipe.extra_if_present if is_available(name)]
    if absent := [name for name in recipe.extra_if_present if name not in present]:
        log.info("Training without %s: not found under AFFRONT_DATA", ", ".join(absent))
    extra = tuple(dict.fromkeys([*recipe.extra, *present]))
    return recipe.model_copy(update={"extra": extra, "extra_if_present": ()})


def extra_rows(recipe: Recipe, corpus: Corpus, lexicon: Lexicon) -> tuple[Dataset, list[str]]:
    """The rows, and the warnings of `new_rows`."""
    tasks = corpus.train.tasks
    sources = [declared_extra(source, corpus) for source in recipe.extra]
    options = UNLABELLED.but(likely_group=training_keys(corpus).group)
    for file in recipe.auto_label:
        texts = load_texts(located_file(file), options)
        labelled = label_automatically(texts, tasks, lexicon)
        sources.append(replace(labelled, group_names=texts.group_names))
    return new_rows(sources, corpus, [task for task in tasks if is_among(task, recipe.tasks)])


def new_rows(
    sources: Sequence[Dataset], corpus: Corpus, learnt: Sequence[Task] = (), most: int | None = None
) -> tuple[Dataset, list[str]]:
    """`unseen_rows` of sources that have the corpus's tasks, as one dataset.

    With it comes a warning for each source that is one-sided in a task that is `learnt`, and
    for each that does not say which of the corpus's groups its rows belong to.
    """
    kept = unseen_rows(sources, corpus, most)
    ungrouped = [
        f"The extra rows of {rows.name} have no column {group!r}, so they count as other groups."
        for rows in kept
        if (group := training_keys(corpus).group) and rows.group_names is None
    ]
    return concatenate(kept, corpus.train.tasks), _one_sided(kept, learnt) + ungrouped


def _one_sided(sources: Sequence[Dataset], tasks: Sequence[Task]) -> list[str]:
    """A sentence for each source that gives some task only one class."""
    sentences = []
    for source in sources:
        shown = ((task, set(source.labels[task.name].tolist()) - {ABSENT}) for task in tasks)
        if alone := [
            f"only {t.classes[min(own)]} for {t.name}" for t, own in shown if len(own) == 1
        ]:
            sentences.append(
                f"The extra rows of {source.name} are one-sided: they have "
                f"{', and '.join(alone)}. A member may learn to tell their source instead of the "
                "class. MT can take such a corpus as `auxiliary`, on a head of its own."
            )
    return sentences


def unseen_rows(sources: Sequence[Dataset], corpus: Corpus, most: int | None) -> list[Dataset]:
    """Each distinct labelled text once, and none that duplicates a training or test text.

    Every training text is held out in some fold, so all their copies go. `most` is per source.
    """
    own = (corpus.train, *corpus.every_test) if sources else ()
    seen = {key for rows in own for key in rows.duplicate_keys}
    kept = []
    for source in sources:
        labelled = np.any([labels != ABSENT for labels in source.labels.values()], axis=0)
        rows = []
        for row in np.flatnonzero(labelled):
            if (key := duplicate_key(source.texts[row])) not in seen:
                seen.add(key)
                rows.append(row)
        dropped = labelled.sum() - len(rows)
        # By hash, so that a larger draw holds a smaller one.
        turns = [crc32(source.texts[row].encode(errors="replace")) for row in rows]
        drawn = np.array(rows, dtype=np.intp)[np.sort(np.argsort(turns, kind="stable")[:most])]
        log.info("%s: %d extra rows, %d duplicates dropped", source.name, len(drawn), dropped)
        kept.append(source.take(drawn))
    return kept


def texts_of(rows: Dataset, with_context: bool) -> Texts:
    """Another corpus may lack the second text that a member reads. It is then empty."""
    return Texts(rows.texts, (rows.contexts or [""] * len(rows)) if with_context else None)
