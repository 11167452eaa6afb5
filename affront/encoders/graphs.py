"""A network as ONNX operations in plain data, and running it in ONNX Runtime.

A graph is a `State`: its `opset`, its `nodes` by place, the `weights` that they read, and the names
of its `outputs`. An .onnx file could name other files, libraries and loops. This form cannot.
"""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from affront._base.errors import AffrontError
from affront._base.state import State
from affront.encoders.tokenising import span_of

# One text's token ids, and a 1 for each token that is its own and not its context's.
INPUTS = ("ids", "own")
# A row of features from outside, which only some graphs read.
_JOINED = "joined"
INT8_PRODUCT = "MatMulIntegerToFloat"
OPSET = 20

# Takes rows of ids and of features, and gives each output for all rows, one under another.
RunGraph = Callable[[Sequence[Sequence[int]], np.ndarray], list[np.ndarray]]

_EXTENSIONS = "com.microsoft"
# The only operations beyond the standard's. Models before version 9 have the second.
_EXTENDED = (INT8_PRODUCT, "DynamicQuantizeMatMul")
_IR_VERSION = 10
# Arrays up to this size may be shapes, which must stand in the graph itself. Larger ones are kept
# outside it, because a graph is limited to 2 GB.
_LARGEST_INLINE = 1024


def node(op: str, inputs: Sequence[str], *outputs: str, **attributes: Any) -> State:
    return {"op": op, "inputs": [*inputs], "outputs": [*outputs], "attributes": attributes}


def inputs_for(ids: Sequence[int], joined: np.ndarray) -> dict[str, np.ndarray]:
    own = np.zeros((1, len(ids)), np.int64)
    own[0, slice(*span_of(ids))] = 1
    inputs = dict(zip(INPUTS, (np.array([ids], np.int64), own), strict=True))
    return inputs | ({_JOINED: joined.reshape(1, -1)} if joined.size else {})


def runner(graph: State) -> RunGraph:
    """Each text runs alone on one core, so its scores depend on no batch and no count of cores."""
    from joblib import cpu_count

    inputs: dict[str, type] = dict.fromkeys(INPUTS, np.int64)
    if any(_JOINED in each["inputs"] for each in graph["nodes"].values()):
        inputs[_JOINED] = np.float32
    parts = graph["nodes"].values(), graph["weights"], inputs
    session, threads = _or_error(session_of, *parts, graph["outputs"], graph["opset"]), cpu_count()

    def run_one(ids: Sequence[int], joined: np.ndarray) -> list[np.ndarray]:
        return _or_error(session.run, None, inputs_for(ids, joined))

    def run(rows: Sequence[Sequence[int]], joined: np.ndarray) -> list[np.ndarray]:
        with ThreadPoolExecutor(threads) as pool:
            found = list(pool.map(run_one, rows, joined))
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


def session_of(
    nodes: Iterable[State],
    weights: Mapping[str, np.ndarray],
    inputs: Mapping[str, type],
    outputs: Sequence[str],
    opset: int = OPSET,
) -> Any:
    """ONNX Runtime's session, on one core. `inputs` has each one's NumPy type."""
    # Otherwise, importing it makes an id for the machine and starts to report to Microsoft.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime
    from onnx import TensorProto, helper

    # Token ids come one text at a time, and knowing so spares the graph some work.
    given = [
        helper.make_tensor_value_info(
            name,
            helper.np_dtype_to_tensor_dtype(np.dtype(kind)),
            [1, "tokens"] if name in INPUTS else None,
        )
        for name, kind in inputs.items()
    ]
    results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
    constants = [_initializer(name, array) for name, array in weights.items()]
    model = helper.make_model(
        helper.make_graph([*map(_operation, nodes)], "affront", given, results, constants),
        opset_imports=[helper.make_opsetid("", opset), helper.make_opsetid(_EXTENSIONS, 1)],
        ir_version=_IR_VERSION,
    )
    large = {name: array for name, array in weights.items() if array.size > _LARGEST_INLINE}
    values = [*map(onnxruntime.OrtValue.ortvalue_from_numpy, large.values())]
    options = onnxruntime.SessionOptions()
    options.add_external_initializers([*large], values)
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    # A trunk has a session for each product, and each would keep an arena of its own.
    options.enable_cpu_mem_arena = INPUTS[0] in inputs
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )


def _operation(node: State) -> Any:
    from onnx import helper, numpy_helper

    domain = _EXTENSIONS if node["op"] in _EXTENDED else ""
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
