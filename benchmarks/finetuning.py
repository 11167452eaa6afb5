"""Fine-tuning throughput on a CPU: the BERT member against Hugging Face's Trainer.

    python benchmarks/finetuning.py OLID_FOLDER

All systems train the same checkpoint on the same tweets of OLID's task a, with the same batch size
and epochs, each in a fresh process. The clock covers loading, tokenising and training. Scores come
from other tweets of the training file. Needs the extras `neural` and `benchmarks`.
"""

import argparse
import multiprocessing
import os
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from transformers import (
    AutoModelForSequenceClassification,
    Trainer,
    TrainingArguments,
    set_seed,
)

from affront.corpora.loading import load_corpus
from affront.data.dataset import Dataset
from affront.data.resampling import Sample
from affront.encoders.devices import has_bf16
from affront.encoders.hub import checkpoint_folder, load_tokenizer
from affront.features.texts import Texts
from affront.lexicons.lexicon import load_lexicon
from affront.metrics.scores import Score, score
from affront.models.base import Training
from affront.models.finetuned import BERT, BERTSettings

# Imported here so that the member's clock, like Trainer's, starts after the imports.
from affront.models.neural import classifier, loop  # noqa: F401

DEFAULTS = BERTSettings()
Predict = Callable[[list[str]], np.ndarray]


@dataclass(frozen=True)
class Job:
    train: Dataset
    held_out: Dataset
    model: str
    batch_size: int
    epochs: int
    seed: int


def fit_member(job: Job, scratch: Path, bf16: bool) -> Predict:
    settings = BERTSettings(
        checkpoint=job.model, batch_size=job.batch_size, epochs=job.epochs, bf16=bf16
    )
    member = BERT(settings, job.train.tasks[:1], load_lexicon())
    labels = job.train.labels["a"]
    member.fit(
        Training(
            texts=Texts(job.train.texts),
            labels={"a": labels},
            samples={"a": Sample(np.arange(len(labels)), labels, np.ones(len(labels)))},
            # Trainer scores no development rows by default either.
            dev_texts=Texts([]),
            dev_labels={"a": labels[:0]},
            seed=job.seed,
            scratch=scratch,
            description="BERT",
        )
    )
    return lambda texts: member.predict_proba(Texts(texts))["a"].argmax(axis=1)


def fit_trainer(job: Job, scratch: Path, **tuning: object) -> Predict:
    set_seed(job.seed)
    tokenizer = load_tokenizer(job.model)

    def encoded(text: str) -> dict[str, list[int]]:
        return dict(tokenizer(text, truncation=True, max_length=DEFAULTS.max_tokens))

    rows = zip(job.train.texts, job.train.labels["a"].tolist(), strict=True)
    trainer = Trainer(
        AutoModelForSequenceClassification.from_pretrained(checkpoint_folder(job.model)),
        TrainingArguments(
            str(scratch),
            per_device_train_batch_size=job.batch_size,
            num_train_epochs=job.epochs,
            seed=job.seed,
            use_cpu=True,
            save_strategy="no",
            disable_tqdm=True,
            **tuning,
        ),
        train_dataset=[encoded(text) | {"label": label} for text, label in rows],
        # Given the tokenizer, Trainer pads each batch to its longest tweet.
        processing_class=tokenizer,
    )
    trainer.train()

    @torch.no_grad()
    def predict(texts: list[str]) -> np.ndarray:
        model = trainer.model.eval()
        order = np.argsort([len(text) for text in texts])
        predicted = np.empty(len(texts), dtype=int)
        for batch in np.array_split(order, max(1, len(texts) // job.batch_size)):
            inputs = tokenizer.pad([encoded(texts[row]) for row in batch], return_tensors="pt")
            predicted[batch] = model(**inputs).logits.argmax(dim=1).numpy()
        return predicted

    return predict


def measure(fit: Callable[[Job, Path], Predict], job: Job) -> tuple[float, Score, float]:
    """Tweets per second, the held-out score, and the peak memory in GB."""
    with TemporaryDirectory() as scratch, redirect_stdout(sys.stderr):
        started = time.perf_counter()
        predict = fit(job, Path(scratch))
        speed = job.epochs * len(job.train) / (time.perf_counter() - started)
        held_out = score(job.held_out.labels["a"], predict(job.held_out.texts), 2)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return speed, held_out, peak / (2**30 if sys.platform == "darwin" else 2**20)


def systems() -> dict[str, Callable[[Job, Path], Predict]]:
    """The baseline comes first, and the expert's Trainer second."""
    bf16 = has_bf16(torch.device("cpu"))
    tuned = partial(fit_trainer, train_sampling_strategy="group_by_length", bf16=bf16)
    found = {
        "Trainer, defaults": fit_trainer,
        "Trainer, length grouping" + (" and bf16" if bf16 else ""): tuned,
        "affront, no bf16": partial(fit_member, bf16=False),
    }
    return found | {"affront, bf16": partial(fit_member, bf16=True)} if bf16 else found


def parse_job() -> Job:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("olid", type=Path, help="OLID's folder")
    parser.add_argument("--model", default="distilbert/distilroberta-base")
    parser.add_argument("--rows", type=int, default=1600, help="tweets to train on")
    parser.add_argument("--held-out", type=int, default=800, help="tweets to score on")
    parser.add_argument("--batch-size", type=int, default=DEFAULTS.batch_size)
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()

    olid = load_corpus(given.olid).train
    _, distinct = np.unique(olid.groups, return_index=True)
    if given.rows + given.held_out > len(distinct):
        parser.error(f"--rows and --held-out add up to more than the {len(distinct)} tweets")
    order = np.random.default_rng(given.seed).permutation(distinct)
    train, held_out = olid.take(order[: given.rows]), olid.take(order[-given.held_out :])
    return Job(train, held_out, given.model, given.batch_size, given.epochs, given.seed)


def main() -> None:
    os.environ["AFFRONT_DEVICE"] = "cpu"
    job = parse_job()
    checkpoint_folder(job.model)
    print(
        f"{job.model}: {len(job.train)} tweets, {job.epochs} epoch(s), batches of "
        f"{job.batch_size}, {torch.get_num_threads()} thread(s), {len(job.held_out)} held out\n"
    )
    results = {}
    for name, fit in systems().items():
        print(f"Training: {name}", file=sys.stderr)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            results[name] = fresh.submit(measure, fit, job).result()

    default, tuned, *_ = (speed for speed, _, _ in results.values())
    print("| System | Tweets/s | × defaults | × tuned | Macro-F1 (95% interval) | Peak GB |")
    print("|---|---|---|---|---|---|")
    for name, (speed, held_out, memory) in results.items():
        print(
            f"| {name} | {speed:.1f} | {speed / default:.2f} | {speed / tuned:.2f} | "
            f"{held_out.macro_f1:.3f} ({held_out.low:.3f} to {held_out.high:.3f}) | {memory:.1f} |"
        )


if __name__ == "__main__":
    main()
