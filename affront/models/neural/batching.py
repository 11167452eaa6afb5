"""Batches of examples of similar length, so that little time goes on padding."""

import math
from collections.abc import Callable, Sequence, Sized

import numpy as np
import torch

from affront._base.progress import progress
from affront.encoders.devices import best_device

# Without noise the same examples would meet in every epoch, and oversampled copies in one batch.
_LENGTH_NOISE = 0.05


def shuffled_batches(
    lengths: np.ndarray, batch_size: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """One epoch's batches of positions. They differ in size by one at most, so none is a stub."""
    noisy = lengths * rng.uniform(1 - _LENGTH_NOISE, 1 + _LENGTH_NOISE, len(lengths))
    order = np.lexsort((rng.random(len(lengths)), noisy))
    batches = np.array_split(order, math.ceil(len(order) / batch_size))
    return [batches[position] for position in rng.permutation(len(batches))]


def parts_of(batch: np.ndarray, lengths: np.ndarray, max_tokens: int | None) -> list[np.ndarray]:
    """Even parts of at most `max_tokens` with their padding, or of one example."""
    if max_tokens is None:
        return [batch]
    per_part = max(1, max_tokens // lengths[batch].max())
    return np.array_split(batch, math.ceil(len(batch) / per_part))


def sorted_batches(lengths: np.ndarray, batch_size: int) -> list[np.ndarray]:
    """Positions from the shortest example to the longest."""
    order = np.argsort(lengths, kind="stable")
    return [order[start : start + batch_size] for start in range(0, len(order), batch_size)]


def lengths_of(sequences: Sequence[Sized]) -> np.ndarray:
    return np.array([len(sequence) for sequence in sequences], dtype=np.intp)


def padded(sequences: Sequence[Sequence[int] | np.ndarray], filler: int) -> torch.Tensor:
    """A row per sequence, filled up on the right."""
    rows = np.full((len(sequences), max(map(len, sequences))), filler, dtype=np.int64)
    for row, sequence in zip(rows, sequences, strict=True):
        row[: len(sequence)] = sequence
    return torch.from_numpy(rows)


def probabilities(
    logits: Callable[[np.ndarray], Sequence[torch.Tensor]],
    lengths: np.ndarray,
    n_classes: Sequence[int],
    batch_size: int = 32,
) -> list[np.ndarray]:
    """For each head, the softmax of `logits(positions)`, in the examples' own order."""
    results = [np.empty((len(lengths), count)) for count in n_classes]
    with torch.no_grad(), progress("Predicting", lengths.sum()) as advance:
        for batch in sorted_batches(lengths, batch_size):
            for result, of_head in zip(results, logits(batch), strict=True):
                result[batch] = of_head.cpu().double().softmax(dim=-1).numpy()
            advance(lengths[batch].sum())
    return results


def weighted_loss(
    logits: Callable[[np.ndarray], torch.Tensor], targets: np.ndarray, weights: np.ndarray
) -> Callable[[np.ndarray], torch.Tensor]:
    """The cross-entropy of a batch, which is given as positions among the sample's rows."""
    labels = torch.tensor(targets, device=best_device())
    # Scaled over the sample, not the batch, or a rare class would lose part of its weight.
    scaled = torch.tensor(weights / weights.mean()).float().to(labels.device)

    def loss(batch: np.ndarray) -> torch.Tensor:
        losses = torch.nn.functional.cross_entropy(logits(batch), labels[batch], reduction="none")
        return (losses * scaled[batch]).mean()

    return loss


def joint_loss(
    logits: Sequence[torch.Tensor], targets: Sequence[torch.Tensor], batch: np.ndarray
) -> list[torch.Tensor]:
    """Each task's cross-entropy, summed over a batch. `targets` are weighted, and have all rows."""
    by_task = zip(logits, targets, strict=True)
    return [-(target[batch] * each.float().log_softmax(1)).sum() for each, target in by_task]
