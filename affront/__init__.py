"""Offensive-language and hate-speech research.

The names in `__all__` are the public API. The subpackages are internal and may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from affront._base.errors import AffrontError

if TYPE_CHECKING:
    from affront.api.classifier import AffrontClassifier
    from affront.inference.predicting import predict
    from affront.studies.ablation import ablate
    from affront.studies.annotation import annotate
    from affront.studies.auditing import audit
    from affront.studies.comparison import compare
    from affront.studies.grid import study

__all__ = [
    "AffrontClassifier",
    "AffrontError",
    "ablate",
    "annotate",
    "audit",
    "compare",
    "predict",
    "study",
]

_HOMES = {
    "AffrontClassifier": "api.classifier",
    "ablate": "studies.ablation",
    "annotate": "studies.annotation",
    "audit": "studies.auditing",
    "predict": "inference.predicting",
    "compare": "studies.comparison",
    "study": "studies.grid",
}


def __getattr__(name: str) -> Any:
    # Importing scikit-learn takes a second, which `affront --help` should not pay.
    if name in _HOMES:
        return getattr(import_module(f"affront.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'affront' has no attribute {name!r}")
