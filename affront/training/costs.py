"""The time that members take beside their fits, in passes that several of them may share."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from affront.models.blueprint import Blueprint
from affront.models.finetuning.adapt import RECORD

# Seconds by the name of a pass, or NaN where no time was kept.
PassTimes = Mapping[str, float]
UNTIMED = {"untimed": math.nan}


def passes_of(blueprint: Blueprint, records: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    """A member's frozen passes, from the records of its fits, and its domain tuning."""
    is_untimed = any("passes" not in record for record in records)
    passes = _joined(record.get("passes", {}) for record in records)
    if is_untimed and blueprint.build().frozen_resources():
        passes |= UNTIMED
    adapted = blueprint.capabilities.adapted
    if adapted and (file := Path(adapted, RECORD)).is_file():
        passes[Path(adapted).name] = json.loads(file.read_bytes()).get("seconds", math.nan)
    return passes


def shared_seconds(by_member: Iterable[PassTimes]) -> float:
    """The time of these members' passes, each counted once."""
    return sum(_joined(by_member).values())


def _joined(parts: Iterable[PassTimes]) -> dict[str, float]:
    """Two readers of a pass may have read a few more or fewer texts. The longer time counts."""
    joined: dict[str, float] = {}
    for passes in parts:
        joined |= {name: max(seconds, joined.get(name, 0.0)) for name, seconds in passes.items()}
    return joined
