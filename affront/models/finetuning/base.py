"""What the members that fine-tune a Hugging Face checkpoint share."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from affront._base.errors import AffrontError, require_extra
from affront._base.state import State
from affront.encoders.devices import best_device, has_bf16
from affront.encoders.hub import checkpoint_digest, checkpoint_to_fetch, load_config
from affront.encoders.layers import require_stack
from affront.encoders.speeds import Stack, training_seconds
from affront.encoders.tokenising import token_limit
from affront.encoders.trunk import Trunk
from affront.encoders.trunk_reader import PrecisionOptions, TrunkReader
from affront.features.context import contexts_of
from affront.features.frozen import Need
from affront.features.texts import Texts
from affront.models.base import Member, Settings, unless
from affront.models.capabilities import Capabilities, Cost, Load
from affront.models.word_scores import TokenReader

if TYPE_CHECKING:
    from affront.models.neural.classifier import Classifier
    from affront.models.neural.loop import Schedule
    from affront.models.neural.network import Pooling
    from affront.models.neural.top import Top


class PretrainedSettings(Settings, PrecisionOptions):
    locations: ClassVar[tuple[str, ...]] = ("checkpoint", "adapted")
    read_by_workers: ClassVar[tuple[str, ...]] = locations

    # A folder, or a name on Hugging Face: owner/model, or owner/model@revision.
    checkpoint: str
    # +Twd: the folder that `adapt` wrote, which takes the place of `checkpoint`.
    adapted: str | None = None
    # The shared trunk: so many layers run once for each text, and never train.
    frozen_layers: NonNegativeInt = 0
    # So many above those train, and any higher ones are dropped. Without it, all the rest train.
    trained_layers: PositiveInt | None = None
    learning_rate: PositiveFloat
    # Without it, the heads learn at the layers' rate.
    head_learning_rate: PositiveFloat | None = None
    weight_decay: NonNegativeFloat = 0.01
    warmup: float = Field(0.1, ge=0, le=1)
    batch_size: PositiveInt = 32
    max_tokens: int = Field(256, ge=4)
    # A corpus of tweets touches few of the word embeddings, yet each step would update them all.
    freeze_embeddings: bool = True
    # Takes effect only where the hardware has it.
    bf16: bool = True

    @property
    def unread(self) -> set[str]:
        return self.unread_precisions | unless(
            (not self.adapted, "checkpoint"),
            (self.frozen_layers > 0, "frozen_layers", "frozen_bf16", "frozen_int8"),
            (self.frozen_layers == 0, "freeze_embeddings"),
            (self.trained_layers is not None, "trained_layers"),
            (self.head_learning_rate is not None, "head_learning_rate"),
        )


S = TypeVar("S", bound=PretrainedSettings)


class Pretrained(Member[S]):
    uses_whole_machine = True
    reads_lexicon = False
    can_read_context = True
    pooling: ClassVar["Pooling"] = "token"
    notation_parts: ClassVar = {"Tkn": {"normaliser": "guir"}, "Twd": {}}

    @classmethod
    def capabilities(cls, settings: S) -> Capabilities:
        tunable, adapted = settings.checkpoint, settings.adapted
        return Capabilities(tunable=tunable, adapted=adapted, needs_torch=True, bf16=settings.bf16)

    @classmethod
    def weights_to_fetch(cls, settings: S) -> dict[str, int]:
        require_extra("neural", "Fine-tuning")
        return {} if settings.adapted else checkpoint_to_fetch(settings.checkpoint)

    @classmethod
    def check_parts(cls, settings: S, parts: Sequence[str], notation: str) -> None:
        if settings.adapted and "Twd" not in parts:
            raise AffrontError(f"{notation} names an adapted checkpoint. Add +Twd to its notation.")
        if "Twd" in parts and settings.frozen_layers and not settings.adapted:
            raise AffrontError(
                f"{notation} would need its tuned trunk to predict, and the store may be emptied. "
                "Tune with `affront adapt`, and name that folder as `adapted`."
            )

    def resources(self) -> dict[str, str]:
        require_extra("neural", type(self).__name__)
        frozen, trained = self.settings.frozen_layers, self.settings.trained_layers
        if frozen or trained:
            require_stack(self._source, load_config(self._source), frozen + (trained or 1))
        return {"checkpoint": checkpoint_digest(self._source)}

    def frozen_resources(self) -> dict[str, str]:
        return {"trunk": self.trunk.digest} if self.trunk else {}

    @cached_property
    def reader(self) -> TrunkReader | None:
        given = self.settings
        if not given.frozen_layers:
            return None
        require_extra("neural", type(self).__name__)
        trunk = self._source, (given.frozen_layers,), given.precision
        return TrunkReader(*trunk, self.normaliser, given.max_tokens, self.with_context)

    @cached_property
    def trunk(self) -> Trunk | None:
        return self.reader.trunk() if self.reader else None

    def frozen_needs(self, texts: Texts) -> list[Need]:
        return [self.reader.need(texts)] if self.reader else []

    def token_reader(self) -> TokenReader:
        """How it turns a text into tokens. It must already have a network."""
        tokenizer = self.trunk.tokenizer if self.trunk else self.network_.tokenizer
        limit = token_limit(self.network_.body.config, tokenizer, self.settings.max_tokens)
        return TokenReader(self.normaliser, tokenizer, limit)

    def prepare(self, texts: Texts) -> None:
        self.normaliser(texts)

    def expected_cost(self, load: Load) -> Cost:
        given, whole = self.settings, Stack.of(load_config(self._source))
        stack = Stack(whole.width, given.trained_layers or whole.layers - given.frozen_layers)
        taught, predicted = load.tokens(given.max_tokens)
        shown = self._rows_shown(load)
        tokens, steps = taught * shown / max(1, len(load.taught)), shown / given.batch_size
        return Cost(training_seconds(stack, tokens, steps, predicted, given.bf16))

    def _rows_shown(self, load: Load) -> float:
        """How many rows a fit reads, over all epochs."""
        raise NotImplementedError

    def predict_proba(self, texts: Texts) -> dict[str, np.ndarray]:
        by_task = self.network_.probabilities(self._encode(texts))
        return {task.name: each for task, each in zip(self.tasks, by_task, strict=True)}

    def notes(self) -> dict[str, float]:
        return self.notes_

    def arithmetic(self) -> tuple[str, str]:
        device = best_device()
        return str(device), "bfloat16" if self.settings.bf16 and has_bf16(device) else "float32"

    def get_state(self) -> State:
        return {"network": self.network_.get_state(), "notes": self.notes_}

    def set_state(self, state: State) -> None:
        require_extra("neural", type(self).__name__)
        from affront.models.neural.bodies import empty_model
        from affront.models.neural.classifier import Classifier

        saved, layers = state["network"], self.settings.trained_layers
        network: Classifier | Top
        if self.settings.frozen_layers:
            network = self._top(empty_model(saved["config"]))
            network.load_weights(saved["weights"])
        else:
            network = Classifier.from_state(saved, self._n_classes, self.pooling, layers)
        self.network_: Any = network.to(best_device())
        self.notes_: dict[str, float] = state["notes"]

    @property
    def _source(self) -> str:
        return self.settings.adapted or self.settings.checkpoint

    @property
    def _n_classes(self) -> list[int]:
        return [len(task.classes) for task in self.tasks]

    def _top(self, body: Any) -> "Top":
        from affront.models.neural.top import Top

        frozen, trained = self.settings.frozen_layers, self.settings.trained_layers
        return Top(body, self._n_classes, self.pooling, frozen, trained)

    def _from_checkpoint(self) -> "Classifier | Top":
        from affront.models.neural.bodies import load_body
        from affront.models.neural.classifier import Classifier

        if self.settings.frozen_layers:
            return self._top(load_body(self._source))
        layers = self.settings.trained_layers
        return Classifier.from_checkpoint(self._source, self._n_classes, self.pooling, layers)

    def _trainable(self, seed: int) -> "Classifier | Top":
        """The network of an earlier stage, if there was one, or else the checkpoint."""
        from affront.models.neural.loop import seeded

        if not hasattr(self, "network_"):
            with seeded(seed):
                self.network_ = self._from_checkpoint().to(best_device())
        if not self.settings.frozen_layers:
            embeddings = self.network_.body.get_input_embeddings()
            embeddings.requires_grad_(not self.settings.freeze_embeddings)
        return self.network_

    def _encode(self, texts: Texts) -> list[Any]:
        """The rows that the network reads."""
        if self.reader:
            return self.reader.rows(texts)
        contexts = self.normaliser(contexts_of(texts)) if self.with_context else None
        return self.network_.encode(self.normaliser(texts), self.settings.max_tokens, contexts)

    def _schedule(self, epochs: int, **stopping: Any) -> "Schedule":
        from affront.models.neural.bodies import TOKENS_AT_ONCE
        from affront.models.neural.loop import Schedule

        shared = {
            "batch_size",
            "learning_rate",
            "head_learning_rate",
            "weight_decay",
            "warmup",
            "bf16",
        }
        settings = self.settings.model_dump(include=shared)
        return Schedule(epochs, **settings, **stopping, tokens_at_once=TOKENS_AT_ONCE)


class Exportable:
    """For the members on an encoder, which ONNX Runtime can run."""

    @classmethod
    def exported(cls, folds: Iterator[Any], name: str) -> Iterator[State]:
        from affront.models.finetuning.tracing import exported_states

        return exported_states(folds, name)
