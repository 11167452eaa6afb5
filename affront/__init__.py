"""Offensive-language and hate-speech research.

The names in `__all__` are the public API. The subpackages are internal and may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from affront._base.errors import AffrontError
from affront._base.old_pickles import register_old_modules

if TYPE_CHECKING:
    from affront.api.classifier import AffrontClassifier
    from affront.api.exporting import export
    from affront.api.labels import annotate, check, score
    from affront.api.members import register
    from affront.api.model import Model
    from affront.api.predicting import audit, explain, predict
    from affront.api.runs import Run, load
    from affront.api.studying import ablate, compare, study
    from affront.api.training import distill, run
    from affront.data.dataset import Task
    from affront.features.texts import Texts
    from affront.models.base import Member, Settings, Training
    from affront.models.capabilities import Capabilities

__all__ = [
    "AffrontClassifier",
    "AffrontError",
    "Capabilities",
    "Member",
    "Model",
    "Run",
    "Settings",
    "Task",
    "Texts",
    "Training",
    "ablate",
    "annotate",
    "audit",
    "check",
    "compare",
    "distill",
    "explain",
    "export",
    "load",
    "predict",
    "register",
    "run",
    "score",
    "study",
]

_NAMES_BY_MODULE = {
    "api.classifier": ["AffrontClassifier"],
    "api.exporting": ["export"],
    "api.labels": ["annotate", "check", "score"],
    "api.members": ["register"],
    "api.model": ["Model"],
    "api.predicting": ["audit", "explain", "predict"],
    "api.runs": ["Run", "load"],
    "api.studying": ["ablate", "compare", "study"],
    "api.training": ["distill", "run"],
    "data.dataset": ["Task"],
    "features.texts": ["Texts"],
    "models.base": ["Member", "Settings", "Training"],
    "models.capabilities": ["Capabilities"],
}
_HOMES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}


def __getattr__(name: str) -> Any:
    # Importing scikit-learn takes a second, which `affront --help` should not pay.
    if name in _HOMES:
        return getattr(import_module(f"affront.{_HOMES[name]}"), name)
    if name == "__version__":
        return import_module("importlib.metadata").version("affront")
    raise AttributeError(f"module 'affront' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


register_old_modules()
