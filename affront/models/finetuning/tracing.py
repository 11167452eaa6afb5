"""From the fold models of an `MT` or a `BERT` to the states of an `Exported` member."""

import logging
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from onnxscript import ir
from torch import nn

from affront._base.errors import AffrontError
from affront._base.state import State
from affront.encoders.graphs import INPUTS, inputs_for, node, runner
from affront.encoders.plain_tokenizer import PlainTokenizer, plain_state
from affront.encoders.tokenising import PairIds
from affront.encoders.tokenizer_files import require_same_ids
from affront.models.neural.network import Network

_OPSET = 20
_TRACED_TOKENS = 9
_FLOAT_NOISE = 1e-3


class _OneText(nn.Module):
    """Each task's probabilities, as the mean over `networks`, which share any `trunk`.

    A token head's come last, as a column.
    """

    def __init__(self, networks: Sequence[Network], trunk: Any, with_context: bool) -> None:
        super().__init__()
        self.networks: Any = nn.ModuleList(networks)
        self.trunk = trunk
        config = networks[0].body.config
        self.marks_context = with_context and getattr(config, "type_vocab_size", 0) > 1

    def forward(self, ids: torch.Tensor, own: torch.Tensor) -> list[torch.Tensor]:
        inputs = {"input_ids": ids} | ({"token_type_ids": 1 - own} if self.marks_context else {})
        if self.trunk is not None:
            inputs = {"inputs_embeds": self.trunk(**inputs).last_hidden_state}
        by_network = []
        for network in self.networks:
            states = network.body(**inputs).last_hidden_state
            vector = network.pooled(states, own)
            by_network.append([head(vector).softmax(1) for head in network.heads])
            if network.token_head is not None:
                by_network[-1].append(network.token_head(states[0]).sigmoid())
        return [torch.stack(by_task).mean(0) for by_task in zip(*by_network, strict=True)]


def exported_states(folds: Iterable[Any], name: str) -> Iterator[State]:
    """A state for each fold, or on a trunk one for all, so that they still share its pass."""
    rest = iter(folds)
    for fold in rest:
        yield _state([fold, *rest] if fold.trunk else [fold], name)


def _state(folds: Sequence[Any], name: str) -> State:
    first, trunk = folds[0], folds[0].trunk
    tokenizer, limit = first.token_reader().tokenizer, first.token_reader().limit
    if not (first.network_.reads_first and hasattr(tokenizer, "backend_tokenizer")):
        raise _not_exportable(name, f"it reads its texts with a {type(tokenizer).__name__}")
    plain = plain_state(tokenizer, limit)
    require_same_ids(tokenizer, PlainTokenizer(plain), limit)
    networks = [fold.network_ for fold in folds]
    module = _OneText(networks, trunk and trunk.body(), first.with_context).cpu().eval()
    graph = _traced(module, name)
    if _largest_difference(graph, module, limit) > _FLOAT_NOISE:
        raise _not_exportable(name, "its network gives other answers in ONNX Runtime")
    return {"tokenizer": plain, "graph": graph}


def _traced(module: _OneText, name: str) -> State:
    any_length = [{1: torch.export.Dim.DYNAMIC} for _ in INPUTS]
    try:
        with _quiet():
            program: Any = torch.onnx.export(
                module,
                _as_arguments(_probe(module, _TRACED_TOKENS)),
                dynamo=True,
                dynamic_shapes=any_length,
                input_names=INPUTS,
                opset_version=_OPSET,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        raise _not_exportable(name, "torch cannot put its network into ONNX") from error
    graph = program.model.graph
    return {
        "opset": _OPSET,
        "nodes": {str(place): _plain_node(each) for place, each in enumerate(graph)},
        "weights": {
            key: np.asarray(own.const_value.numpy(), order="C")
            for key, own in graph.initializers.items()
        },
        "outputs": [output.name for output in graph.outputs],
    }


def _plain_node(each: Any) -> State:
    inputs = [own.name if own else "" for own in each.inputs]
    attributes = {
        key: own.value.numpy() if own.type == ir.AttributeType.TENSOR else own.value
        for key, own in each.attributes.items()
    }
    return node(each.op_type, inputs, *(own.name for own in each.outputs), **attributes)


def _largest_difference(graph: State, module: _OneText, limit: int) -> float:
    """A trace follows one length, so a model that branches on the length shows it at the ends."""
    rows = [_probe(module, tokens) for tokens in (2, limit)]
    with torch.no_grad():
        by_row = [module(*_as_arguments(ids)) for ids in rows]
    pairs = zip(runner(graph)(rows), map(np.vstack, zip(*by_row, strict=True)), strict=True)
    return max(np.nan_to_num(abs(found - expected), nan=1).max() for found, expected in pairs)


def _probe(module: _OneText, tokens: int) -> PairIds:
    vocabulary = module.networks[0].body.config.vocab_size
    ids = np.random.default_rng(0).integers(vocabulary // 2, vocabulary, tokens)
    return PairIds(ids.tolist(), (0, tokens - 1))


def _as_arguments(ids: PairIds) -> tuple[torch.Tensor, ...]:
    return tuple(map(torch.from_numpy, inputs_for(ids).values()))


def _not_exportable(name: str, reason: str) -> AffrontError:
    return AffrontError(
        f"{name} cannot be exported, because {reason}. `affront distill` turns any run into a "
        "model that needs no torch."
    )


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter warns of its own deprecations, and of packages that we do not use."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
