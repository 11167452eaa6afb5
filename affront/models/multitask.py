"""MT: one fine-tuned encoder with a head per task."""

import math
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from affront._base.errors import require_extra
from affront.data.dataset import ABSENT
from affront.encoders.devices import best_device
from affront.features.normalised import Preset
from affront.files.frames import Sources
from affront.models.base import Training, unless
from affront.models.pretrained import Pretrained, PretrainedSettings

_EPOCHS = 2
# On a few hundred rows, two epochs end before the heads have learned anything.
_MIN_STEPS = 100


class MultiTaskSettings(PretrainedSettings):
    locations: ClassVar[tuple[str, ...]] = (
        *PretrainedSettings.locations,
        "first_stage",
        "auxiliary",
    )

    checkpoint: str = "distilbert/distilroberta-base"
    normaliser: Preset = "none"
    epochs: PositiveInt | None = None
    learning_rate: PositiveFloat = 4e-5
    # Corpora to train on for one epoch before the folds, and the most rows to take from each.
    first_stage: Sources = ()
    first_stage_rows: PositiveInt | None = None
    # Corpora whose own labels get heads of their own, and the most rows to take from each.
    auxiliary: Sources = ()
    auxiliary_rows: PositiveInt | None = None
    # Each epoch takes a fresh share of the rows with the commonest labels, and all the others.
    common_share: float = Field(1.0, gt=0, le=1)

    @property
    def unread(self) -> set[str]:
        # The rows that these two draw are in the key themselves.
        drawing = {"first_stage_rows", "auxiliary_rows"}
        return super().unread | drawing | unless((self.common_share < 1, "common_share"))

    def epochs_for(self, steps_per_epoch: int) -> int:
        return self.epochs or max(_EPOCHS, math.ceil(_MIN_STEPS / steps_per_epoch))


class MultiTask(Pretrained[MultiTaskSettings]):
    """It sets no rows aside and keeps its last weights. Given a state, it trains on from there."""

    settings_type = MultiTaskSettings
    multi_task = True
    pooling = "mean"

    def fit(self, training: Training) -> None:
        require_extra("neural", "MT")
        import torch

        from affront.models.neural.batching import lengths_of
        from affront.models.neural.loop import seeded, train
        from affront.models.neural.network import new_heads

        network, device = self._trainable(training.seed), best_device()
        weighted = [training.weighted_targets(task) for task in self.tasks]
        taught = np.flatnonzero(sum(targets.sum(1) for targets in weighted))
        # Every task counts alike, however few of the rows it applies to.
        own = [each[taught] * len(taught) / (each.sum() or 1) for each in weighted]
        rows = self._encode(training.texts.take(taught))
        rows += [row for other in training.auxiliary for row in self._encode(other.texts)]
        by_head = _side_by_side([own, *(other.targets for other in training.auxiliary)])

        common, drawn = _common_rows(own, self.settings.common_share)
        for each in by_head:
            each[common] *= len(common) / drawn
        targets = [torch.tensor(each).float().to(device) for each in by_head]
        with seeded(training.seed + 1):
            heads = new_heads(network.body, [each.shape[1] for each in by_head[len(own) :]])
        # The auxiliary heads train beside the network, and are then let go.
        trained = torch.nn.ModuleDict({"network": network, "heads": heads.to(device)})

        def loss(batch: np.ndarray) -> torch.Tensor:
            by_task = zip(network([rows[at] for at in batch], heads), targets, strict=True)
            losses = [
                -(own[batch] * logits.float().log_softmax(1)).sum() for logits, own in by_task
            ]
            return torch.stack(losses).sum() / len(batch)

        steps = math.ceil((len(taught) - len(common) + drawn) / self.settings.batch_size)
        epochs = self.settings.epochs_for(steps)
        self.notes_ = train(
            trained,
            lengths_of(rows),
            loss,
            None,
            self._schedule(epochs),
            seed=training.seed,
            scratch=training.scratch,
            description=training.description,
            epochs=_rows_by_epoch(len(rows), common, drawn, epochs, training.seed),
        )
        network.round_as_saved()


def _side_by_side(corpora: Sequence[Sequence[np.ndarray]]) -> list[np.ndarray]:
    """Each task's targets over the rows of all corpora, with zeros in those of the others."""
    ends = np.cumsum([len(targets[0]) for targets in corpora])
    return [
        np.pad(own, ((end - len(own), ends[-1] - end), (0, 0)))
        for targets, end in zip(corpora, ends, strict=True)
        for own in targets
    ]


def _common_rows(targets: Sequence[np.ndarray], share: float) -> tuple[np.ndarray, int]:
    """The largest group of rows that agree on every task, and how many of them an epoch takes.

    That is never fewer than there are other rows, so a corpus without a large class is left whole.
    """
    labels = np.column_stack([np.where(own.any(1), own.argmax(1), ABSENT) for own in targets])
    _, groups, sizes = np.unique(labels, axis=0, return_inverse=True, return_counts=True)
    common = np.flatnonzero(groups.ravel() == sizes.argmax())
    return common, min(len(common), max(math.ceil(share * len(common)), len(labels) - len(common)))


def _rows_by_epoch(
    n_rows: int, common: np.ndarray, drawn: int, epochs: int, seed: int
) -> np.ndarray:
    """The common rows take turns, so none comes twice before all have come once."""
    turns = np.resize(np.random.default_rng([seed, 2]).permutation(common), (epochs, drawn))
    others = np.setdiff1d(np.arange(n_rows), common)
    return np.sort(np.hstack([turns, np.tile(others, (epochs, 1))]), axis=1)
