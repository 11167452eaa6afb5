"""What a fitted object has learned, on disk: JSON for the structure, safetensors for the arrays."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save_file

# Nested dicts whose leaves are JSON values or NumPy arrays. No array may sit inside a list.
State = dict[str, Any]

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
    (folder / "state.json").write_text(json.dumps(without_arrays(state, "")), encoding="utf-8")
    save_file(arrays, folder / "arrays.safetensors")


def load_state(folder: Path) -> State:
    arrays = load_file(folder / "arrays.safetensors")
    return json.loads(
        (folder / "state.json").read_text(encoding="utf-8"),
        object_hook=lambda value: arrays[value[_ARRAY]] if value.keys() == {_ARRAY} else value,
    )
