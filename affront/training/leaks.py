"""Keep out of training the rows that would give a scored row away: its copies, and its group."""

from dataclasses import replace

import numpy as np

from affront._base.errors import AffrontError
from affront.corpora.declared import training_keys
from affront.data.dataset import Corpus, Dataset
from affront.data.overlap import in_groups, repeats, shared_rows
from affront.recipes.recipe import Recipe

_ACCEPT = (
    "To score the split as it is, on groups that were seen, set shared_groups = true in [data]."
)


def without_leaks(corpus: Corpus, recipe: Recipe) -> tuple[Corpus, list[str]]:
    """The corpus without those training rows, and a sentence on each kind that was left out.

    The tests stay whole. So does a development set that is held out, but for its rows that would
    give a test away, since it sets the combiner.
    """
    train, findings = corpus.train, []
    everywhere = np.ones(len(train), bool)
    scored = [(f"the test set {t.name}", t, everywhere) for t in corpus.every_test if t.has_labels]
    if recipe.hold_out == "dev" and train.dev is not None:
        scored.append(("the development set", train.take(np.flatnonzero(train.dev)), ~train.dev))
    kept = everywhere.copy()
    for name, rows, may_go in scored:
        leaking = {"repeat a text of": repeats(train, rows) & may_go}
        if not training_keys(corpus).shared_groups:
            leaking["share a group with"] = shared = in_groups(train, rows.named_groups) & may_go
            # The rest would no longer be the training set of that split.
            if 2 * shared.sum() > may_go.sum():
                raise AffrontError(
                    f"{shared.sum():,} of the {may_go.sum():,} training rows share a group with "
                    f"{name}, so this split cannot keep the groups apart. Split the rows by "
                    f"group. {_ACCEPT}"
                )
        for link, marked in leaking.items():
            if count := np.count_nonzero(marked & kept):
                advice = f" {_ACCEPT}" * ("group" in link)
                findings.append(
                    f"Training rows that {link} {name} are left out: {count:,}.{advice}"
                )
            kept &= ~marked
        if not (kept & may_go).any() and may_go.any():
            raise AffrontError(
                f"Every training row also occurs in {name}, and none of those may train. Name "
                "other rows to score."
            )
    if not kept.all():
        corpus = replace(corpus, train=train.take(np.flatnonzero(kept)))
    return corpus, findings + _of_blind_tests(corpus.train, corpus.tests)


def _of_blind_tests(train: Dataset, tests: tuple[Dataset, ...]) -> list[str]:
    """A blind test gets no score to flatter, so it takes no row out of training."""
    return [
        f"{len(shared):,} of the {len(test):,} rows of the blind test set {test.name} also occur "
        "in the training data."
        for test in tests
        if not test.has_labels and (shared := shared_rows(train, test)[0])
    ]
