"""The training loop of every neural member, and of domain tuning."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
import torch

from affront._base.errors import AffrontError
from affront._base.files import digest
from affront._base.progress import log, progress
from affront.encoders.devices import has_bf16
from affront.models.neural.batching import parts_of, shuffled_batches
from affront.models.neural.checkpoints import Checkpoint, Standing, changing_weights, overwrite

SECONDS_BETWEEN_CHECKPOINTS = 120


@dataclass(frozen=True)
class LossStopping:
    """GUIR's +Lt: score every `steps` steps, if their mean training loss lies in the range."""

    low: float = 0.2
    high: float = 0.45
    steps: int = 50


@dataclass(frozen=True)
class Schedule:
    """The learning rate rises over the share `warmup` of the steps, then falls to zero.

    Training stops after `patience` epochs without a better development score; epochs that end
    within the warm-up or the first `min_steps` do not count. `bf16` takes effect only where the
    hardware has it. A batch of more than `tokens_at_once`, padding included, is computed in parts,
    which bounds the memory that long texts take. `head_learning_rate` is for the modules named
    `heads` and `token_head`.
    """

    epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float = 0.0
    warmup: float = 0.1
    max_gradient_norm: float = 1.0
    patience: int | None = None
    min_steps: int = 0
    loss_stopping: LossStopping | None = None
    bf16: bool = True
    tokens_at_once: int | None = None
    head_learning_rate: float | None = None


