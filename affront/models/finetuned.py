"""GPT and BERT: a Hugging Face checkpoint, fine-tuned for one task."""

from typing import TYPE_CHECKING, ClassVar, TypeVar

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from affront._base.devices import best_device
from affront._base.errors import require_extra
from affront._base.hub import checkpoint_digest
from affront._base.state import State
from affront.data.dataset import ABSENT
from affront.features.normalised import Preset
from affront.features.texts import Texts
from affront.metrics.scores import macro_f1
from affront.models.base import Member, Settings, Training

if TYPE_CHECKING:
    from affront.models.neural.loop import Schedule

# On a few hundred rows an epoch is a dozen steps, and several pass before the score moves.
_STEPS_BEFORE_STOPPING = 100


class FineTuningSettings(Settings):
    locations: ClassVar[tuple[str, ...]] = ("checkpoint", "adapted")
    read_by_workers: ClassVar[tuple[str, ...]] = locations

    # A name on Hugging Face, or a folder.
    checkpoint: str
    # +Twd: the folder that `adapt` wrote, which takes the place of `checkpoint`.
    adapted: str | None = None
    # +Lt: also score the development rows within an epoch, while the training loss is in a range.
    loss_stopping: bool = False
    epochs: PositiveInt
    patience: PositiveInt = 2
    learning_rate: PositiveFloat
    weight_decay: NonNegativeFloat = 0.01
    warmup: float = Field(0.1, ge=0, le=1)
    batch_size: PositiveInt = 32
    max_tokens: int = Field(256, ge=4)
    # A corpus of tweets touches few of the word embeddings, yet each step would update them all.
    freeze_embeddings: bool = True
    # Takes effect only where the hardware has it.
    bf16: bool = True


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


class FineTuned(Member[S]):
    needs_dev = True
    uses_whole_machine = True

    def resources(self) -> dict[str, str]:
        require_extra("neural", type(self).__name__)
        return {"checkpoint": checkpoint_digest(self._source)}

    def prepare(self, texts: Texts) -> None:
        self.normaliser(texts)

    def fit(self, training: Training) -> None:
        require_extra("neural", type(self).__name__)
        import torch

        from affront.models.neural.batching import lengths_of
        from affront.models.neural.classifier import Classifier
        from affront.models.neural.loop import seeded, train

        (task,) = self.tasks
        device = best_device()
        with seeded(training.seed):
            network = Classifier.from_checkpoint(self._source, [len(task.classes)])
        network.body.get_input_embeddings().requires_grad_(not self.settings.freeze_embeddings)
        self.network_ = network.to(device)

        sample = training.samples[task.name]
        rows = self._encode(training.texts.take(sample.rows))
        labels = torch.tensor(sample.labels, dtype=torch.long, device=device)
        # Scaled over the sample, not the batch, or a rare class would lose part of its weight.
        weights = torch.tensor(sample.weights / sample.weights.mean()).float().to(device)
        labelled = np.flatnonzero(training.dev_labels[task.name] != ABSENT)
        dev_rows = self._encode(training.dev_texts.take(labelled))

        def loss(batch: np.ndarray) -> torch.Tensor:
            (logits,) = network([rows[position] for position in batch])
            losses = torch.nn.functional.cross_entropy(logits, labels[batch], reduction="none")
            return (losses * weights[batch]).mean()

        def dev_score() -> float:
            predicted = network.probabilities(dev_rows, task=0).argmax(axis=1)
            return macro_f1(training.dev_labels[task.name][labelled], predicted, len(task.classes))

        self.notes_ = train(
            network,
            lengths_of(rows),
            loss,
            dev_score if dev_rows else None,
            self._schedule(),
            seed=training.seed,
            scratch=training.scratch,
            description=training.description,
        )
        network.round_as_saved()

    def predict_proba(self, texts: Texts) -> dict[str, np.ndarray]:
        return {self.tasks[0].name: self.network_.probabilities(self._encode(texts), task=0)}

    def notes(self) -> dict[str, float]:
        return self.notes_

    def get_state(self) -> State:
        return {"network": self.network_.get_state(), "notes": self.notes_}

    def set_state(self, state: State) -> None:
        require_extra("neural", type(self).__name__)
        from affront.models.neural.classifier import Classifier

        network = Classifier.from_state(state["network"], [len(self.tasks[0].classes)])
        self.network_ = network.to(best_device())
        self.notes_ = state["notes"]

    @property
    def _source(self) -> str:
        return self.settings.adapted or self.settings.checkpoint

    def _encode(self, texts: Texts) -> list[list[int]]:
        return self.network_.encode(self.normaliser(texts), self.settings.max_tokens)

    def _schedule(self) -> "Schedule":
        from affront.models.neural.loop import LossStopping, Schedule
        from affront.models.neural.pretrained import TOKENS_AT_ONCE

        settings = self.settings
        return Schedule(
            epochs=settings.epochs,
            batch_size=settings.batch_size,
            learning_rate=settings.learning_rate,
            weight_decay=settings.weight_decay,
            warmup=settings.warmup,
            patience=settings.patience,
            min_steps=_STEPS_BEFORE_STOPPING,
            loss_stopping=LossStopping() if settings.loss_stopping else None,
            bf16=settings.bf16,
            tokens_at_once=TOKENS_AT_ONCE,
        )


class GPT(FineTuned[GPTSettings]):
    settings_type = GPTSettings


class BERT(FineTuned[BERTSettings]):
    settings_type = BERTSettings
