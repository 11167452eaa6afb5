"""From texts to the token ids that a Hugging Face model reads."""

import re
from collections.abc import Sequence
from typing import Any

Ids = list[int]

SPECIAL_ROLES = ("bos", "eos", "cls", "sep", "pad", "mask")
# BERTweet's normaliser takes a minute for "a.a.a." of 10,000 characters with no space.
_LONG_RUN = re.compile(r"\S{300}(?=\S)")


def encode(tokenizer: Any, texts: Sequence[str], max_tokens: int) -> list[list[int]]:
    """Token ids with the special tokens added: at least one, and at most `max_tokens`.

    An over-long text keeps its start and its end. A special token typed in a text is plain text.
    """
    if not texts:
        return []
    encoded, spellings = _tokenised(tokenizer, texts), _spellings_of_specials(tokenizer)
    rows = (
        [piece for own in _spelt(ids, mask, spellings) for piece in own]
        for ids, mask in zip(encoded["input_ids"], encoded["special_tokens_mask"], strict=True)
    )
    limit = min(max_tokens, tokenizer.model_max_length)
    nothing = tokenizer.unk_token_id or 0
    return [start_and_end(ids, limit) or [nothing] for ids in rows]


def token_places(
    tokenizer: Any, texts: Sequence[str], max_tokens: int
) -> list[list[tuple[int, int]]]:
    """Where each of `encode`'s tokens starts and ends in its text. An added one has no length."""
    if not texts:
        return []
    encoded = _tokenised(tokenizer, texts, return_offsets_mapping=True)
    columns = (encoded[key] for key in ("input_ids", "special_tokens_mask", "offset_mapping"))
    spellings = _spellings_of_specials(tokenizer)
    rows = (
        [at for at, own in zip(places, _spelt(ids, mask, spellings), strict=True) for _ in own]
        for ids, mask, places in zip(*columns, strict=True)
    )
    limit = min(max_tokens, tokenizer.model_max_length)
    return [start_and_end(places, limit) or [(0, 0)] for places in rows]


class PairIds(list[int]):
    """The ids of a text and its context. The text's own lie within `span`."""

    def __init__(self, ids: list[int], span: tuple[int, int]) -> None:
        super().__init__(ids)
        self.span = span


def encode_pairs(
    tokenizer: Any, texts: Sequence[str], contexts: Sequence[str], max_tokens: int
) -> list[list[int]]:
    """Each text and then its context, between the special tokens that the tokenizer gives a pair.

    Where they are too long together, the longer one is cut first.
    """
    probe = tokenizer("a", "a", return_special_tokens_mask=True)
    plain = [at for at, added in enumerate(probe["special_tokens_mask"]) if not added]
    ids, half = probe["input_ids"], len(plain) // 2
    opening, closing = ids[: plain[0]], ids[plain[-1] + 1 :]
    between = ids[plain[half - 1] + 1 : plain[half]]
    room = max(2, min(max_tokens, tokenizer.model_max_length) - len(opening + between + closing))

    def bare(strings: Sequence[str]) -> list[list[int]]:
        rows = encode(tokenizer, strings, room + len(opening + closing))
        return [row[len(opening) : len(row) - len(closing)] for row in rows]

    pairs: list[list[int]] = []
    for own, other in zip(bare(texts), bare(contexts), strict=True):
        own, other = shared_out(own, other, room)
        first = [*opening, *own, *between]
        pairs.append(PairIds([*first, *other, *closing], (0, len(first))))
    return pairs


def token_limit(config: Any, tokenizer: Any, max_tokens: int) -> int:
    """`max_tokens`, or as many as the model has positions for. RoBERTa reserves two."""
    positions = getattr(config, "max_position_embeddings", 0)
    limit = min(max_tokens, tokenizer.model_max_length)
    return min(limit, positions - 2) if positions > 0 else limit


def span_of(ids: Sequence[int]) -> tuple[int, int]:
    """Where the text's own tokens are, as against its context's."""
    return ids.span if isinstance(ids, PairIds) else (0, len(ids))


def within(spans: Sequence[tuple[int, int]], width: int, device: Any) -> Any:
    """A mask with a row of `width` places for each span."""
    import torch

    places = torch.arange(width, device=device)
    starts, ends = torch.tensor(spans, device=device).T[:, :, None]
    return (places >= starts) & (places < ends)


def model_inputs(
    config: Any, rows: Sequence[Sequence[int]], device: Any, padding: int = 0
) -> dict[str, Any]:
    """A batch as the model takes it, filled up on the right."""
    import torch
    from torch.nn.utils.rnn import pad_sequence

    ids = pad_sequence([torch.tensor(row) for row in rows], True, padding).to(device)
    mask = within([(0, len(row)) for row in rows], ids.shape[1], device)
    inputs = {"input_ids": ids, "attention_mask": mask.long()}
    if isinstance(rows[0], PairIds) and getattr(config, "type_vocab_size", 0) > 1:
        own = within([span_of(row) for row in rows], ids.shape[1], device)
        inputs["token_type_ids"] = (mask & ~own).long()
    return inputs


def shared_out(text: list[int], context: list[int], room: int) -> tuple[list[int], list[int]]:
    kept = start_and_end(text, max(room - len(context), room - room // 2))
    return kept, start_and_end(context, room - len(kept))


def start_and_end(tokens: list[Any], limit: int) -> list[Any]:
    """At most `limit` tokens, with the middle cut: an insult often comes last."""
    if len(tokens) <= limit:
        return tokens
    return tokens[: limit - limit // 2] + tokens[len(tokens) - limit // 2 :]


def _tokenised(tokenizer: Any, texts: Sequence[str], **options: bool) -> Any:
    # The tokenizers library refuses lone surrogates, which truncated emoji leave in JSON.
    encodable = [text.encode(errors="replace").decode() for text in texts]
    if getattr(tokenizer, "normalization", False):
        encodable = [_LONG_RUN.sub(r"\g<0> ", text) for text in encodable]
    return tokenizer(
        encodable,
        split_special_tokens=True,
        return_special_tokens_mask=True,
        truncation=False,
        padding=False,
        verbose=False,
        **options,
    )


def _spellings_of_specials(tokenizer: Any) -> dict[int, list[int]]:
    specials = {getattr(tokenizer, f"{role}_token") for role in SPECIAL_ROLES}
    return {
        tokenizer.convert_tokens_to_ids(token): tokenizer.convert_tokens_to_ids(list(token))
        for token in specials - {None, tokenizer.unk_token}
    }


def _spelt(
    ids: list[int], were_added: list[int], spellings: dict[int, list[int]]
) -> list[list[int]]:
    """Each token, or its characters if it is a special one that came from the text itself.

    A SentencePiece vocabulary lists those among its pieces, which `split_special_tokens` ignores.
    """
    return [
        [token] if added else spellings.get(token, [token])
        for token, added in zip(ids, were_added, strict=True)
    ]
