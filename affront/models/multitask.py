"""MT: one fine-tuned encoder with a head per task."""

import math
from typing import ClassVar

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from affront._base.errors import require_extra
from affront.encoders.devices import best_device
from affront.features.normalised import Preset
from affront.files.frames import Sources
from affront.models.base import Training
from affront.models.pretrained import Pretrained, PretrainedSettings

_EPOCHS = 2
# On a few hundred rows, two epochs end before the heads have learned anything.
_MIN_STEPS = 100


class MultiTaskSettings(PretrainedSettings):
    locations: ClassVar[tuple[str, ...]] = (*PretrainedSettings.locations, "first_stage")

    checkpoint: str = "distilbert/distilroberta-base"
    normaliser: Preset = "none"
    epochs: PositiveInt | None = None
    learning_rate: PositiveFloat = 4e-5
    # Corpora to train on for one epoch before the folds, and the most rows to take from each.
    first_stage: Sources = ()
    first_stage_rows: PositiveInt | None = None

    @property
    def unread(self) -> set[str]:
        # The rows that it draws are in the first stage's own key.
        return super().unread | {"first_stage_rows"}


class MultiTask(Pretrained[MultiTaskSettings]):
    """It sets no rows aside and keeps its last weights. Given a state, it trains on from there."""

    settings_type = MultiTaskSettings
    multi_task = True
    pooling = "mean"

    def fit(self, training: Training) -> None:
        require_extra("neural", "MT")
        import torch

        from affront.models.neural.batching import lengths_of
        from affront.models.neural.loop import train

        network, device = self._trainable(training.seed), best_device()
        weighted = [training.weighted_targets(task) for task in self.tasks]
        taught = np.flatnonzero(sum(targets.sum(1) for targets in weighted))
        rows = self._encode(training.texts.take(taught))
        # Every task counts alike, however few of the rows it applies to.
        targets = [
            torch.tensor(own[taught] * len(taught) / (own.sum() or 1)).float().to(device)
            for own in weighted
        ]

        def loss(batch: np.ndarray) -> torch.Tensor:
            by_task = zip(network([rows[position] for position in batch]), targets, strict=True)
            losses = [
                -(own[batch] * logits.float().log_softmax(1)).sum() for logits, own in by_task
            ]
            return torch.stack(losses).sum() / len(batch)

        steps = math.ceil(len(rows) / self.settings.batch_size)
        self.notes_ = train(
            network,
            lengths_of(rows),
            loss,
            None,
            self._schedule(self.settings.epochs or max(_EPOCHS, math.ceil(_MIN_STEPS / steps))),
            seed=training.seed,
            scratch=training.scratch,
            description=training.description,
        )
        network.round_as_saved()
