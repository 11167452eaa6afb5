"""An `MT` or a `BERT` after `affront export`. It predicts without torch, and cannot train."""

import numpy as np

from affront._base.errors import AffrontError
from affront._base.state import State
from affront.encoders.graphs import runner
from affront.encoders.plain_tokenizer import PlainTokenizer
from affront.encoders.tokenising import encode, encode_pairs
from affront.features.context import contexts_of
from affront.features.texts import Texts
from affront.models.base import Member


class Exported(Member):
    """Its state has a `tokenizer`, and a `graph` with an output for each task."""

    def predict_proba(self, texts: Texts) -> dict[str, np.ndarray]:
        strings, limit = self.normaliser(texts), self._tokenizer.model_max_length
        if self.with_context:
            contexts = self.normaliser(contexts_of(texts))
            rows = encode_pairs(self._tokenizer, strings, contexts, limit)
        else:
            rows = encode(self._tokenizer, strings, limit)
        by_task = self._run(rows)
        if [own.shape for own in by_task] != [(len(rows), len(t.classes)) for t in self.tasks]:
            raise AffrontError("This exported model is damaged. Export its run again.")
        return {task.name: own.astype(float) for task, own in zip(self.tasks, by_task, strict=True)}

    def set_state(self, state: State) -> None:
        self._tokenizer = PlainTokenizer(state["tokenizer"])
        self._run = runner(state["graph"])