@contextmanager
def seeded(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """Seed torch within the block, and leave the caller's random numbers as they were.

    Given the CPU as `device`, it wakes no GPU.
    """
    kind = "mps" if torch.backends.mps.is_available() else "cuda"
    on_cpu = device is not None and device.type == "cpu"
    devices = range(0 if on_cpu else getattr(torch, kind).device_count())
    with torch.random.fork_rng(devices, device_type=kind):
        torch.manual_seed(seed)
        yield


def train(
    network: torch.nn.Module,
    lengths: np.ndarray,
    loss: Callable[[np.ndarray], torch.Tensor],
    dev_score: Callable[[], float] | None,
    schedule: Schedule,
    *,
    seed: int,
    scratch: Path,
    description: str,
    epochs: np.ndarray | None = None,
) -> dict[str, float]:
    """Train `network` on the device where it lies, and return figures for `Member.notes`.

    `loss` takes positions in `lengths` and gives their mean loss. Whatever it draws at random must
    come from torch, which is seeded anew at each step: that is what makes a resumed fit equal an
    unbroken one. `dev_score` runs in evaluation mode, without gradients. The network is left in
    that mode, with the weights that scored best, or the last ones without `dev_score`. `scratch`
    gets the checkpoint, and is the caller's to remove. `epochs` has a row of positions for each
    epoch, if they are not to take all.
    """
    device = next(network.parameters()).device
    bf16 = schedule.bf16 and has_bf16(device)
    if epochs is None:
        epochs = np.broadcast_to(np.arange(len(lengths)), (schedule.epochs, len(lengths)))
    per_epoch = math.ceil(epochs.shape[1] / schedule.batch_size)
    total = per_epoch * schedule.epochs
    warmup = round(schedule.warmup * total)

    optimiser = _adamw(network, schedule)
    weights = changing_weights(network)
    shapes = {name: tensor.shape for name, tensor in weights.items()}
    fingerprint = digest([asdict(schedule), seed, lengths.tolist(), per_epoch, shapes])
    checkpoint = Checkpoint(scratch / "checkpoint.safetensors", fingerprint, weights, optimiser)
    standing = checkpoint.resume()
    if standing.step:
        log.info("%s: resuming at step %d of %d", description, standing.step, total)
    saved = time.monotonic()
    # Seeding every device takes a tenth of a small network's step.
    reseed = torch.default_generator.manual_seed if device.type == "cpu" else torch.manual_seed

    with seeded(seed, device), progress(description, total, standing.step) as advance:
        for batch in _remaining_batches(lengths, epochs, schedule.batch_size, seed, standing.step):
            if standing.epochs_without_gain == schedule.patience:
                break
            reseed(int(np.random.default_rng([seed, 1, standing.step]).integers(2**63)))
            network.train()
            value = 0.0
            for part in parts_of(batch, lengths, schedule.tokens_at_once):
                with torch.autocast(device.type, torch.bfloat16, enabled=bf16):
                    share = loss(part) * (len(part) / len(batch))
                share.backward()
                value += share.item()
            if not math.isfinite(value):
                raise AffrontError(f"{description} diverged. Lower its learning_rate.")
            share_of_rate = _share_of_rate(standing.step, warmup, total)
            _update(optimiser, share_of_rate, schedule.max_gradient_norm)
            standing.step += 1

            if dev_score is not None:
                epoch_ended = standing.step % per_epoch == 0
                if _loss_in_range(standing, value, schedule.loss_stopping) or epoch_ended:
                    _keep_if_best(network, dev_score, standing)
                if epoch_ended:
                    _count_epoch(standing, early=standing.step <= max(warmup, schedule.min_steps))
            if time.monotonic() - saved >= SECONDS_BETWEEN_CHECKPOINTS:
                checkpoint.save(standing)
                saved = time.monotonic()
            advance(1)

    network.eval()
    notes = {"epochs trained": standing.step / per_epoch}
    if dev_score is None:
        return notes
    overwrite(weights, standing.best_weights)
    notes["best epoch"] = standing.best_step / per_epoch
    notes["development macro-F1"] = standing.best_score
    if stopping := schedule.loss_stopping:
        notes["checks in the loss range"] = standing.checks_in_loss_range
        if not standing.checks_in_loss_range:
            log.warning(
                "%s: no stretch of %d steps had a mean loss between %g and %g, so +Lt changed "
                "nothing and the best epoch was kept.",
                *(description, stopping.steps, stopping.low, stopping.high),
            )
    return notes


def _remaining_batches(
    lengths: np.ndarray, epochs: np.ndarray, batch_size: int, seed: int, steps_done: int
) -> Iterator[np.ndarray]:
    first_epoch, skipped = divmod(steps_done, math.ceil(epochs.shape[1] / batch_size))
    for epoch in range(first_epoch, len(epochs)):
        rng, rows = np.random.default_rng([seed, 0, epoch]), epochs[epoch]
        for batch in shuffled_batches(lengths[rows], batch_size, rng)[skipped:]:
            yield rows[batch]
        skipped = 0


def _adamw(network: torch.nn.Module, schedule: Schedule) -> torch.optim.AdamW:
    """Biases and normalisation gains do not decay, as in BERT's and GPT's own training."""
    groups: dict[tuple[float, float], list[torch.Tensor]] = {}
    # Those that decay come first: the order of a sum shows in its last digits.
    for name, parameter in sorted(network.named_parameters(), key=lambda each: each[1].ndim <= 1):
        if parameter.requires_grad:
            is_head = not {"heads", "token_head"}.isdisjoint(name.split("."))
            own = schedule.head_learning_rate if is_head else None
            decay = schedule.weight_decay if parameter.ndim > 1 else 0.0
            groups.setdefault((own or schedule.learning_rate, decay), []).append(parameter)
    return torch.optim.AdamW(
        [
            {"params": own, "peak": rate, "weight_decay": decay}
            for (rate, decay), own in groups.items()
        ],
        fused=True,
    )


def _share_of_rate(step: int, warmup: int, total: int) -> float:
    return (step + 1) / warmup if step < warmup else (total - step) / (total - warmup)


def _update(
    optimiser: torch.optim.Optimizer, share_of_rate: float, max_gradient_norm: float
) -> None:
    parameters = []
    for group in optimiser.param_groups:
        group["lr"] = group["peak"] * share_of_rate
        parameters += group["params"]
    torch.nn.utils.clip_grad_norm_(parameters, max_gradient_norm)
    optimiser.step()
    optimiser.zero_grad()


def _loss_in_range(standing: Standing, loss: float, stopping: LossStopping | None) -> bool:
    """Record a step's loss, and say whether +Lt asks for a development score now."""
    if stopping is None:
        return False
    standing.recent_losses.append(loss)
    if len(standing.recent_losses) < stopping.steps:
        return False
    in_range = stopping.low <= fmean(standing.recent_losses) <= stopping.high
    standing.recent_losses.clear()
    standing.checks_in_loss_range += in_range
    return in_range


def _keep_if_best(
    network: torch.nn.Module, dev_score: Callable[[], float], standing: Standing
) -> None:
    network.eval()
    with torch.no_grad():
        score = float(dev_score())
    # Scores on a few dozen rows often tie, and then the weights that trained longer are safer.
    if score >= standing.best_score:
        standing.best_score, standing.best_step = score, standing.step
        for name, tensor in changing_weights(network).items():
            standing.best_weights[name] = tensor.to("cpu", copy=True)


def _count_epoch(standing: Standing, early: bool) -> None:
    gained = standing.best_score > standing.score_at_last_epoch
    standing.epochs_without_gain = 0 if gained or early else standing.epochs_without_gain + 1
    standing.score_at_last_epoch = standing.best_score
