"""Head: a small attention network on the states of a frozen encoder, for all tasks at once."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
)

from affront._base.errors import require_extra
from affront._base.speed import slowness
from affront._base.state import State
from affront.encoders.devices import has_bf16, keep_all_kernels_in_worker, on_one_core
from affront.encoders.hub import checkpoint_digest, checkpoint_to_fetch, load_config
from affront.encoders.layers import require_stack
from affront.encoders.passes import Precision
from affront.encoders.speeds import Stack, product_rate
from affront.encoders.trunk_reader import PrecisionOptions, TrunkReader, TrunkRow
from affront.features.base import Featurizer
from affront.features.frozen import Need
from affront.features.normalised import Preset
from affront.features.shared import FeatureOptions, SharedFeatures
from affront.features.texts import Texts
from affront.models.base import Settings, Training, unless
from affront.models.capabilities import Capabilities, Cost, Load
from affront.models.featurized import Featurized
from affront.models.joint_targets import common_rows, per_epoch, rows_by_epoch, taught_targets

if TYPE_CHECKING:
    from affront.models.neural.head import HeadNetwork

_EPOCHS = 4
# On a few hundred rows, four epochs end before the network has learned anything.
_MIN_STEPS = 200
# Seconds on the reference core, beside those of the products.
_PER_CHANNEL, _PER_TOKEN, _PER_STEP = 4e-9, 5e-6, 4e-3

Layers = Annotated[
    tuple[PositiveInt, ...],
    BeforeValidator(lambda given: [given] if isinstance(given, int) else given),
    AfterValidator(lambda layers: tuple(sorted(set(layers)))),
    Field(min_length=1),
]


class HeadSettings(Settings, FeatureOptions, PrecisionOptions):
    locations: ClassVar[tuple[str, ...]] = ("checkpoint",)

    checkpoint: str = "FacebookAI/roberta-base"
    # It reads the states after these layers, side by side. Higher layers never run.
    layers: Layers = (8,)
    frozen_int8: bool = True
    normaliser: Preset = "none"
    max_tokens: int = Field(128, ge=4)
    width: PositiveInt = 256
    heads: PositiveInt = 8
    dropout: float = Field(0.2, ge=0, lt=1)
    channel_dropout: float = Field(0.25, ge=0, lt=1)
    epochs: PositiveInt | None = None
    batch_size: PositiveInt = 32
    learning_rate: PositiveFloat = 1e-3
    weight_decay: NonNegativeFloat = 0.1
    # Each epoch takes a fresh share of the rows with the commonest labels, and all the others.
    common_share: float = Field(0.5, gt=0, le=1)
    # Takes effect only where the hardware has it.
    bf16: bool = True

    @property
    def unread(self) -> set[str]:
        return self.unread_precisions | unless((self.features, "feature_groups"))

    @property
    def name_marks(self) -> list[str]:
        return [f"layer{'s' * (len(self.layers) > 1)} {'+'.join(map(str, self.layers))}"]

    def epochs_for(self, steps_per_epoch: int) -> int:
        return self.epochs or max(_EPOCHS, math.ceil(_MIN_STEPS / steps_per_epoch))


def _training_precision(settings: HeadSettings) -> Precision:
    import torch

    return "bfloat16" if settings.bf16 and has_bf16(torch.device("cpu")) else "float32"


def head_cost(settings: HeadSettings, trunk_width: int, load: Load) -> Cost:
    taught, predicted = load.tokens(settings.max_tokens)
    rows = per_epoch(len(load.taught), load.commonest, settings.common_share)
    steps = math.ceil(rows / settings.batch_size)
    epochs = settings.epochs_for(max(1, steps))
    tokens = epochs * taught * rows / max(1, len(load.taught)) + predicted / 2
    channels = trunk_width * len(settings.layers)
    rate = product_rate(_training_precision(settings))
    products = settings.width * (4 * channels + 6 * settings.width) / rate
    others = tokens * (_PER_CHANNEL * channels + _PER_TOKEN) + epochs * steps * _PER_STEP
    return Cost(tokens * products + others * slowness())


class Head(Featurized[HeadSettings]):
    """It sets no rows aside and keeps its last weights. It takes one core, even beside a GPU."""

    settings_type = HeadSettings
    multi_task = True
    notation_parts: ClassVar = {"F": {"features": True}, "Tkn": {"normaliser": "guir"}}

    @classmethod
    def capabilities(cls, settings: HeadSettings) -> Capabilities:
        return Capabilities(needs_torch=True)

    @classmethod
    def weights_to_fetch(cls, settings: HeadSettings) -> dict[str, int]:
        require_extra("neural", "Head")
        return checkpoint_to_fetch(settings.checkpoint)

    @classmethod
    def exported(cls, folds: Iterator[Any], name: str) -> Iterator[State]:
        from affront.models.finetuning.tracing import exported_heads

        yield exported_heads(list(folds), name)

    @property
    def reads_lexicon(self) -> bool:
        return self.settings.features_read_lexicon

    @cached_property
    def reader(self) -> TrunkReader:
        given = self.settings
        trunk = given.checkpoint, given.layers, given.precision
        return TrunkReader(*trunk, self.normaliser, given.max_tokens, self.with_context)

    @cached_property
    def featurizers(self) -> dict[str, Featurizer]:
        if not self.settings.features:
            return {}
        return {
            "features": SharedFeatures(self.settings.feature_groups, self.tasks[0], self.lexicon)
        }

    def resources(self) -> dict[str, str]:
        digests, checkpoint = self.frozen_resources(), self.settings.checkpoint
        require_stack(checkpoint, load_config(checkpoint), max(self.settings.layers))
        return digests

    def frozen_resources(self) -> dict[str, str]:
        require_extra("neural", "Head")
        return {"trunk": checkpoint_digest(self.settings.checkpoint)}

    def frozen_needs(self, texts: Texts) -> list[Need]:
        return [self.reader.need(texts)]

    def expected_cost(self, load: Load) -> Cost:
        return head_cost(self.settings, Stack.of(load_config(self.settings.checkpoint)).width, load)

    @on_one_core()
    def fit(self, training: Training) -> None:
        import torch

        from affront.encoders.kernels import fast_kernels
        from affront.models.neural.batching import joint_loss, lengths_of
        from affront.models.neural.loop import Schedule, seeded, train

        keep_all_kernels_in_worker()
        settings, device = self.settings, torch.device("cpu")
        self._fit_featurizers(training)
        taught, by_task = taught_targets(training, self.tasks)
        common, drawn = common_rows(by_task, settings.common_share)
        for each in by_task:
            each[common] *= len(common) / drawn
        targets = [torch.tensor(each).float() for each in by_task]
        rows, joined = self._inputs(training.texts.take(taught))
        self.shape_ = [sum(each.shape[1] for each in rows[0].arrays()), joined.shape[1]]
        with seeded(training.seed, device):
            self.network_ = self._network()
        self.network_.standardise_by(rows)

        def loss(batch: np.ndarray) -> torch.Tensor:
            with fast_kernels(device):
                logits = self.network_([rows[at] for at in batch], joined[batch])
            return torch.stack(joint_loss(logits, targets, batch)).sum() / len(batch)

        epochs = settings.epochs_for(
            math.ceil((len(rows) - len(common) + drawn) / settings.batch_size)
        )
        rates = settings.model_dump(include={"batch_size", "learning_rate", "weight_decay", "bf16"})
        self.notes_ = train(
            self.network_,
            lengths_of(rows),
            loss,
            None,
            Schedule(epochs, **rates),
            seed=training.seed,
            scratch=training.scratch,
            description=training.description,
            epochs=rows_by_epoch(len(rows), common, drawn, epochs, training.seed),
        )

    @on_one_core()
    def predict_proba(self, texts: Texts) -> dict[str, np.ndarray]:
        import torch

        from affront.encoders.kernels import fast_kernels
        from affront.models.neural.batching import lengths_of, probabilities

        rows, joined = self._inputs(texts)
        with fast_kernels(torch.device("cpu")):
            by_task = probabilities(
                lambda batch: self.network_([rows[at] for at in batch], joined[batch]),
                lengths_of(rows),
                [len(task.classes) for task in self.tasks],
            )
        return {task.name: each for task, each in zip(self.tasks, by_task, strict=True)}

    def notes(self) -> dict[str, float]:
        return self.notes_

    def arithmetic(self) -> tuple[str, str]:
        return "cpu", _training_precision(self.settings)

    def get_state(self) -> State:
        weights = {name: each.cpu().numpy() for name, each in self.network_.state_dict().items()}
        return super().get_state() | {
            "shape": self.shape_,
            "weights": weights,
            "notes": self.notes_,
        }

    def set_state(self, state: State) -> None:
        require_extra("neural", "Head")
        import torch

        super().set_state(state)
        self.shape_, self.notes_ = state["shape"], state["notes"]
        # Building draws weights, which must not move the caller's generator.
        with torch.random.fork_rng(devices=[]):
            self.network_ = self._network()
        self.network_.load_state_dict({k: torch.tensor(v) for k, v in state["weights"].items()})

    def _network(self) -> "HeadNetwork":
        from affront.models.neural.head import HeadNetwork

        sizes = self.settings.model_dump(include={"width", "heads", "dropout", "channel_dropout"})
        channels, joined = self.shape_
        network = HeadNetwork(channels, joined, [len(task.classes) for task in self.tasks], **sizes)
        return network.eval()

    def _inputs(self, texts: Texts) -> tuple[list[TrunkRow], np.ndarray]:
        """Each text's states, and a matrix of what is joined after pooling."""
        blocks = [featurizer.transform(texts) for featurizer in self.featurizers.values()]
        return self.reader.rows(texts), np.hstack([np.empty((len(texts), 0)), *blocks], dtype="f")
