"""T and LSTM: small networks trained from scratch over frozen token embeddings."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Self, TypeVar

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from affront._base.state import State
from affront.data.dataset import ABSENT
from affront.embeddings.choice import (
    SENTENCE_LOCATIONS,
    TOKEN_LOCATIONS,
    SentenceOptions,
    TokenOptions,
    sentence_embedding,
    token_embedding,
)
from affront.encoders.devices import best_device
from affront.features.base import Featurizer
from affront.features.shared import FeatureOptions, SharedFeatures
from affront.features.texts import Texts
from affront.metrics.scores import macro_f1
from affront.models.base import Settings, Training, unless
from affront.models.capabilities import Capabilities, Cost, Load, by_bytes
from affront.models.featurized import Embedded

if TYPE_CHECKING:
    import torch

    from affront.models.neural.attention import LSTMEncoder, TransformerEncoder

# A few hundred rows make a dozen steps an epoch, so small data gets more epochs.
_MIN_STEPS = 300


class ScratchSettings(Settings, TokenOptions, SentenceOptions, FeatureOptions):
    """The first five are NLPR's (appendix A.1); it gives none of the others."""

    locations: ClassVar[tuple[str, ...]] = TOKEN_LOCATIONS + SENTENCE_LOCATIONS

    dropout: float = Field(0.2, ge=0, lt=1)
    weight_decay: NonNegativeFloat = 0.0
    dense_size: PositiveInt = 256
    attention_size: PositiveInt = 5
    heads: PositiveInt = 4
    epochs: PositiveInt | None = None
    patience: PositiveInt = 2
    batch_size: PositiveInt = 32
    learning_rate: PositiveFloat = 1e-3

    @property
    def unread(self) -> set[str]:
        own_vectors = self.tokens == "CO" or (self.tokens == "FT" and not self.vectors)
        return unless(
            (self.features, "feature_groups"),
            (own_vectors, "unlabelled", "fasttext_width", "fasttext_epochs", "fasttext_min_count"),
            (self.tokens == "CTX", "token_encoder"),
            (self.sentence == "S", "sentence_encoder"),
        )


class LSTMSettings(ScratchSettings):
    units: PositiveInt = 100
    learning_rate: PositiveFloat = 2e-3


class TransformerSettings(ScratchSettings):
    layers: PositiveInt = 2
    width: PositiveInt = 64

    @model_validator(mode="after")
    def _heads_share_the_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"width ({self.width}) must be a multiple of heads ({self.heads})")
        return self


S = TypeVar("S", bound=ScratchSettings)


