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
