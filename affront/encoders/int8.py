"""A graph with its matrices in int8, which makes it a quarter of the size and faster."""

import numpy as np

from affront._base.state import State
from affront.encoders.graphs import INT8_PRODUCT, node

# With more levels, sums overflow on processors that lack VNNI, and scores would differ by machine.
_LEVELS_IN_PRODUCTS = 63
_LEVELS_IN_TABLES = 127
_TINY = np.float32(1e-12)
CONSTANTS = {
    "int8/last": np.array([-1]),
    "int8/tiny": np.array(_TINY),
    "int8/step": np.array(1 / 127, np.float32),
    "int8/zero": np.array(128, np.uint8),
}
# ONNX's number for the type.
_FLOAT32 = 1


def in_int8(graph: State) -> State:
    weights, nodes = graph["weights"] | CONSTANTS, []
    for each in graph["nodes"].values():
        if each["op"] == "MatMul" and _is_matrix(weights.get(name := each["inputs"][1])):
            weights |= rounded_columns(f"{name}/columns", weights[name])
            nodes += product(each["inputs"][0], f"{name}/columns", *each["outputs"])
        elif _looks_up_rows(each) and _is_matrix(weights.get(name := each["inputs"][0])):
            weights |= _rounded(f"{name}/rows", weights[name], 1, _LEVELS_IN_TABLES)
            nodes += _lookup(f"{name}/rows", each["inputs"][1], *each["outputs"])
        else:
            nodes.append(each)
    read = {name for each in nodes for name in each["inputs"]}
    return graph | {
        "nodes": {str(place): each for place, each in enumerate(nodes)},
        "weights": {name: array for name, array in weights.items() if name in read},
    }


def _is_matrix(array: np.ndarray | None) -> bool:
    return array is not None and array.ndim == 2 and array.dtype == np.float32


def _looks_up_rows(each: State) -> bool:
    return each["op"] == "Gather" and each["attributes"].get("axis", 0) == 0


def _rounded(name: str, matrix: np.ndarray, axis: int, levels: int) -> dict[str, np.ndarray]:
    scales = np.maximum(abs(matrix).max(axis, keepdims=True), _TINY) / levels
    integers = np.round(matrix / scales).astype(np.int8, order="C")
    return {name: integers, f"{name}/scales": scales[0] if axis == 0 else scales}


def rounded_columns(name: str, matrix: np.ndarray) -> dict[str, np.ndarray]:
    """The weights that `product` reads as the matrix `name`."""
    return _rounded(name, matrix, 0, _LEVELS_IN_PRODUCTS)


def product(states: str, matrix: str, out: str) -> list[State]:
    """Each token is scaled by its own peak, or the few with huge ones would set the step."""
    rows, highs, lows, depths, peaks, steps, count, zeros, column, integers, flat, outer, shape = (
        f"{out}/{place}" for place in range(13)
    )
    return [
        node("Flatten", [states], rows, axis=-1),
        # Two sweeps that only read are faster than one that writes the absolute values.
        node("ReduceMax", [rows, "int8/last"], highs, keepdims=0),
        node("ReduceMin", [rows, "int8/last"], lows, keepdims=0),
        node("Neg", [lows], depths),
        node("Max", [highs, depths, "int8/tiny"], peaks),
        node("Mul", [peaks, "int8/step"], steps),
        node("Shape", [steps], count),
        node("Expand", ["int8/zero", count], zeros),
        node("QuantizeLinear", [rows, steps, zeros], integers, axis=0),
        node("Unsqueeze", [steps, "int8/last"], column),
        node(INT8_PRODUCT, [integers, matrix, column, f"{matrix}/scales", "int8/zero"], flat),
        node("Shape", [states], outer, end=-1),
        node("Concat", [outer, "int8/last"], shape, axis=0),
        node("Reshape", [flat, shape], out),
    ]


def _lookup(table: str, rows: str, out: str) -> list[State]:
    return [
        node("Gather", [table, rows], f"{out}/integers"),
        node("Cast", [f"{out}/integers"], f"{out}/floats", to=_FLOAT32),
        node("Gather", [f"{table}/scales", rows], f"{out}/scales"),
        node("Mul", [f"{out}/floats", f"{out}/scales"], out),
    ]
