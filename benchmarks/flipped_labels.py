"""How many of the errors that all members share are wrong labels.

    python benchmarks/flipped_labels.py [CORPUS]

It flips one label in twenty of the corpus's first task, which must have two classes, and runs
`quick`. The corpus's own wrong labels are not known, so they count against the list.
"""

import argparse
from dataclasses import replace

import numpy as np

from affront.corpora.datasets import load_corpus
from affront.data.dataset import Corpus
from affront.metrics.scores import share_of
from affront.recipes.recipe import load_recipe
from affront.store.entries import Store
from affront.studies.errors import list_errors
from affront.training.running import run_recipe

FLIPPED_SHARE = 0.05


def shown(marks: list[bool]) -> str:
    share = share_of(np.array(marks))
    return f"{share.value:.0%} ({share.low:.0%} to {share.high:.0%}) of {len(marks):,}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", nargs="?", default="olid")
    rows = load_corpus(parser.parse_args().corpus).train
    task = rows.tasks[0]
    is_flipped = np.random.default_rng(0).random(len(rows)) < FLIPPED_SHARE
    rows = replace(rows, tasks=(task,), labels={task.name: rows.labels[task.name] ^ is_flipped})
    (oof,) = run_recipe(load_recipe("quick"), Corpus(rows), Store(), workers=-1).predictions
    flipped = {id_ for id_, flip in zip(rows.ids, is_flipped, strict=True) if flip}
    listed = [error["id"] for error in list_errors(oof) if error["unanimous"]]
    print("Flipped, among the listed rows:", shown([id_ in flipped for id_ in listed]))
    print("The same, among the most confident:", shown([id_ in flipped for id_ in listed[:100]]))
    print("Listed, among the flipped rows:", shown([id_ in set(listed) for id_ in flipped]))


if __name__ == "__main__":
    main()
