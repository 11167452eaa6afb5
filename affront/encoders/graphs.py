"""A network as ONNX operations in plain data, and running it in ONNX Runtime.

A graph is a `State`: its `opset`, its `nodes` by place, the `weights` that they read, and the names
of its `outputs`. An .onnx file could name other files, libraries and loops. This form cannot.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from affront._base.errors import AffrontError
from affront._base.state import State
from affront.encoders.tokenising import span_of

# One text's token ids, and a 1 for each token that is its own and not its context's.
INPUTS = ("ids", "own")
# The one operation that we use beyond the standard's.
INT8_PRODUCT = "DynamicQuantizeMatMul"

# Takes rows of ids, and gives each output with the results of all rows, one under another.
RunGraph = Callable[[Sequence[Sequence[int]]], list[np.ndarray]]

_EXTENSIONS = "com.microsoft"
_IR_VERSION = 10
# Arrays up to this size may be shapes, which must stand in the graph itself. Larger ones are kept
# outside it, because a graph is limited to 2 GB.
_LARGEST_INLINE = 1024


def node(op: str, inputs: Sequence[str], *outputs: str, **attributes: Any) -> State:
    return {"op": op, "inputs": [*inputs], "outputs": [*outputs], "attributes": attributes}


def inputs_for(ids: Sequence[int]) -> dict[str, np.ndarray]:
    own = np.zeros((1, len(ids)), np.int64)
    own[0, slice(*span_of(ids))] = 1
    return dict(zip(INPUTS, (np.array([ids], np.int64), own), strict=True))


def runner(graph: State) -> RunGraph:
    """Each text runs alone on one core, so its scores depend on no batch and no count of cores."""
    from joblib import cpu_count

    session, threads = _or_error(_session, graph), cpu_count()

    def run_one(ids: Sequence[int]) -> list[np.ndarray]:
        return _or_error(session.run, None, inputs_for(ids))

    def run(rows: Sequence[Sequence[int]]) -> list[np.ndarray]:
        with ThreadPoolExecutor(threads) as pool:
            found = list(pool.map(run_one, rows))
        return [np.vstack(output) for output in zip(*found, strict=True)]

    return run


def _or_error(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    # ONNX Runtime's errors have no base class of their own.
    except Exception as error:
        raise AffrontError(
            f"ONNX Runtime cannot run this exported model: {str(error)[-300:]}\n"
            "Upgrade onnxruntime, or export the run again."
        ) from None


def _session(graph: State) -> Any:
    # Otherwise, importing it makes an id for the machine and starts to report to Microsoft.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    large = {
        name: array for name, array in graph["weights"].items() if array.size > _LARGEST_INLINE
    }
    values = [*map(onnxruntime.OrtValue.ortvalue_from_numpy, large.values())]
    options = onnxruntime.SessionOptions()
    options.add_external_initializers([*large], values)
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    model = _model(graph).SerializeToString()
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _model(graph: State) -> Any:
    from onnx import TensorProto, helper

    inputs = [helper.make_tensor_value_info(n, TensorProto.INT64, [1, "tokens"]) for n in INPUTS]
    outputs = [helper.make_tensor_value_info(n, TensorProto.FLOAT, None) for n in graph["outputs"]]
    nodes = [*map(_operation, graph["nodes"].values())]
    weights = [_initializer(name, array) for name, array in graph["weights"].items()]
    return helper.make_model(
        helper.make_graph(nodes, "affront", inputs, outputs, weights),
        opset_imports=[
            helper.make_opsetid("", graph["opset"]),
            helper.make_opsetid(_EXTENSIONS, 1),
        ],
        ir_version=_IR_VERSION,
    )


def _operation(node: State) -> Any:
    from onnx import helper, numpy_helper

    domain = _EXTENSIONS if node["op"] == INT8_PRODUCT else ""
    made = helper.make_node(node["op"], node["inputs"], node["outputs"], domain=domain)
    made.attribute.extend(
        helper.make_attribute(
            name, numpy_helper.from_array(value) if isinstance(value, np.ndarray) else value
        )
        for name, value in node["attributes"].items()
    )
    return made


def _initializer(name: str, array: np.ndarray) -> Any:
    from onnx import TensorProto, helper, numpy_helper

    if array.size <= _LARGEST_INLINE:
        return numpy_helper.from_array(array, name)
    # A place for an array that the session is handed from memory. No file is read.
    return TensorProto(
        name=name,
        dims=array.shape,
        data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
        data_location=TensorProto.EXTERNAL,
        external_data=[{"key": "location", "value": "memory"}],
    )
