"""One vector from a text's states, as sentence-transformers would make it."""

import json
from collections.abc import Callable

import numpy as np

from affront._base.errors import unknown
from affront.encoders import hub

Reduce = Callable[[np.ndarray], np.ndarray]

# sentence-transformers' poolings, in its order, by their flags. Newer checkpoints give the names.
_POOLING_NAMES = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
_POOLINGS: dict[str, Reduce] = {
    "cls": lambda states: states[0],
    "max": lambda states: states.max(axis=0),
    "mean": lambda states: states.mean(axis=0),
    "mean_sqrt_len_tokens": lambda states: states.sum(axis=0) / len(states) ** 0.5,
    "weightedmean": lambda states: np.average(states, 0, np.arange(len(states), dtype="f") + 1),
    "lasttoken": lambda states: states[-1],
}


def pooling_of(checkpoint: str) -> Reduce:
    file = hub.pooling_file(checkpoint)
    config = json.loads(file.read_bytes()) if file else {}
    flagged = [name for flag, name in _POOLING_NAMES.items() if config.get(flag)]
    names = np.atleast_1d(config.get("pooling_mode", flagged or "mean")).tolist()
    if strange := [name for name in names if name not in _POOLINGS]:
        raise unknown(f"pooling in {checkpoint}", strange[0], _POOLINGS)
    return lambda states: np.concatenate([_POOLINGS[name](states) for name in names])
