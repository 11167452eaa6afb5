"""One pass of a frozen checkpoint over some texts."""

import gc
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from affront._base.errors import AffrontError
from affront._base.progress import progress
from affront.encoders import hub
from affront.encoders.devices import best_device
from affront.encoders.tokenising import encode, token_limit

Reduce = Callable[[np.ndarray], np.ndarray]

_TOKENS_PER_BATCH = 2048


def last_layer(
    checkpoint: str, strings: list[str], max_tokens: int, reduce: Reduce
) -> list[np.ndarray]:
    """`reduce(states)` for each string, where `states` is (tokens, width) without padding."""
    return _run(
        checkpoint,
        load_encoder,
        strings,
        max_tokens,
        "last_hidden_state",
        lambda states, length: reduce(states[:length]),
    )


def class_logits(
    checkpoint: str, strings: list[str], max_tokens: int, bf16: bool = False
) -> list[np.ndarray]:
    """What a trained classifier gives for each string, before any softmax or sigmoid."""
    return _run(
        checkpoint, _load_classifier, strings, max_tokens, "logits", lambda logits, _: logits, bf16
    )


def batches_by_length(
    lengths: Sequence[int],
    description: str,
    tokens: int = _TOKENS_PER_BATCH,
    unpadded: bool = False,
) -> Iterator[list[int]]:
    """Positions in batches that need little padding, or none at all, with a progress bar.

    The longest come first, so that memory peaks at the start or never.
    """
    order = sorted(range(len(lengths)), key=lambda position: -lengths[position])
    with progress(description, sum(lengths)) as advance:
        start = 0
        while start < len(order):
            size = max(1, tokens // max(1, lengths[order[start]]))
            batch = order[start : start + size]
            if unpadded:
                batch = [position for position in batch if lengths[position] == lengths[batch[0]]]
            yield batch
            advance(sum(lengths[position] for position in batch))
            start += len(batch)


def _run(
    checkpoint: str,
    load: Callable[[str], Any],
    strings: list[str],
    max_tokens: int,
    output: str,
    keep: Callable[[np.ndarray, int], np.ndarray],
    bf16: bool = False,
) -> list[np.ndarray]:
    """`keep` takes a text's row of the model's `output`, and its number of tokens."""
    import torch
    from torch.nn.utils.rnn import pad_sequence

    from affront.encoders.bf16 import multiply_in_bf16
    from affront.encoders.kernels import fast_kernels

    device = best_device()
    tokenizer = hub.load_tokenizer(checkpoint)
    # Loading draws the weights that a checkpoint lacks, which must not move a member's generator.
    with torch.random.fork_rng(devices=[]):
        model = load(checkpoint).eval().to(device)
    in_bf16 = bf16 and multiply_in_bf16(model, device)
    ids = encode(tokenizer, strings, token_limit(model.config, tokenizer, max_tokens))
    # A decoder's classifier reads the last token that is not this one, whatever the mask says.
    known = (tokenizer.pad_token_id, tokenizer.eos_token_id, tokenizer.unk_token_id, 0)
    padding = model.config.pad_token_id = next(each for each in known if each is not None)

    kept = {}
    with torch.inference_mode(), fast_kernels(device):
        description = f"Encoding {len(ids):,} texts with {checkpoint}"
        for batch in batches_by_length([len(row) for row in ids], description, unpadded=in_bf16):
            rows = [torch.tensor(ids[position]) for position in batch]
            padded = pad_sequence(rows, True, padding)
            mask = pad_sequence([torch.ones_like(row) for row in rows], True)
            found = model(input_ids=padded.to(device), attention_mask=mask.to(device))[output]
            for position, result in zip(batch, found.cpu().numpy(), strict=True):
                # A view would keep its whole batch alive.
                kept[position] = keep(result, len(ids[position])).copy()

    del model
    release_memory(device)
    return [kept[position] for position in range(len(ids))]


def release_memory(device: Any) -> None:
    """Give back the memory of a model that has just been let go."""
    import torch

    gc.collect()
    if device.type == "cuda":
        torch.cuda.empty_cache()


def load_encoder(checkpoint: str) -> Any:
    from transformers import AutoModel

    model, missing = hub.load_network(checkpoint, AutoModel)
    hub.require_weights(
        checkpoint, {n for n in missing if not n.startswith(("pooler.", "decoder."))}
    )
    return model.get_encoder() if model.config.is_encoder_decoder else model


def _load_classifier(checkpoint: str) -> Any:
    from transformers import AutoModelForSequenceClassification

    model, missing = hub.load_network(checkpoint, AutoModelForSequenceClassification)
    saved_as = " ".join(model.config.architectures or ())
    # A tagger's head has the same names and shapes as a classifier's.
    if missing or "TokenClassification" in saved_as:
        raise AffrontError(
            f"{checkpoint} is no trained classifier of texts, which HF needs. "
            "To fine-tune it, use the member BERT or MT; for its embeddings, SVM+S."
        )
    return model
