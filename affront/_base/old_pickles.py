"""Where the classes are now that the pickled classifiers of earlier releases name.

`tests/formats/` keeps such pickles, which must go on opening.
"""

import sys
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

# By each module that is gone, the one that has its classes.
_MOVED = {
    "experiment.estimator": "api.classifier",
    "experiment.jobs": "models.blueprint",
    "experiment.model": "inference.model",
    "experiment.multiview": "models.classical.multiview",
    "files.frames": "tables.frames",
    "models.given": "models.outside.file",
    **{f"models.{n}": f"models.classical.{n}" for n in ("forest", "svm", "view", "student")},
    "models.multiview": "models.classical.multiview",
    **{f"models.{n}": f"models.finetuning.{n}" for n in ("finetuned", "multitask", "exported")},
    **{f"models.{n}": f"models.outside.{n}" for n in ("plugins", "estimator", "own_code")},
    "models.frozen_classifier": "models.outside.frozen_classifier",
}
_RENAMED = {"Model": "TrainedModel"}


def register_old_modules() -> None:
    """Put a stand-in under each old name. It imports nothing until a pickle asks it for a class."""
    for old in ("experiment", "files"):
        sys.modules[f"affront.{old}"] = ModuleType(f"affront.{old}")
    for old, new in _MOVED.items():
        stand_in = sys.modules[f"affront.{old}"] = ModuleType(f"affront.{old}")
        vars(stand_in)["__getattr__"] = partial(_moved, new)


def _moved(module: str, name: str) -> Any:
    # Libraries that walk through all modules ask each for names such as `__file__`.
    if not (name[0].isupper() or name == "_cached"):
        raise AttributeError(name)
    return getattr(import_module(f"affront.{module}"), _RENAMED.get(name, name))
