"""From the fold models of an `MT`, a `BERT` or a `Head` to the states of an `Exported` member."""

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
from affront.encoders.graphs import INPUTS, OPSET, inputs_for, node, runner
from affront.encoders.plain_tokenizer import PlainTokenizer, plain_state
from affront.encoders.tokenising import PairIds, token_limit
from affront.encoders.tokenizer_files import require_same_ids
from affront.encoders.trunk import Trunk

_TRACED_TOKENS = 9
_FLOAT_NOISE = 1e-3


class _OneText(nn.Module):
    """Each task's probabilities, as the mean over the folds' networks, which share any trunk.

    A token head's come last, as a column. `joined` is the width of any features from outside.
    """

    joined = 0

    def __init__(self, folds: Sequence[Any], trunk: Trunk | None, config: Any) -> None:
        super().__init__()
        self.networks: Any = nn.ModuleList(fold.network_ for fold in folds)
        self.trunk, self.body, self.vocabulary = trunk, trunk and trunk.body(), config.vocab_size
        self.marks_context = folds[0].with_context and getattr(config, "type_vocab_size", 0) > 1

    def inputs(self, ids: torch.Tensor, own: torch.Tensor) -> dict[str, torch.Tensor]:
        return {"input_ids": ids} | ({"token_type_ids": 1 - own} if self.marks_context else {})


class _TopOnTrunk(_OneText):
    def forward(self, ids: torch.Tensor, own: torch.Tensor) -> list[torch.Tensor]:
        inputs = self.inputs(ids, own)
        if self.trunk:
            inputs = {"inputs_embeds": self.trunk.outputs_of(self.body, inputs)[0]}
        by_network = []
        for network in self.networks:
            states = network.body(**inputs).last_hidden_state
            vector = network.pooled(states, own)
            by_network.append([head(vector).softmax(1) for head in network.heads])
            if network.token_head is not None:
                by_network[-1].append(network.token_head(states[0]).sigmoid())
        return _mean(by_network)


class _Heads(_OneText):
    def forward(
        self, ids: torch.Tensor, own: torch.Tensor, joined: torch.Tensor | None = None
    ) -> list[torch.Tensor]:
        assert self.trunk
        layers = self.trunk.outputs_of(self.body, self.inputs(ids, own))
        by_network = []
        for place, network in enumerate(self.networks):
            vector = network.pooled(torch.cat(layers, dim=2).clone(), own < 0, own == 0)
            if joined is not None:
                vector = torch.cat([vector, joined.chunk(len(self.networks), 1)[place]], dim=1)
            by_network.append([output(vector).softmax(1) for output in network.outputs])
        return _mean(by_network)


def _mean(by_network: list[list[torch.Tensor]]) -> list[torch.Tensor]:
    return [torch.stack(by_task).mean(0) for by_task in zip(*by_network, strict=True)]


def exported_states(folds: Iterable[Any], name: str) -> Iterator[State]:
    """A state for each fold, or on a trunk one for all, so that they still share its pass."""
    rest = iter(folds)
    for fold in rest:
        reader = fold.token_reader()
        if not fold.network_.reads_first:
            raise _not_exportable(
                name, f"it reads its texts with a {type(reader.tokenizer).__name__}"
            )
        together = [fold, *rest] if fold.trunk else [fold]
        module = _TopOnTrunk(together, fold.trunk, fold.network_.body.config)
        yield _state(module, reader.tokenizer, reader.limit, name)


def exported_heads(folds: Sequence[Any], name: str) -> State:
    """One state for all folds. Each keeps the `+F` that it fitted."""
    trunk, settings = folds[0].reader.trunk(), folds[0].settings
    module = _Heads(folds, trunk, trunk.config)
    module.joined = sum(fold.shape_[1] for fold in folds)
    limit = token_limit(trunk.config, trunk.tokenizer, settings.max_tokens)
    fitted = (part.get_state() for fold in folds for part in fold.featurizers.values())
    features = {str(place): state for place, state in enumerate(fitted)}
    return _state(module, trunk.tokenizer, limit, name) | {"features": features}


def _state(module: _OneText, tokenizer: Any, limit: int, name: str) -> State:
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise _not_exportable(name, f"it reads its texts with a {type(tokenizer).__name__}")
    plain = plain_state(tokenizer, limit)
    require_same_ids(tokenizer, PlainTokenizer(plain), limit)
    graph = _traced(module.cpu().eval(), name)
    if _largest_difference(graph, module, limit) > _FLOAT_NOISE:
        raise _not_exportable(name, "its network gives other answers in ONNX Runtime")
    return {"tokenizer": plain, "graph": graph}


def _traced(module: _OneText, name: str) -> State:
    given = inputs_for(_probe(module, _TRACED_TOKENS), _joined(module, 1))
    any_length = [{1: torch.export.Dim.DYNAMIC} if each in INPUTS else None for each in given]
    try:
        with _quiet():
            program: Any = torch.onnx.export(
                module,
                _as_arguments(given),
                dynamo=True,
                dynamic_shapes=any_length,
                input_names=[*given],
                opset_version=OPSET,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        raise _not_exportable(name, "torch cannot put its network into ONNX") from error
    graph = program.model.graph
    return {
        "opset": OPSET,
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
        by_row = [module(*_as_arguments(inputs_for(ids, _joined(module, 1)))) for ids in rows]
    found = runner(graph)(rows, _joined(module, len(rows)))
    pairs = zip(found, map(np.vstack, zip(*by_row, strict=True)), strict=True)
    return max(np.nan_to_num(abs(ours - expected), nan=1).max() for ours, expected in pairs)


def _probe(module: _OneText, tokens: int) -> PairIds:
    ids = np.random.default_rng(0).integers(module.vocabulary // 2, module.vocabulary, tokens)
    return PairIds(ids.tolist(), (0, tokens - 1))


def _joined(module: _OneText, rows: int) -> np.ndarray:
    return np.tile(np.linspace(-1, 1, module.joined, dtype=np.float32), (rows, 1))


def _as_arguments(inputs: dict[str, np.ndarray]) -> tuple[torch.Tensor, ...]:
    return tuple(map(torch.from_numpy, inputs.values()))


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
