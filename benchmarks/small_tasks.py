"""The ensemble of `quick` against its average member, on tasks of 200 to 1,000 rows.

    python benchmarks/small_tasks.py                  # on the corpora's tests
    python benchmarks/small_tasks.py --development    # other draws, on unused training rows

The corpora must lie under AFFRONT_DATA. Choose by the second command, and only report the first.
The target is that the ensemble is never behind its average member beyond noise.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from affront.corpora.declared import load_declared
from affront.data.dataset import ABSENT, Corpus, Dataset, Task
from affront.data.folds import draw_stratified
from affront.metrics.scores import macro_f1
from affront.recipes.data_flags import load_declaration
from affront.recipes.recipe import load_recipe
from affront.store.entries import Store
from affront.training.evaluation import Predictions
from affront.training.running import run_recipe

EXAMPLES = Path(__file__).parents[1] / "examples"
# Each has its declaration, its task, and the number of training rows.
TASKS = [
    ("olid", "a", 200),
    ("olid", "b", 400),
    ("olid", "c", 600),
    ("edos", "sexist", 500),
    ("edos", "category", 300),
    ("edos", "vector", 1000),
    (EXAMPLES / "germeval.toml", "coarse", 300),
    (EXAMPLES / "germeval.toml", "fine", 800),
    ("tweeteval-hate", "hs", 250),
    ("impermium", "Insult", 200),
    (EXAMPLES / "md-agreement.toml", "offensive", 400),
    (EXAMPLES / "gab.toml", "hd", 1000),
]
DEVELOPMENT_SEEDS, DEVELOPMENT_ROWS = (1, 2, 3, 4), 3000


def of_task(rows: Dataset, task: Task) -> Dataset:
    own = Dataset(rows.name, rows.ids, rows.texts, (task,), {task.name: rows.labels[task.name]})
    return own.take(np.flatnonzero(rows.labels[task.name] != ABSENT))


def small_corpora(development: bool) -> Iterator[Corpus]:
    for source, name, size in TASKS:
        corpus = load_declared(load_declaration(source))
        task = next(Task(name, t.classes) for t in corpus.train.tasks if t.name == name)
        rows = of_task(corpus.train, task)
        for seed in DEVELOPMENT_SEEDS if development else (0,):
            drawn = draw_stratified(rows.labels[name], size, seed)
            if development:
                unused = np.delete(np.arange(len(rows)), drawn)
                test = rows.take(np.random.default_rng(0).permutation(unused)[:DEVELOPMENT_ROWS])
            else:
                test = of_task(next(t for t in corpus.tests if name in t.labels), task)
            yield Corpus(rows.take(drawn), (replace(test, name="test"),))


def lead(tested: Predictions, members: np.ndarray) -> str:
    """The ensemble's macro-F1 less the members' mean, with its paired bootstrap interval."""
    answers, n_classes = np.vstack([tested.ensemble.labels, members]), len(tested.task.classes)

    def on(rows: np.ndarray) -> float:
        ensemble, *alone = (macro_f1(tested.gold[rows], own[rows], n_classes) for own in answers)
        return ensemble - np.mean(alone)

    size = len(tested.gold)
    draws = np.random.default_rng(0).integers(size, size=(2000, size))
    low, high = np.percentile([*map(on, draws)], [2.5, 97.5])
    return f"{on(np.arange(size)):+z.3f} ({low:z.3f} to {high:z.3f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--development", action="store_true")
    development = parser.parse_args().development
    print("| Task | Rows | Classes | Ensemble | Less its average member | Less the average raw |")
    print("|---|---|---|---|---|---|")
    for corpus in small_corpora(development):
        run = run_recipe(load_recipe("quick"), corpus, Store(), workers=-1)
        tested, result, (task,) = run.predictions[-1], run.results[-1].score, corpus.train.tasks
        cells = [
            f"{corpus.train.name}, `{task.name}`",
            f"{len(corpus.train):,}",
            str(len(task.classes)),
            f"{result.macro_f1:.3f} ({result.low:.3f} to {result.high:.3f})",
            lead(tested, tested.alone.argmax(2).T),
            lead(tested, tested.votes.argmax(2).T),
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
