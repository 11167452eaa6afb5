"""The two models that come with the package. benchmarks/ready/build.py makes them."""

from functools import cache
from pathlib import Path

from affront.corpora.label_habits import HATE_TASK
from affront.inference.model import TrainedModel
from affront.inference.saving import holds_model, load_model

BUNDLED = Path(__file__).with_name("bundled")
DEFAULT, FAST = "default", "fast"
# Version 0.1.0 did not answer this task, so users' kept columns have the first right to its name.
ADDED_TASK = HATE_TASK.name


def bundled_name(model: str | Path | None) -> str | None:
    """Which of them is meant, if any. A `Path` is always a folder, and so is a user's own fast."""
    if model is None:
        return DEFAULT
    return FAST if model == FAST and not holds_model(Path(FAST)) else None


@cache
def bundled_model(name: str) -> TrainedModel:
    return load_model(BUNDLED / name).in_memory().ready()
