"""Running a frozen network over token ids, as fast as the device allows."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from typing import Any, Literal

import numpy as np

from affront._base.errors import AffrontError
from affront.encoders import hub
from affront.encoders.devices import best_device, has_bf16, on_one_core, release_memory
from affront.encoders.tokenising import Ids, model_inputs
from affront.features.frozen import RunPass

# bfloat16 takes effect only on a CPU that has it. A GPU takes bfloat16 in place of int8.
Precision = Literal["float32", "bfloat16", "int8"]

# A small batch stays in a core's cache between the products.
_TOKENS_PER_CORE = 384
_TOKENS_PER_GPU = 2**14


@contextmanager
def running(
    network: Any,
    tokenizer: Any,
    precision: Precision,
    forward: Callable[[Any, dict[str, Any]], list[Any]],
    keep: Callable[[Any, int], np.ndarray],
) -> Iterator[RunPass]:
    """`forward` takes the network and a batch. `keep` takes a text's row of that, and its length.

    On a CPU, each core takes its own batches of equally long texts. That is faster than sharing
    each product, and a text's outputs depend on no padding and no count of cores.
    """
    import torch

    from affront.encoders.bf16 import multiply_in_bf16
    from affront.encoders.kernels import fast_kernels
    from affront.encoders.quantised import multiply_in_int8

    device = best_device()
    on_cpu, network = device.type == "cpu", network.to(device)
    in_bf16 = precision == "int8" and not on_cpu and has_bf16(device)
    # A decoder's classifier reads the last token that is not this one, whatever the mask says.
    known = (tokenizer.pad_token_id, tokenizer.eos_token_id, tokenizer.unk_token_id, 0)
    padding = network.config.pad_token_id = next(each for each in known if each is not None)

    def run_batch(rows: Sequence[Ids]) -> list[list[np.ndarray]]:
        inputs = model_inputs(network.config, rows, device, padding)
        rounding = torch.autocast(device.type, torch.bfloat16) if in_bf16 else nullcontext()
        kernels = nullcontext() if precision == "int8" else fast_kernels(device)
        with torch.inference_mode(), rounding, kernels:
            outputs = [each.float().cpu() for each in forward(network, inputs)]
            return [[keep(each[at], len(ids)) for each in outputs] for at, ids in enumerate(rows)]

    def run(rows: Sequence[Ids]) -> Iterator[tuple[int, list[np.ndarray]]]:
        tokens = _TOKENS_PER_CORE if on_cpu else _TOKENS_PER_GPU
        batches = batches_by_length([len(ids) for ids in rows], tokens, unpadded=on_cpu)
        found = cores.map(run_batch, ([rows[at] for at in batch] for batch in batches))
        for batch, outputs in zip(batches, found, strict=True):
            yield from zip(batch, outputs, strict=True)

    with on_one_core() as threads:
        cores = ThreadPoolExecutor(threads if on_cpu else 1)
        try:
            if on_cpu and precision == "int8":
                multiply_in_int8(network, tokenizer, run_batch)
                release_memory(device)
            elif precision == "bfloat16":
                multiply_in_bf16(network, device)
            yield run
        finally:
            cores.shutdown(cancel_futures=True)
            # The caller's `run` outlives the block, and would keep the weights.
            network = None
            release_memory(device)


def batches_by_length(
    lengths: Sequence[int], tokens: int, unpadded: bool = False
) -> list[list[int]]:
    """Positions in batches that need little padding, or none at all.

    The longest come first, so that memory peaks at the start or never.
    """
    order = sorted(range(len(lengths)), key=lambda position: -lengths[position])
    batches, start = [], 0
    while start < len(order):
        batch = order[start : start + max(1, tokens // max(1, lengths[order[start]]))]
        if unpadded:
            batch = [position for position in batch if lengths[position] == lengths[batch[0]]]
        batches.append(batch)
        start += len(batch)
    return batches


def load_encoder(checkpoint: str) -> Any:
    from transformers import AutoModel

    model, missing = hub.load_network(checkpoint, AutoModel)
    hub.require_weights(
        checkpoint, {n for n in missing if not n.startswith(("pooler.", "decoder."))}
    )
    return model.get_encoder() if model.config.is_encoder_decoder else model


def load_classifier(checkpoint: str) -> Any:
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
