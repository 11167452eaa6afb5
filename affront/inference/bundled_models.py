"""The two models that come with the package. benchmarks/ready/build.py makes them."""

from functools import cache
from pathlib import Path

from affront.inference.model import TrainedModel
from affront.inference.saving import holds_model, load_model

BUNDLED = Path(__file__).with_name("bundled")
DEFAULT, FAST = "default", "fast"


def bundled_name(model: str | Path | None) -> str | None:
    """The bundled model that `model` names, or None if it names a folder.

    A `Path` always names a folder. So does "fast", if a folder of that name holds a model.
    """
    if model is None:
        return DEFAULT
    return FAST if model == FAST and not holds_model(Path(FAST)) else None


@cache
def bundled_model(name: str) -> TrainedModel:
    return load_model(BUNDLED / name).in_memory().ready()
