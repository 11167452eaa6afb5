"""One fit of one task by a member of ours or by Hugging Face's Trainer, for the scripts here."""

import multiprocessing
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import numpy as np
import torch
from memory import peak_gigabytes
from transformers import AutoModelForSequenceClassification, Trainer, TrainingArguments, set_seed

from affront.data.dataset import Dataset
from affront.data.resampling import resample
from affront.encoders.devices import has_bf16
from affront.encoders.hub import checkpoint_folder, load_tokenizer
from affront.features.texts import Texts
from affront.lexicons.lexicon import load_lexicon
from affront.models.base import Training
from affront.models.finetuning.base import Pretrained, PretrainedSettings

# Imported here so that a member's clock, like Trainer's, starts after the imports.
from affront.models.neural import classifier, loop, top  # noqa: F401

# Takes texts, and gives each one's class.
Predict = Callable[[list[str]], np.ndarray]
T = TypeVar("T")

HAS_BF16 = has_bf16(torch.device("cpu"))
# What an expert would set. Trainer's optimiser is fused by default.
TUNED = {"train_sampling_strategy": "group_by_length", "bf16": HAS_BF16}


@dataclass(frozen=True)
class Measured:
    """`predicted` is for the held-out texts, and takes no part of `seconds`."""

    seconds: float
    predicted: np.ndarray
    gigabytes: float


def fit_member(
    kind: type[Pretrained], settings: PretrainedSettings, train: Dataset, texts: Texts | None = None
) -> Predict:
    """On the first task. `texts` are the rows' own, in a pool that may remember a trunk's pass."""
    task = train.tasks[0]
    member, labels = kind(settings, (task,), load_lexicon()), train.labels[task.name]
    with TemporaryDirectory() as scratch:
        member.fit(
            Training(
                texts=texts or Texts(train.texts),
                labels={task.name: labels},
                samples={task.name: resample(labels, "unb", seed=0)},
                # Trainer scores no development rows by default either.
                dev_texts=Texts([]),
                dev_labels={task.name: labels[:0]},
                seed=0,
                scratch=Path(scratch),
                description=kind.__name__,
            )
        )
    return lambda texts: member.predict_proba(Texts(texts))[task.name].argmax(axis=1)


def fit_trainer(settings: Any, train: Dataset, **tuning: object) -> Predict:
    """The whole checkpoint, with the length, batches, epochs and rates of a member's `settings`."""
    set_seed(0)
    tokenizer = load_tokenizer(settings.checkpoint)

    def encoded(text: str) -> dict[str, list[int]]:
        return dict(tokenizer(text, truncation=True, max_length=settings.max_tokens))

    rows = zip(train.texts, train.labels[train.tasks[0].name].tolist(), strict=True)
    with TemporaryDirectory() as scratch:
        trainer = Trainer(
            AutoModelForSequenceClassification.from_pretrained(
                checkpoint_folder(settings.checkpoint)
            ),
            TrainingArguments(
                scratch,
                per_device_train_batch_size=settings.batch_size,
                num_train_epochs=settings.epochs,
                learning_rate=settings.learning_rate,
                weight_decay=settings.weight_decay,
                # Below 1, that is a share of the steps.
                warmup_steps=settings.warmup,
                seed=0,
                use_cpu=True,
                save_strategy="no",
                disable_tqdm=True,
                **tuning,
            ),
            train_dataset=[encoded(text) | {"label": label} for text, label in rows],
            # Given the tokenizer, Trainer pads each batch to its longest text.
            processing_class=tokenizer,
        )
        trainer.train()

    @torch.no_grad()
    def predict(texts: list[str]) -> np.ndarray:
        model = trainer.model.eval()
        order = np.argsort([len(text) for text in texts])
        predicted = np.empty(len(texts), dtype=int)
        for batch in np.array_split(order, max(1, len(texts) // settings.batch_size)):
            inputs = tokenizer.pad([encoded(texts[row]) for row in batch], return_tensors="pt")
            predicted[batch] = model(**inputs).logits.argmax(dim=1).numpy()
        return predicted

    return predict


def measure(fit: Callable[[], Predict], held_out: Sequence[str] = ()) -> Measured:
    started = time.perf_counter()
    predict = fit()
    seconds = time.perf_counter() - started
    return Measured(seconds, predict(list(held_out)) if held_out else np.empty(0), peak_gigabytes())


def in_a_fresh_process(function: Callable[..., T], *arguments: object) -> T:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        return fresh.submit(_quietly, function, *arguments).result()


def _quietly(function: Callable[..., T], *arguments: object) -> T:
    with redirect_stdout(sys.stderr):
        return function(*arguments)
