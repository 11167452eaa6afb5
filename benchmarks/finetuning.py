"""Fine-tuning throughput on a CPU: the BERT member against Hugging Face's Trainer.

    python benchmarks/finetuning.py OLID_FOLDER

All systems train the same checkpoint on the same tweets of OLID's task a, with the same batch size
and epochs, each in a fresh process. The clock covers loading, tokenising and training.
trunk_quality.py compares scores. Needs the extras `neural` and `benchmarks`.

The targets are three times the default Trainer's speed with bf16, and twice without.
"""

import argparse
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from fitting import HAS_BF16, TUNED, Predict, fit_member, fit_trainer, in_a_fresh_process, measure

from affront.corpora.datasets import load_corpus
from affront.data.dataset import Dataset
from affront.encoders.hub import checkpoint_folder
from affront.models.finetuning.finetuned import BERT, BERTSettings


def systems(settings: BERTSettings, train: Dataset) -> dict[str, Callable[[], Predict]]:
    """The baseline comes first, and the expert's Trainer second."""
    trainer = partial(fit_trainer, settings, train)
    member = partial(fit_member, BERT, train=train)
    tuned = "Trainer, length grouping and bf16" if HAS_BF16 else "Trainer, length grouping"
    found = {
        "Trainer, defaults": trainer,
        tuned: partial(trainer, **TUNED),
        "affront, no bf16": partial(member, settings.model_copy(update={"bf16": False})),
    }
    if HAS_BF16:
        found["affront, bf16"] = partial(member, settings)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("olid", type=Path, help="OLID's folder")
    parser.add_argument("--model", default="distilbert/distilroberta-base")
    parser.add_argument("--rows", type=int, default=1600, help="tweets to train on")
    parser.add_argument("--batch-size", type=int, default=BERTSettings().batch_size)
    parser.add_argument("--epochs", type=int, default=1)
    given = parser.parse_args()

    os.environ["AFFRONT_DEVICE"] = "cpu"
    olid = load_corpus(given.olid).train
    _, distinct = np.unique(olid.groups, return_index=True)
    train = olid.take(np.random.default_rng(0).permutation(distinct)[: given.rows])
    settings = BERTSettings(
        checkpoint=given.model, batch_size=given.batch_size, epochs=given.epochs
    )
    checkpoint_folder(given.model)
    print(
        f"{given.model}: {len(train)} tweets, {given.epochs} epoch(s), batches of "
        f"{given.batch_size}, {torch.get_num_threads()} thread(s)\n"
    )
    results = {}
    for name, fit in systems(settings, train).items():
        print(f"Training: {name}", file=sys.stderr)
        results[name] = in_a_fresh_process(measure, fit)

    default, tuned, *_ = (each.seconds for each in results.values())
    print("| System | Tweets/s | × defaults | × tuned | Peak GB |")
    print("|---|---|---|---|---|")
    for name, own in results.items():
        print(
            f"| {name} | {given.epochs * len(train) / own.seconds:.1f} | "
            f"{default / own.seconds:.2f} | {tuned / own.seconds:.2f} | {own.gigabytes:.1f} |"
        )


if __name__ == "__main__":
    main()
