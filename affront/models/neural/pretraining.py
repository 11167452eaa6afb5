"""BERT's pretraining tasks, on tweets: masked tokens, and whether two halves belong together."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import transformers
from torch.nn.functional import cross_entropy

from affront._base.errors import AffrontError
from affront.encoders.hub import load_tokenizer
from affront.encoders.kernels import fast_kernels
from affront.encoders.tokenising import encode, token_limit
from affront.models.neural import bodies
from affront.models.neural.batching import padded, sorted_batches
from affront.models.neural.loop import seeded

# The next-sentence head's own classes, and the label that torch's loss skips.
FOLLOWS, UNRELATED, UNPAIRED = 0, 1, -100

_BETWEEN_SENTENCES = re.compile(r"(?<=[.!?…])\s+")
_BETWEEN_WORDS = re.compile(r"\s+")


@dataclass(frozen=True, eq=False)
class Example:
    """Token ids, of which the first `first_length` are the first segment's."""

    ids: np.ndarray
    first_length: int
    relation: int = UNPAIRED


def lengths_of_examples(examples: Sequence[Example]) -> np.ndarray:
    return np.array([len(example.ids) for example in examples])


def halves(text: str, rng: np.random.Generator) -> tuple[str, str]:
    """Cut between sentences, or else between words. A lone word has no second half."""
    text = text.strip()
    gaps = list(_BETWEEN_SENTENCES.finditer(text)) or list(_BETWEEN_WORDS.finditer(text))
    if not gaps:
        return text, ""
    gap = gaps[rng.integers(len(gaps))]
    return text[: gap.start()], text[gap.end() :]


def single_examples(tokenizer: Any, texts: Sequence[str], max_tokens: int) -> list[Example]:
    return [Example(np.array(ids), len(ids)) for ids in encode(tokenizer, texts, max_tokens)]


def paired_examples(
    tokenizer: Any, texts: Sequence[str], max_tokens: int, rng: np.random.Generator
) -> list[Example]:
    """A tweet has no next sentence, so each is cut in two, and half trade their second halves."""
    openings, endings = zip(*(halves(text, rng) for text in texts), strict=True)
    firsts, seconds = (encode(tokenizer, part, max_tokens // 2) for part in (openings, endings))
    divisible = rng.permutation(np.flatnonzero([bool(ending) for ending in endings]))
    trading = divisible[: len(divisible) // 2]
    partners = np.arange(len(texts))
    partners[trading] = np.roll(trading, 1)

    def example(own: int, partner: int) -> Example:
        first = firsts[own]
        if not endings[own]:
            return Example(np.array(first), len(first))
        ids = np.array(first + seconds[partner][1:])
        return Example(ids, len(first), FOLLOWS if partner == own else UNRELATED)

    return [example(own, partner) for own, partner in enumerate(partners.tolist())]


def corrupt(ids: torch.Tensor, tokenizer: Any, rate: float) -> tuple[torch.Tensor, torch.Tensor]:
    """The model's input, and where it must restore a token: in each row `rate` of them, or one.

    As in BERT, eight in ten of those are masked, one is replaced at random and one stays.
    """
    markers = set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}
    eligible = ~torch.isin(ids, torch.tensor(sorted(markers)))
    quota = (rate * eligible.sum(dim=1, keepdim=True)).round().clamp(min=1)
    ranks = torch.rand(ids.shape).masked_fill(~eligible, 1).argsort(dim=1).argsort(dim=1)
    chosen = eligible & (ranks < quota)
    fate = torch.rand(ids.shape)
    changed = torch.where(
        fate < 0.8, tokenizer.mask_token_id, torch.randint_like(ids, len(tokenizer))
    )
    return torch.where(chosen & (fate < 0.9), changed, ids), chosen


class Pretraining:
    """A checkpoint with its pretraining heads. `pairs` says whether next-sentence is among them."""

    def __init__(self, checkpoint: str, mask_rate: float) -> None:
        self.tokenizer = load_tokenizer(checkpoint)
        self.mask_rate = mask_rate
        if self.tokenizer.mask_token_id is None:
            raise _not_masked_lm(checkpoint)
        self.model, missing = bodies.load_eager_network(
            checkpoint, transformers.AutoModelForMaskedLM
        )
        if missing:
            raise _not_masked_lm(checkpoint)
        self.pairs = False
        if type(self.model.config) in transformers.MODEL_FOR_NEXT_SENTENCE_PREDICTION_MAPPING:
            whole, missing = bodies.load_eager_network(
                checkpoint, transformers.AutoModelForPreTraining
            )
            if not missing:
                self.model, self.pairs = whole, True

    def examples(
        self, texts: Sequence[str], max_tokens: int, rng: np.random.Generator
    ) -> list[Example]:
        limit = token_limit(self.model.config, self.tokenizer, max_tokens)
        if self.pairs:
            return paired_examples(self.tokenizer, texts, limit, rng)
        return single_examples(self.tokenizer, texts, limit)

    def loss(self, batch: Sequence[Example]) -> torch.Tensor:
        means = [total / max(count, 1) for total, count in self._summed_losses(batch).values()]
        return torch.stack(means).sum()

    def held_out_losses(self, examples: Sequence[Example], batch_size: int) -> dict[str, float]:
        """Each task's mean loss. Every call masks the same tokens, so that calls compare."""
        self.model.eval()
        sums: dict[str, np.ndarray] = {}
        with seeded(0), torch.no_grad():
            for batch in sorted_batches(lengths_of_examples(examples), batch_size):
                losses = self._summed_losses([examples[position] for position in batch])
                for task, (total, count) in losses.items():
                    sums[task] = sums.get(task, 0) + np.array([total.item(), count])
        return {task: float(total / count) for task, (total, count) in sums.items() if count}

    def _summed_losses(self, batch: Sequence[Example]) -> dict[str, tuple[torch.Tensor, int]]:
        """For each task, the loss summed over its predictions, and how many those are."""
        device = self.model.device
        ids = padded([example.ids for example in batch], self.tokenizer.pad_token_id)
        corrupted, chosen = corrupt(ids, self.tokenizer, self.mask_rate)
        positions = torch.arange(ids.shape[1])
        present = positions < torch.from_numpy(lengths_of_examples(batch))[:, None]
        inputs = {"input_ids": corrupted, "attention_mask": present}
        if self.pairs:
            first_lengths = torch.tensor([example.first_length for example in batch])
            inputs["token_type_ids"] = positions >= first_lengths[:, None]
        targets, chosen = ids[chosen].to(device), chosen.to(device)

        # Scoring the vocabulary costs as much as several layers, and few positions need it.
        vocabulary = self.model.get_output_embeddings()
        only_chosen = vocabulary.register_forward_pre_hook(lambda _, states: states[0][chosen])
        with only_chosen, fast_kernels(device):
            output = self.model(**{name: rows.long().to(device) for name, rows in inputs.items()})
        # A few architectures read that layer's weights without calling it.
        logits = output[0][chosen] if output[0].ndim == 3 else output[0]
        losses = {"masked-LM": (cross_entropy(logits, targets, reduction="sum"), len(targets))}
        if self.pairs:
            relations = torch.tensor([example.relation for example in batch], device=device)
            total = cross_entropy(output.seq_relationship_logits, relations, reduction="sum")
            losses["next-sentence"] = (total, int((relations != UNPAIRED).sum()))
        return losses


def _not_masked_lm(checkpoint: str) -> AffrontError:
    return AffrontError(
        f"{checkpoint} has no masked-language-model head to go on training. "
        "Name a checkpoint that kept it, such as google-bert/bert-base-uncased."
    )
