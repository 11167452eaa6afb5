"""What forests and SVMs share: one matrix from TF-IDF or a sentence embedding, and `+F`."""

from functools import cached_property
from typing import ClassVar, Literal, Self, TypeVar

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from affront.embeddings.choice import SENTENCE_LOCATIONS, SentenceOptions, sentence_embedding
from affront.features.base import Featurizer
from affront.features.context import OfContext
from affront.features.ngrams import NgramCounts, Ngrams
from affront.features.shared import FeatureOptions, SharedFeatures
from affront.features.texts import Texts
from affront.models.base import Settings, unless
from affront.models.classical.linear import Matrix, side_by_side
from affront.models.featurized import Embedded


class ClassicalSettings(Settings, SentenceOptions, FeatureOptions):
    locations: ClassVar[tuple[str, ...]] = SENTENCE_LOCATIONS

    # The longest n-grams of the TF-IDF; 0 leaves a kind out.
    word_ngrams: int = Field(2, ge=0, le=10)
    char_ngrams: int = Field(5, ge=0, le=10)
    min_texts: PositiveInt = 2
    # Standardised features would outweigh a TF-IDF vector, whose length is 1.
    feature_weight: PositiveFloat = 0.1

    @property
    def unread(self) -> set[str]:
        return unless(
            (self.features, "feature_groups", "feature_weight"),
            (not self.sentence, "word_ngrams", "char_ngrams", "min_texts"),
            (self.sentence == "S", "sentence_encoder"),
        )

    @model_validator(mode="after")
    def _has_input(self) -> Self:
        if not (self.word_ngrams or self.char_ngrams or self.sentence or self.features):
            raise ValueError("with word_ngrams and char_ngrams at 0 it has no input; add +F or +S")
        return self


S = TypeVar("S", bound=ClassicalSettings)


class Classical(Embedded[S]):
    @cached_property
    def featurizers(self) -> dict[str, Featurizer]:
        second = self._new_featurizers() if self.with_context else {}
        return self._new_featurizers() | {
            f"context {n}": OfContext(block) for n, block in second.items()
        }

    def _new_featurizers(self) -> dict[str, Featurizer]:
        settings = self.settings
        parts: dict[str, Featurizer] = {}
        if embedding := sentence_embedding(settings, self.normaliser):
            parts["sentence"] = embedding
        else:
            longest: dict[Literal["word", "char_wb"], int] = {
                "word": settings.word_ngrams,
                "char_wb": settings.char_ngrams,
            }
            for unit, high in longest.items():
                if high:
                    low = 1 if unit == "word" else min(2, high)
                    counts = NgramCounts(self.normaliser, unit, low, high)
                    parts[unit] = Ngrams(counts, settings.min_texts)
        if settings.features:
            parts["features"] = SharedFeatures(settings.feature_groups, self.tasks[0], self.lexicon)
        return parts

    @property
    def _preparing(self) -> float:
        """The reference core's seconds for each megabyte of the pool."""
        counts_characters = self.settings.char_ngrams and not self.settings.sentence
        return 1.0 + 1.5 * bool(counts_characters) + 1.2 * self.settings.features

    def _matrix(self, texts: Texts) -> Matrix:
        weight = self.settings.feature_weight
        return side_by_side(
            [
                part.transform(texts) * (weight if name.endswith("features") else 1)
                for name, part in self.featurizers.items()
            ]
        )
