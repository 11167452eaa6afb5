"""A member from outside: what it was made from, and what a fit and a model record of it."""

import platform
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from typing import Any

import numpy as np

from affront.models.outside.own_code import OwnCode, trace


@dataclass(frozen=True, eq=False)
class Plugin:
    """`target` is a `Member` subclass or a scikit-learn estimator.

    `origin` says in words where it was registered, and `package` in which top-level module.
    `source` is the digest of a file named by `--plugin`.

    Nothing can see all that its code reads, so its fits are reused only under a `version`.
    """

    name: str
    target: Any
    origin: str
    package: str
    source: str | None = None
    trusted: tuple[str, ...] = ()
    version: int | str | None = None

    @property
    def parameters(self) -> dict[str, Any]:
        """Those of an estimator. A `Member` subclass has none."""
        return {} if isinstance(self.target, type) else self.target.get_params()

    def code(self) -> OwnCode:
        """The user's code as it is now. In a notebook, a function may be redefined at any time."""
        return trace(self.target, {self.package})

    def identity(self) -> dict[str, Any]:
        """What a fit and a saved model record of it."""
        code = self.code()
        has_estimators = "sklearn" in code.libraries or not isinstance(self.target, type)
        stored_by = ("scipy", "sklearn", "skops") if has_estimators else ()
        versions = {"python": ".".join(platform.python_version_tuple()[:2])}
        providers = _distributions(tuple(sys.path))
        for module in sorted({"numpy", self.package, *stored_by, *code.libraries} - {"affront"}):
            versions |= {name: metadata.version(name) for name in providers.get(module, ())}
        return {"version": self.version, "source": self.source, "versions": versions}

    def key(self) -> list[Any]:
        """What a fit's key holds of it: the version, and what can be seen to have changed.

        A saved estimator opens only under the scikit-learn that wrote it.
        """
        shown = {name: _plain(value) for name, value in self.parameters.items()}
        return [self.version, self.source, shown, metadata.version("scikit-learn")]


def _plain(parameter: Any) -> Any:
    """A parameter as JSON. A function stands there by its name, and an object by its type's."""
    if isinstance(parameter, list | tuple):
        return [*map(_plain, parameter)]
    if isinstance(parameter, Mapping):
        return {str(name): _plain(value) for name, value in parameter.items()}
    if isinstance(parameter, str | int | float | np.generic | None):
        return repr(parameter)
    return getattr(parameter, "__qualname__", type(parameter).__qualname__)


@cache
def _distributions(search_path: tuple[str, ...]) -> Mapping[str, list[str]]:
    """The installed packages by top-level module. Listing is slow, so it is done once per path."""
    return metadata.packages_distributions()
