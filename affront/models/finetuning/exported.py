"""An `MT` or a `BERT` after `affront export`. It predicts without torch, and cannot train."""

from collections.abc import Iterator, Sequence

import numpy as np

from affront._base.errors import AffrontError
from affront._base.progress import progress
from affront._base.state import State
from affront.encoders.graphs import runner
from affront.encoders.plain_tokenizer import PlainTokenizer
from affront.encoders.tokenising import encode, encode_pairs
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
        by_part = [self._outputs(rows) for rows in self._in_parts(texts.take(distinct))]
        return {
            task.name: np.vstack([part[at] for part in by_part]).astype(float)[copies.ravel()]
            for at, task in enumerate(self.tasks)
        }

    def _of_tokens(self, texts: Texts) -> list[np.ndarray]:
        return [
            of_text
            for rows in self._in_parts(texts)
            for of_text in np.split(
                self._outputs(rows)[-1][:, 0], np.cumsum([*map(len, rows)])[:-1]
            )
        ]

    def _in_parts(self, texts: Texts) -> Iterator[list[list[int]]]:
        with progress("Reading texts", len(texts)) as advance:
            for start in range(0, len(texts), _TEXTS_AT_ONCE):
                part = texts.take(slice(start, start + _TEXTS_AT_ONCE))
                # A pool of its own, or the normaliser would do all the texts at once.
                yield self._encode(Texts(part, part.contexts))
                advance(len(part))

    def _encode(self, texts: Texts) -> list[list[int]]:
        strings, limit = self.normaliser(texts), self._tokenizer.model_max_length
        if not self.with_context:
            return encode(self._tokenizer, strings, limit)
        return encode_pairs(self._tokenizer, strings, self.normaliser(contexts_of(texts)), limit)

    def _outputs(self, rows: list[list[int]]) -> list[np.ndarray]:
        outputs = self._run(rows)
        shapes = [(len(rows), len(task.classes)) for task in self.tasks]
        shapes += [(sum(map(len, rows)), 1)] * self.has_token_head
        if [output.shape for output in outputs] != shapes:
            raise AffrontError("This exported model is damaged. Export its run again.")
        return outputs

    def set_state(self, state: State) -> None:
        self._tokenizer = PlainTokenizer(state["tokenizer"])
        self._run = runner(state["graph"])
