"""Offensive-language and hate-speech research.

The names in `__all__` are the public API. The subpackages are internal and may change.
"""

from typing import TYPE_CHECKING, Any

from affront._base.errors import AffrontError

if TYPE_CHECKING:
    from affront.experiment.estimator import AffrontClassifier

__all__ = ["AffrontClassifier", "AffrontError"]


def __getattr__(name: str) -> Any:
    # Importing scikit-learn takes a second, which `affront --help` should not pay.
    if name == "AffrontClassifier":
        from affront.experiment.estimator import AffrontClassifier

        return AffrontClassifier
    raise AttributeError(f"module 'affront' has no attribute {name!r}")
