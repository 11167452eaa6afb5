"""MT: one fine-tuned encoder with a head per task."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from affront._base.errors import AffrontError, require_extra
from affront.encoders.devices import best_device
from affront.features.normalised import TRACEABLE, Preset
from affront.features.texts import Texts
from affront.models.base import OtherCorpus, Training, unless
from affront.models.capabilities import Capabilities, Load
from affront.models.finetuning.base import Exportable, Pretrained, PretrainedSettings
from affront.models.finetuning.long_texts import PassageLength, by_passages
from affront.models.joint_targets import common_rows, per_epoch, rows_by_epoch, taught_targets
from affront.models.word_scores import WordScores
from affront.tables.frames import Sources

_EPOCHS = 2
# On a few hundred rows, two epochs end before the heads have learned anything.
_MIN_STEPS = 100


class MultiTaskSettings(PretrainedSettings):
    locations: ClassVar[tuple[str, ...]] = (
        *PretrainedSettings.locations,
        "first_stage",
        "auxiliary",
        "spans",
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
    # Tables in which the offending words are marked. A token head learns from them.
    spans: Sources = ()
    # In predicting, a text of more characters is read in passages, and the worst one answers.
    passage_length: PassageLength = None

    @model_validator(mode="after")
    def _spans_can_be_traced(self) -> Self:
        if self.spans and self.normaliser not in TRACEABLE:
            raise ValueError(f"spans needs the normaliser {' or '.join(TRACEABLE)}")
        return self

    @property
    def unread(self) -> set[str]:
        # The rows that these two draw are in the key themselves.
        drawing = {"first_stage_rows", "auxiliary_rows"}
        unused = unless(
            (self.common_share < 1, "common_share"),
            (self.passage_length is not None, "passage_length"),
        )
        return super().unread | drawing | unused

    def epochs_for(self, steps_per_epoch: int) -> int:
        return self.epochs or max(_EPOCHS, math.ceil(_MIN_STEPS / steps_per_epoch))


class MultiTask(Pretrained[MultiTaskSettings], Exportable):
    """It sets no rows aside and keeps its last weights. Given a state, it trains on from there."""

    settings_type = MultiTaskSettings
    multi_task = True
    pooling = "mean"

    @classmethod
    def capabilities(cls, settings: MultiTaskSettings) -> Capabilities:
        sources = ("auxiliary", "auxiliary_rows", "first_stage", "first_stage_rows", "spans")
        named = {key: getattr(settings, key) for key in sources}
        return replace(super().capabilities(settings), **named, first_stage_settings={"epochs": 1})

    @property
    def has_token_head(self) -> bool:
        return bool(self.settings.spans)

    def predict_proba(self, texts: Texts) -> dict[str, np.ndarray]:
        return by_passages(super().predict_proba, texts, self.settings.passage_length, self.tasks)

    def word_scores(self, texts: Sequence[str]) -> list[WordScores]:
        def of_tokens(parts: Texts) -> list[np.ndarray]:
            return self.network_.token_probabilities(self._encode(parts))

        return self.token_reader().word_scores(texts, self.settings.passage_length, of_tokens)

    def fit(self, training: Training) -> None:
        require_extra("neural", "MT")
        import torch

        from affront.models.neural.batching import joint_loss, lengths_of
        from affront.models.neural.loop import seeded, train
        from affront.models.neural.network import new_heads, token_loss

        network, device = self._trainable(training.seed), best_device()
        taught, scaled = taught_targets(training, self.tasks)
        rows = self._encode(training.texts.take(taught))
        others = [other for other in training.auxiliary if other.spans is None]
        rows += [row for other in others for row in self._encode(other.texts)]
        by_head = _side_by_side([scaled, *(other.targets for other in others)])
        marked = [other for other in training.auxiliary if other.spans is not None]
        of_tokens = self._token_targets(marked, training.texts.take(taught), rows, training.seed)
        by_head = [np.pad(each, ((0, len(rows) - len(each)), (0, 0))) for each in by_head]

        common, drawn = common_rows(scaled, self.settings.common_share)
        for each in by_head:
            each[common] *= len(common) / drawn
        targets = [torch.tensor(each).float().to(device) for each in by_head]
        with seeded(training.seed + 1):
            heads = new_heads(network.body, [each.shape[1] for each in by_head[len(scaled) :]])
        # The auxiliary heads train beside the network, and are then let go.
        trained = torch.nn.ModuleDict({"network": network, "heads": heads.to(device)})

        def loss(batch: np.ndarray) -> torch.Tensor:
            found = network([rows[at] for at in batch], heads)
            losses = joint_loss(found[: len(targets)], targets, batch)
            if of_tokens:
                losses.append(token_loss(found[-1], [of_tokens.get(at) for at in batch]))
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
            epochs=rows_by_epoch(len(rows), common, drawn, epochs, training.seed),
        )
        network.round_as_saved()

    def _rows_shown(self, load: Load) -> float:
        rows = per_epoch(len(load.taught), load.commonest, self.settings.common_share)
        return rows * self.settings.epochs_for(max(1, math.ceil(rows / self.settings.batch_size)))

    def _token_targets(
        self, marked: Sequence[OtherCorpus], taught: Texts, rows: list[Any], seed: int
    ) -> dict[int, np.ndarray]:
        """The token head's targets, by position in `rows`.

        A marked text that is not `taught` anyway is added to `rows`.
        """
        if not marked:
            return {}
        from affront.models.neural.loop import seeded

        reader = self.token_reader()
        if not (self.network_.reads_first and hasattr(reader.tokenizer, "backend_tokenizer")):
            raise AffrontError(
                f"`spans` needs an encoder whose tokenizer knows each token's place, and "
                f"{self.settings.checkpoint} has a {type(reader.tokenizer).__name__}."
            )
        with seeded(seed + 2):
            self.network_.add_token_head()
        positions, found = {text: at for at, text in enumerate(taught)}, {}
        for other in marked:
            targets = reader.targets(list(other.texts), other.spans or ())
            for text, row, target in zip(
                other.texts, self._encode(other.texts), targets, strict=True
            ):
                if positions.setdefault(text, len(rows)) == len(rows):
                    rows.append(row)
                found[positions[text]] = target
        return found


def _side_by_side(corpora: Sequence[Sequence[np.ndarray]]) -> list[np.ndarray]:
    """Each task's targets over the rows of all corpora, with zeros in those of the others."""
    ends = np.cumsum([len(targets[0]) for targets in corpora])
    return [
        np.pad(target, ((end - len(target), ends[-1] - end), (0, 0)))
        for targets, end in zip(corpora, ends, strict=True)
        for target in targets
    ]