class FromScratch(Embedded[S]):
    needs_dev = True
    uses_whole_machine = True
    can_read_context = False
    notation_parts: ClassVar = {
        **{name: {"tokens": name} for name in ("FT", "CO", "EL", "CTX")},
        **Embedded.notation_parts,
    }
    notation_defaults = ("FT",)

    @classmethod
    def capabilities(cls, settings: S) -> Capabilities:
        return Capabilities(needs_torch=True)

    @cached_property
    def featurizers(self) -> dict[str, Featurizer]:
        settings = self.settings
        # Word vectors depend on the fold's texts alone, so all tasks and seeds share them.
        parts: dict[str, Featurizer] = {
            "tokens": token_embedding(settings, self.normaliser, seed=0)
        }
        if embedding := sentence_embedding(settings, self.normaliser):
            parts["sentence"] = embedding
        if settings.features:
            parts["features"] = SharedFeatures(settings.feature_groups, self.tasks[0], self.lexicon)
        return parts

    def fit(self, training: Training) -> None:
        (task,) = self.tasks
        self._fit_featurizers(training)

        from affront.models.neural.batching import weighted_loss
        from affront.models.neural.loop import Schedule, seeded, train

        sample = training.samples[task.name]
        tokens, joined = self._inputs(training.texts.take(sample.rows))
        self.shape_ = [*tokens[0].shape[1:], joined.shape[1]]
        with seeded(training.seed):
            self._build()
        logits = self._logits(tokens, joined)
        loss = weighted_loss(logits, training.sample_targets(task), sample.weights)
        dev_rows = np.flatnonzero(training.dev_labels[task.name] != ABSENT)
        dev_inputs = self._inputs(training.dev_texts.take(dev_rows)) if len(dev_rows) else None

        def dev_score() -> float:
            assert dev_inputs
            predicted = self._probabilities(*dev_inputs).argmax(1)
            return macro_f1(training.dev_labels[task.name][dev_rows], predicted, len(task.classes))

        settings = self.settings
        steps_per_epoch = math.ceil(len(tokens) / settings.batch_size)
        schedule = Schedule(
            epochs=settings.epochs or max(5, math.ceil(_MIN_STEPS / steps_per_epoch)),
            batch_size=settings.batch_size,
            learning_rate=settings.learning_rate,
            weight_decay=settings.weight_decay,
            patience=settings.patience,
            min_steps=_MIN_STEPS,
            bf16=False,
        )
        self.notes_ = train(
            self.network_,
            np.array([len(text) for text in tokens]),
            loss,
            dev_score if dev_inputs else None,
            schedule,
            seed=training.seed,
            scratch=training.scratch,
            description=training.description,
        )
        for embedding in self._embeddings():
            self.notes_ |= embedding.notes()

    def expected_cost(self, load: Load) -> Cost:
        # It mostly stops after about five epochs. Small data gets a fixed number of steps.
        per_epoch = load.copies * (8.0 if self.settings.tokens == "CTX" else 5.0)
        return by_bytes(load, per_epoch * min(self.settings.epochs or 5, 5), 2.0, 2.0, 3.0)

    def predict_proba(self, texts: Texts) -> dict[str, np.ndarray]:
        return {self.tasks[0].name: self._probabilities(*self._inputs(texts))}

    def notes(self) -> dict[str, float]:
        return self.notes_

    def arithmetic(self) -> tuple[str, str]:
        return str(best_device()), "float32"

    def get_state(self) -> State:
        weights = {name: value.cpu().numpy() for name, value in self.network_.state_dict().items()}
        parts = super().get_state()
        return {**parts, "shape": self.shape_, "weights": weights, "notes": self.notes_}

    def set_state(self, state: State) -> None:
        super().set_state(state)

        import torch

        self.shape_, self.notes_ = state["shape"], state["notes"]
        self._build()
        self.network_.load_state_dict({k: torch.tensor(v) for k, v in state["weights"].items()})

    def _encoder(self, input_width: int) -> "LSTMEncoder | TransformerEncoder":
        raise NotImplementedError

    def _build(self) -> None:
        from affront.models.neural.attention import AttentionNetwork

        embedding_layers, input_width, joined_width = self.shape_
        network = AttentionNetwork(
            self._encoder(input_width),
            embedding_layers=embedding_layers,
            joined_width=joined_width,
            heads=self.settings.heads,
            attention_size=self.settings.attention_size,
            dense_size=self.settings.dense_size,
            dropout=self.settings.dropout,
            n_classes=len(self.tasks[0].classes),
        )
        self.network_ = network.to(best_device()).eval()

    def _inputs(self, texts: Texts) -> tuple[list[np.ndarray], np.ndarray]:
        """Each text's token vectors, and a matrix of what is joined after pooling."""
        parts = {name: featurizer.transform(texts) for name, featurizer in self.featurizers.items()}
        tokens = parts.pop("tokens")
        if "sentence" in parts:
            # At unit length its values would be lost beside the standardised ones.
            parts["sentence"] = parts["sentence"] * math.sqrt(parts["sentence"].shape[1])
        return tokens, np.hstack([np.empty((len(texts), 0)), *parts.values()], dtype=np.float32)

    def _logits(
        self, tokens: list[np.ndarray], joined: np.ndarray
    ) -> "Callable[[np.ndarray], torch.Tensor]":
        import torch

        device = best_device()

        def logits(batch: np.ndarray) -> torch.Tensor:
            lengths = np.array([len(tokens[position]) for position in batch])
            padding = np.arange(lengths.max()) >= lengths[:, None]
            vectors = np.zeros((*padding.shape, *self.shape_[:2]), dtype=tokens[0].dtype)
            vectors[~padding] = np.concatenate([tokens[position] for position in batch])
            inputs = [torch.from_numpy(a).to(device) for a in (vectors, padding, joined[batch])]
            return self.network_(inputs[0].float(), *inputs[1:])

        return logits

    def _probabilities(self, tokens: list[np.ndarray], joined: np.ndarray) -> np.ndarray:
        from affront.models.neural.batching import probabilities

        lengths = np.array([len(text) for text in tokens])
        logits = self._logits(tokens, joined)
        n_classes = [len(self.tasks[0].classes)]
        return probabilities(lambda batch: [logits(batch)], lengths, n_classes)[0]


class LSTM(FromScratch[LSTMSettings]):
    settings_type = LSTMSettings

    def _encoder(self, input_width: int) -> "LSTMEncoder":
        from affront.models.neural.attention import LSTMEncoder

        return LSTMEncoder(input_width, self.settings.units)


class Transformer(FromScratch[TransformerSettings]):
    settings_type = TransformerSettings

    def _encoder(self, input_width: int) -> "TransformerEncoder":
        from affront.models.neural.attention import TransformerEncoder

        settings = self.settings
        return TransformerEncoder(input_width, settings.width, settings.layers, settings.heads)
