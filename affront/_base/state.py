"""What a fitted object has learned, on disk: JSON for the structure, safetensors for the arrays."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

# Nested dicts whose leaves are JSON values or NumPy arrays. No array may sit inside a list.
State = dict[str, Any]

_STRUCTURE, _ARRAYS = STATE_FILES = ("state.json", "arrays.safetensors")
_ARRAY = "$array"


def save_state(state: State, folder: Path) -> None:
    arrays: dict[str, np.ndarray] = {}

    def without_arrays(value: Any, name: str) -> Any:
        if isinstance(value, np.ndarray):
            arrays[name] = np.asarray(value, order="C")
            return {_ARRAY: name}
        if isinstance(value, dict):
            return {key: without_arrays(item, f"{name}/{key}") for key, item in value.items()}
        return value

    folder.mkdir(parents=True, exist_ok=True)
    (folder / _STRUCTURE).write_text(json.dumps(without_arrays(state, "")), encoding="utf-8")
    # safetensors' own writer makes files that only their owner can read.
    (folder / _ARRAYS).write_bytes(save(arrays))


def load_state(folder: Path) -> State:
    try:
        arrays = load_file(folder / _ARRAYS)
    except SafetensorError as error:
        raise ValueError(f"{folder / _ARRAYS} is damaged: {error}") from error
    return json.loads(
        (folder / _STRUCTURE).read_text(encoding="utf-8"),
        object_hook=lambda value: arrays[value[_ARRAY]] if value.keys() == {_ARRAY} else value,
    )


def as_saved(state: State) -> State:
    """The state as `load_state` would give it back. What would not come back is a `TypeError`."""

    def plain(value: Any, where: str, in_list: bool = False) -> Any:
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and not in_list:
            return value
        if isinstance(value, dict) and all(isinstance(key, str) for key in value):
            return {str(k): plain(item, f"{where}[{k!r}]", in_list) for k, item in value.items()}
        if isinstance(value, list | tuple):
            return [plain(item, where, in_list=True) for item in value]
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, str | int | float | None):
            return value
        raise TypeError(
            f"{where} holds a {type(value).__name__} that cannot be saved. A state holds numbers, "
            "strings, lists of those, dicts whose keys are strings, and arrays of numbers outside "
            "any list"
        )

    return plain(state, "state")


def state_bytes(state: Any) -> int:
    """The size of a state's arrays and strings, or of the folder in which it was saved."""
    if isinstance(state, Path):
        return sum((state / name).stat().st_size for name in STATE_FILES)
    if isinstance(state, dict | list | tuple):
        return sum(map(state_bytes, state.values() if isinstance(state, dict) else state))
    return len(state) if isinstance(state, str) else getattr(state, "nbytes", 8)
