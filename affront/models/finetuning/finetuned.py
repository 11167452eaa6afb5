"""GPT and BERT: a Hugging Face checkpoint, fine-tuned for one task."""

from typing import ClassVar, TypeVar

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from affront._base.errors import require_extra
from affront.data.dataset import ABSENT
from affront.features.normalised import Preset
from affront.metrics.scores import macro_f1
from affront.models.base import Training
from affront.models.capabilities import Load
from affront.models.finetuning.base import Exportable, Pretrained, PretrainedSettings

# On a few hundred rows an epoch is a dozen steps, and several pass before the score moves.
_STEPS_BEFORE_STOPPING = 100


class FineTuningSettings(PretrainedSettings):
    # +Lt: also score the development rows within an epoch, while the training loss is in a range.
    loss_stopping: bool = False
    epochs: PositiveInt
    patience: PositiveInt = 2


class GPTSettings(FineTuningSettings):
    """NLPR gives the learning rate and the weight decay, and kept GPT's own values otherwise."""

    checkpoint: str = "openai-community/openai-gpt"
    epochs: PositiveInt = 3
    learning_rate: PositiveFloat = 6.25e-5


class BERTSettings(FineTuningSettings):
    """GUIR gives the length and the ten epochs. The rest is within BERT's own advice."""

    checkpoint: str = "google-bert/bert-base-uncased"
    normaliser: Preset = "none"
    epochs: PositiveInt = 10
    learning_rate: PositiveFloat = 3e-5


S = TypeVar("S", bound=FineTuningSettings)


class FineTuned(Pretrained[S]):
    needs_dev = True
    notation_parts: ClassVar = {**Pretrained.notation_parts, "Lt": {"loss_stopping": True}}

    def fit(self, training: Training) -> None:
        require_extra("neural", type(self).__name__)
        from affront.models.neural.batching import lengths_of, weighted_loss
        from affront.models.neural.loop import LossStopping, train

        (task,) = self.tasks
        network = self._trainable(training.seed)
        sample = training.samples[task.name]
        rows = self._encode(training.texts.take(sample.rows))
        loss = weighted_loss(
            lambda batch: network([rows[position] for position in batch])[0],
            training.sample_targets(task),
            sample.weights,
        )
        labelled = np.flatnonzero(training.dev_labels[task.name] != ABSENT)
        dev_rows = self._encode(training.dev_texts.take(labelled))

        def dev_score() -> float:
            predicted = network.probabilities(dev_rows)[0].argmax(axis=1)
            return macro_f1(training.dev_labels[task.name][labelled], predicted, len(task.classes))

        self.notes_ = train(
            network,
            lengths_of(rows),
            loss,
            dev_score if dev_rows else None,
            self._schedule(
                self.settings.epochs,
                patience=self.settings.patience,
                min_steps=_STEPS_BEFORE_STOPPING,
                loss_stopping=LossStopping() if self.settings.loss_stopping else None,
            ),
            seed=training.seed,
            scratch=training.scratch,
            description=training.description,
        )
        network.round_as_saved()

    def _rows_shown(self, load: Load) -> float:
        # The best epoch is mostly the second.
        epochs = min(self.settings.epochs, 2 + self.settings.patience)
        return epochs * load.copies * len(load.taught)


class GPT(FineTuned[GPTSettings]):
    settings_type = GPTSettings


class BERT(FineTuned[BERTSettings], Exportable):
    settings_type = BERTSettings
