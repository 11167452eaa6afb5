"""A tokenizer that needs only the tokenizers library, and not transformers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from affront._base.errors import AffrontError
from affront._base.state import State
from affront.encoders.tokenising import SPECIAL_ROLES

_NAMED_TOKENS = [f"{role}_token" for role in (*SPECIAL_ROLES, "unk")]


class PlainTokenizer:
    """It has as much of a transformers tokenizer as `tokenising.py` uses."""

    def __init__(self, state: State) -> None:
        from tokenizers import Tokenizer

        try:
            self._tokenizer = Tokenizer.from_buffer(state["definition"].tobytes())
        except ValueError as error:
            raise AffrontError(
                f"This exported model's tokenizer cannot be read: {str(error)[:300]}\n"
                "Upgrade tokenizers to its last release before version 1, or export the run again."
            ) from None
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True
        vars(self).update({name: state[name] for name in _NAMED_TOKENS})
        self.model_max_length = state["limit"]
        unknown = state["unk_token"]
        self.unk_token_id = None if unknown is None else self._tokenizer.token_to_id(unknown)

    def __call__(
        self, texts: str | Sequence[str], pair: str | None = None, **options: bool
    ) -> dict[str, Any]:
        if isinstance(texts, str):
            one = self._tokenizer.encode(texts, pair)
            return {"input_ids": one.ids, "special_tokens_mask": one.special_tokens_mask}
        if options.get("return_offsets_mapping"):
            rows = self._tokenizer.encode_batch(texts)
            places = {"offset_mapping": [row.offsets for row in rows]}
        else:
            rows, places = self._tokenizer.encode_batch_fast(texts), {}
        return places | {
            "input_ids": [row.ids for row in rows],
            "special_tokens_mask": [row.special_tokens_mask for row in rows],
        }

    def convert_tokens_to_ids(self, tokens: str | list[str]) -> Any:
        if not isinstance(tokens, str):
            return [*map(self.convert_tokens_to_ids, tokens)]
        found = self._tokenizer.token_to_id(tokens)
        return self.unk_token_id if found is None else found


def plain_state(tokenizer: Any, limit: int) -> State:
    """The state of a `PlainTokenizer`, from a transformers one that has a `backend_tokenizer`."""
    definition = np.frombuffer(tokenizer.backend_tokenizer.to_str().encode(), np.uint8)
    named = {name: getattr(tokenizer, name) for name in _NAMED_TOKENS}
    return {"definition": definition, "limit": limit, **named}
