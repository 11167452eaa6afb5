"""The modules in which a pickled `AffrontClassifier` of an earlier release looks for its classes.

Nothing in affront imports this. `tests/formats/` keeps such pickles, which must go on opening.
"""

import sys
from types import ModuleType

from affront.api.classifier import AffrontClassifier
from affront.inference.model import TrainedMember, TrainedModel
from affront.models.blueprint import Blueprint
from affront.models.multiview import MultiViewSettings

_CLASSES: dict[str, dict[str, type]] = {
    "estimator": {"AffrontClassifier": AffrontClassifier},
    "jobs": {"Blueprint": Blueprint},
    "model": {"Model": TrainedModel, "TrainedMember": TrainedMember},
    "multiview": {"MultiViewSettings": MultiViewSettings},
}

for _name, _classes in _CLASSES.items():
    _module = ModuleType(f"{__name__}.{_name}")
    vars(_module).update(_classes)
    sys.modules[_module.__name__] = _module
