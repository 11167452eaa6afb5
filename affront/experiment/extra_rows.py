"""Rows from other corpora, and from NLPR's automatic labellers, that join the training data."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from affront._base.progress import log
from affront.data.dataset import ABSENT, Dataset
from affront.data.duplicates import duplicate_key
from affront.data.loading import load_extra, load_texts
from affront.experiment.recipe import Recipe
from affront.lexicons.labellers import label_automatically
from affront.lexicons.lexicon import Lexicon


def extra_rows(
    recipe: Recipe, train: Dataset, tests: Sequence[Dataset], lexicon: Lexicon
) -> Dataset:
    """Each distinct text once, and none that duplicates a training or test text.

    Every training text is held out in some fold, so all their copies go.
    """
    sources = [load_extra(source, train.tasks) for source in recipe.extra]
    sources += [
        label_automatically(load_texts(Path(file)), train.tasks, lexicon)
        for file in recipe.auto_label
    ]
    seen = (
        {duplicate_key(text) for rows in (train, *tests) for text in rows.texts}
        if sources
        else set()
    )
    kept = []
    for source in sources:
        labelled = np.any([labels != ABSENT for labels in source.labels.values()], axis=0)
        rows = []
        for row in np.flatnonzero(labelled):
            if (key := duplicate_key(source.texts[row])) not in seen:
                seen.add(key)
                rows.append(row)
        log.info(
            "%s: %d extra rows, %d duplicates dropped",
            source.name,
            len(rows),
            labelled.sum() - len(rows),
        )
        kept.append(source.take(np.array(rows, dtype=np.intp)))
    return Dataset(
        ", ".join(source.name for source in kept),
        [id_ for source in kept for id_ in source.ids],
        [text for source in kept for text in source.texts],
        train.tasks,
        {
            name: np.concatenate([own[:0], *(source.labels[name] for source in kept)])
            for name, own in train.labels.items()
        },
    )
