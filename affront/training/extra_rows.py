"""Rows from other corpora, and from NLPR's automatic labellers, that join the training data."""

from collections.abc import Sequence
from zlib import crc32

import numpy as np

from affront._base.progress import log
from affront.corpora.declared import declared_extra
from affront.corpora.loading import load_texts
from affront.data.dataset import ABSENT, Corpus, Dataset, concatenate
from affront.data.duplicates import duplicate_key
from affront.files.frames import located_file
from affront.lexicons.labellers import label_automatically
from affront.lexicons.lexicon import Lexicon
from affront.recipes.recipe import Recipe


def extra_rows(recipe: Recipe, corpus: Corpus, lexicon: Lexicon) -> Dataset:
    tasks = corpus.train.tasks
    sources = [declared_extra(source, corpus) for source in recipe.extra]
    sources += [
        label_automatically(load_texts(located_file(file)), tasks, lexicon)
        for file in recipe.auto_label
    ]
    return new_rows(sources, corpus)


def new_rows(sources: Sequence[Dataset], corpus: Corpus, most: int | None = None) -> Dataset:
    """Each distinct labelled text once, and none that duplicates a training or test text.

    Every training text is held out in some fold, so all their copies go. `most` is per source.
    """
    own = (corpus.train, *corpus.tests) if sources else ()
    seen = {duplicate_key(text) for rows in own for text in rows.texts}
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
    return concatenate(kept, corpus.train.tasks)
