"""The time of a head on RoBERTa-large's trunk, against Trainer on the whole checkpoint.

    python benchmarks/trunk_speed.py OLID_FOLDER

A fit is one of five folds of OLID. Trainer gets three epochs of task a, each with half of the
commoner class, and the head learns all tasks with its defaults. Trainer's fit and the passes are
extrapolated from a few batches, spread evenly from the shortest texts to the longest. That spares
Trainer nearly all padding. The heads are timed as a whole run, on the first layer's states, which
cost them what any other layer's do. Needs the extras `neural` and `benchmarks`.

Targets: the pass and five fits in 1/12 of Trainer's one fit, and a further fit in 1/500 of it.
Without VNNI, the pass in int8 is 1.9 times as fast as in float32.
"""

import argparse
import math
import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from fitting import HAS_BF16, fit_trainer, in_a_fresh_process
from torch.optim.optimizer import register_optimizer_step_post_hook

import affront
from affront.corpora.datasets import load_corpus
from affront.data.dataset import Dataset
from affront.encoders.passes import Precision
from affront.encoders.tokenising import Ids
from affront.encoders.trunk import Trunk
from affront.models.finetuning.multitask import MultiTaskSettings

CHECKPOINT, LAYERS, FOLDS, EPOCHS = "FacebookAI/roberta-large", 16, 5, 3
TRAINER = MultiTaskSettings(checkpoint=CHECKPOINT, epochs=1, batch_size=16, max_tokens=128)


def fit_seconds(fit: Callable[[], object], steps: int) -> float:
    """Of a fit of so many steps. The first step also allocates, so it counts with the loading."""
    ends: list[float] = []
    register_optimizer_step_post_hook(lambda *_: ends.append(time.perf_counter()))
    started = time.perf_counter()
    fit()
    return time.perf_counter() - started + (steps - len(ends)) * np.diff(ends).mean()


def time_trainer(olid: Dataset, lengths: np.ndarray, timed_steps: int) -> float:
    harmless = np.flatnonzero(olid.labels["a"] == 0)
    left_out = np.random.default_rng(0).permutation(harmless)[len(harmless) // 2 :]
    taken = np.setdiff1d(np.arange(len(olid)), left_out)
    steps = EPOCHS * math.ceil(len(taken) * (1 - 1 / FOLDS) / TRAINER.batch_size)
    rows = olid.take(taken[even_batches(lengths[taken], TRAINER.batch_size, timed_steps)])
    in_order = {"train_sampling_strategy": "sequential", "bf16": HAS_BF16}
    return fit_seconds(partial(fit_trainer, TRAINER, rows, **in_order), steps)


def time_pass(precision: Precision, sample: list[Ids], all_tokens: int) -> float:
    started = time.perf_counter()
    with Trunk.of(CHECKPOINT, [LAYERS], precision).loaded() as run:
        loaded = time.perf_counter()
        list(run(sample))
        per_token = (time.perf_counter() - loaded) / sum(map(len, sample))
    return loaded - started + per_token * all_tokens


def time_heads(olid: Path) -> float:
    """Of a run of five fits, with its scores, once another has stored the pass."""
    head = {"notation": "Head", "checkpoint": CHECKPOINT, "layers": 1}
    with TemporaryDirectory() as store:
        affront.run({"members": [head | {"epochs": 1, "folds": 1}]}, olid, store=store)
        started = time.perf_counter()
        affront.run({"members": [head]}, olid, folds=FOLDS, store=store)
        return time.perf_counter() - started


def even_batches(lengths: np.ndarray, size: int, count: int) -> np.ndarray:
    """Rows, batch after batch. The first batch, which is not timed as a step, is the median one."""
    order = np.argsort(lengths, kind="stable")
    middles = np.r_[0.5, (np.arange(count) + 0.5) / count] * len(order)
    return np.concatenate(
        [order[start : start + size] for start in middles.astype(int) - size // 2]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("olid", type=Path, help="OLID's folder")
    parser.add_argument("--steps", type=int, default=12, help="batches to time")
    given = parser.parse_args()
    os.environ["AFFRONT_DEVICE"] = "cpu"
    olid = load_corpus(given.olid).train
    ids = Trunk.of(CHECKPOINT, [LAYERS]).encode(olid.texts, TRAINER.max_tokens)
    lengths = np.array([*map(len, ids)])
    sample = [ids[row] for row in even_batches(lengths, 32, given.steps)]

    theirs = in_a_fresh_process(time_trainer, olid, lengths, given.steps)
    in_int8, in_float32 = (
        in_a_fresh_process(time_pass, precision, sample, lengths.sum())
        for precision in ("int8", "float32")
    )
    heads = time_heads(given.olid)
    print("| What is timed | Seconds | Over Trainer's fit |\n|---|---|---|")
    for name, seconds in {
        "Trainer's fit": theirs,
        "The pass in float32": in_float32,
        "The pass in int8": in_int8,
        "That pass and five fits": in_int8 + heads,
        "Each further fit": heads / FOLDS,
    }.items():
        print(f"| {name} | {seconds:.0f} | 1/{theirs / seconds:.1f} |")
    print(f"\nThe pass is {in_float32 / in_int8:.2f} times as fast in int8 as in float32.")


if __name__ == "__main__":
    main()
