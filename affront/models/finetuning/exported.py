"""An encoder's member after `affront export`. It predicts without torch, and cannot train."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from affront._base.errors import AffrontError
from affront._base.progress import progress
from affront._base.state import State
from affront.encoders.graphs import runner
from affront.encoders.plain_tokenizer import PlainTokenizer
from affront.encoders.tokenising import encode, encode_pairs
from affront.features.base import Featurizer
from affront.features.context import contexts_of
from affront.features.texts import Texts
from affront.models.base import Member, Settings
from affront.models.finetuning.long_texts import PassageLength, by_passages
from affront.models.word_scores import TokenReader, WordScores

# A text's tokens and its call take far more memory than its answers.
_TEXTS_AT_ONCE = 1024


class ExportedSettings(Settings):
    passage_length: PassageLength = None
    token_head: bool = False
    feature_groups: tuple[Any, ...] = ()


class Exported(Member[ExportedSettings]):
    """Its state has a `tokenizer`, and a `graph` with outputs for the tasks and any token head."""

    settings_type = ExportedSettings

    @property
    def has_token_head(self) -> bool:
        return self.settings.token_head

    def predict_proba(self, texts: Texts) -> dict[str, np.ndarray]:
        return by_passages(self._of_tasks, texts, self.settings.passage_length, self.tasks)

    def word_scores(self, texts: Sequence[str]) -> list[WordScores]:
        reader = TokenReader(self.normaliser, self._tokenizer, self._tokenizer.model_max_length)
        return reader.word_scores(texts, self.settings.passage_length, self._of_tokens)

    def _of_tasks(self, texts: Texts) -> dict[str, np.ndarray]:
        pairs = np.column_stack([texts.rows, (texts.contexts or texts).rows])
        _, distinct, copies = np.unique(pairs, axis=0, return_index=True, return_inverse=True)
        by_part = [self._outputs(*part) for part in self._in_parts(texts.take(distinct))]
        return {
            task.name: np.vstack([part[at] for part in by_part]).astype(float)[copies.ravel()]
            for at, task in enumerate(self.tasks)
        }

    def _of_tokens(self, texts: Texts) -> list[np.ndarray]:
        return [
            of_text
            for rows, joined in self._in_parts(texts)
            for of_text in np.split(
                self._outputs(rows, joined)[-1][:, 0], np.cumsum([*map(len, rows)])[:-1]
            )
        ]

    def _in_parts(self, texts: Texts) -> Iterator[tuple[list[list[int]], np.ndarray]]:
        """The token ids and the features of some texts at a time."""
        with progress("Reading texts", len(texts)) as advance:
            for start in range(0, len(texts), _TEXTS_AT_ONCE):
                part = texts.take(slice(start, start + _TEXTS_AT_ONCE))
                # A pool of its own, or the normaliser would do all the texts at once.
                pool = Texts(part, part.contexts)
                blocks = [np.empty((len(pool), 0)), *(f.transform(pool) for f in self._features)]
                yield self._encode(pool), np.hstack(blocks, dtype=np.float32)
                advance(len(part))

    def _encode(self, texts: Texts) -> list[list[int]]:
        strings, limit = self.normaliser(texts), self._tokenizer.model_max_length
        if not self.with_context:
            return encode(self._tokenizer, strings, limit)
        return encode_pairs(self._tokenizer, strings, self.normaliser(contexts_of(texts)), limit)

    def _outputs(self, rows: list[list[int]], joined: np.ndarray) -> list[np.ndarray]:
        outputs = self._run(rows, joined)
        shapes = [(len(rows), len(task.classes)) for task in self.tasks]
        shapes += [(sum(map(len, rows)), 1)] * self.has_token_head
        if [output.shape for output in outputs] != shapes:
            raise AffrontError("This exported model is damaged. Export its run again.")
        return outputs

    def set_state(self, state: State) -> None:
        self._tokenizer = PlainTokenizer(state["tokenizer"])
        self._run = runner(state["graph"])
        self._features = [*map(self._fitted, state.get("features", {}).values())]

    def _fitted(self, state: State) -> Featurizer:
        # The bundled model has no features, and starts sooner without this import.
        from affront.features.shared import SharedFeatures

        features = SharedFeatures(self.settings.feature_groups, self.tasks[0], self.lexicon)
        features.set_state(state)
        return features
