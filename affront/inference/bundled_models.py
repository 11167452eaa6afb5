"""The two models that come with the package. benchmarks/ready/build.py makes them."""

from functools import cache
from pathlib import Path

from affront.inference.model import TrainedModel
from affront.inference.saving import load_model

BUNDLED = Path(__file__).with_name("bundled")
DEFAULT, FAST = "default", "fast"


def bundled_name(model: str | Path | None) -> str | None:
    """The bundled model that `model` names, or None if it names a folder, as a `Path` does."""
    return DEFAULT if model is None else FAST if model == FAST else None


@cache
def bundled_model(name: str) -> TrainedModel:
    return load_model(BUNDLED / name).in_memory()
