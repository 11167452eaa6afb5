"""The time of best-large's members on a trunk, against Trainer on the whole checkpoint.

    python benchmarks/trunk_speed.py OLID_FOLDER

A fit is one fold of OLID, and both systems get the rows and epochs that the member would take. Each
runs the same few batches, spread evenly from the shortest texts to the longest, and the mean step
is extrapolated to the whole fit. That spares Trainer nearly all padding. Loading counts once for
each fit. Needs the extras `neural` and `benchmarks`.

Targets: the pass and five fits in less than Trainer's one fit, a further fit in a seventh of it,
and under 12 GB.
"""

import argparse
import math
import os
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from affront.models.trunk_states import trunk_rows
from fitting import HAS_BF16, fit_member, fit_trainer, in_a_fresh_process
from memory import peak_gigabytes
from torch.optim.optimizer import register_optimizer_step_post_hook

from affront.corpora.datasets import load_corpus
from affront.data.dataset import Dataset
from affront.features.texts import Texts
from affront.lexicons.lexicon import load_lexicon
from affront.models.finetuning.multitask import MultiTask, MultiTaskSettings
from affront.recipes.plan import make_plan
from affront.recipes.recipe import load_recipe

FOLDS = 5


def fit_seconds(fit: Callable[[], object], steps: int) -> float:
    """Of a fit of so many steps. The first step also allocates, so it counts with the loading."""
    ends: list[float] = []
    register_optimizer_step_post_hook(lambda *_: ends.append(time.perf_counter()))
    started = time.perf_counter()
    fit()
    return time.perf_counter() - started + (steps - len(ends)) * np.diff(ends).mean()


def time_trainer(settings: MultiTaskSettings, rows: Dataset, steps: int) -> tuple[float, float]:
    in_order = {"train_sampling_strategy": "sequential", "bf16": settings.bf16}
    return fit_seconds(partial(fit_trainer, settings, rows, **in_order), steps), peak_gigabytes()


def time_ours(
    settings: MultiTaskSettings, rows: Dataset, steps: int, all_tokens: int
) -> tuple[float, float, float]:
    """The pass over `all_tokens`, one fit, and the peak memory."""
    member, texts = MultiTask(settings, rows.tasks[:1], load_lexicon()), Texts(rows.texts)
    ids = sorted(member.token_ids(texts), key=len)
    started = time.perf_counter()
    with member.trunk.loaded() as run:
        loaded = time.perf_counter()
        # In a real pass, too, the texts of a batch are all but equally long.
        for start in range(0, len(ids), settings.batch_size):
            run(ids[start : start + settings.batch_size])
        per_token = (time.perf_counter() - loaded) / sum(map(len, ids))
    trunk_rows(member.trunk, texts, ids)
    fit = fit_seconds(partial(fit_member, MultiTask, settings, rows, texts), steps)
    return loaded - started + per_token * all_tokens, fit, peak_gigabytes()


def even_batches(lengths: np.ndarray, size: int, count: int) -> np.ndarray:
    """Rows, batch after batch. The first batch, which is not timed as a step, is the median one."""
    order = np.argsort(lengths, kind="stable")
    middles = np.r_[0.5, (np.arange(count) + 0.5) / count] * len(order)
    return np.concatenate(
        [order[start : start + size] for start in middles.astype(int) - size // 2]
    )


def compare(settings: MultiTaskSettings, olid: Dataset, timed_steps: int) -> list[str]:
    member = MultiTask(settings, olid.tasks[:1], load_lexicon())
    olid = replace(olid, texts=member.normaliser(Texts(olid.texts)))
    lengths = np.array([*map(len, member.token_ids(Texts(olid.texts)))])
    harmless = np.flatnonzero(olid.labels["a"] == 0)
    left_out = np.random.default_rng(0).permutation(harmless)[
        math.ceil(settings.common_share * len(harmless)) :
    ]
    taken = np.setdiff1d(np.arange(len(olid)), left_out)
    per_epoch = math.ceil(len(taken) * (1 - 1 / FOLDS) / settings.batch_size)
    steps = settings.epochs_for(per_epoch) * per_epoch
    rows = olid.take(taken[even_batches(lengths[taken], settings.batch_size, timed_steps)])
    once = settings.model_copy(update={"epochs": 1, "common_share": 1.0, "normaliser": "none"})

    theirs, their_memory = in_a_fresh_process(time_trainer, once, rows, steps)
    trunk, fit, memory = in_a_fresh_process(time_ours, once, rows, steps, lengths.sum())
    minutes = [f"{seconds / 60:.1f} min" for seconds in (theirs, trunk, fit)]
    ratios = [f"{(trunk + FOLDS * fit) / theirs:.2f}", f"1/{theirs / fit:.1f}"]
    return [
        settings.checkpoint,
        str(steps),
        *minutes,
        *ratios,
        f"{their_memory:.1f}",
        f"{memory:.1f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("olid", type=Path, help="OLID's folder")
    parser.add_argument("--recipe", default="best-large")
    parser.add_argument("--steps", type=int, default=20, help="steps to time")
    parser.add_argument("--no-bf16", action="store_true", help="both systems train in float32")
    given = parser.parse_args()
    bf16 = HAS_BF16 and not given.no_bf16

    os.environ["AFFRONT_DEVICE"] = "cpu"
    olid = load_corpus(given.olid).train
    print(f"{given.steps} timed steps, {torch.get_num_threads()} thread(s), bf16: {bf16}\n")
    print(
        "| Checkpoint | Steps of a fit | Trainer's fit | Our pass | Our fit | Our pass and five "
        "fits, over Trainer's one | Our fit, over Trainer's | Trainer's peak GB | Ours |"
    )
    print("|---" * 9 + "|")
    for member in make_plan(load_recipe(given.recipe), olid.tasks).members:
        if isinstance(member.settings, MultiTaskSettings) and member.settings.frozen_layers:
            settings = member.settings.model_copy(update={"bf16": bf16})
            print(f"| {' | '.join(compare(settings, olid, given.steps))} |", flush=True)


if __name__ == "__main__":
    main()
