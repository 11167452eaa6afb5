"""A member from outside: what it was made from, and the checks that ours do not need."""

import platform
import sys
import traceback
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, wraps
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from affront._base.errors import AffrontError
from affront._base.state import State, as_saved
from affront.features.texts import Texts
from affront.models.base import Member
from affront.models.own_code import OwnCode, trace

_GUARDED = ("__init__", "resources", "prepare", "fit")
# Marks a scikit-learn estimator in a state.
_ESTIMATOR = "$estimator"
# float32 softmaxes and rounded shares miss 1 by a little.
_SUM_TOLERANCE = 0.01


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

    @cached_property
    def member_type(self) -> type[Member[Any]]:
        if isinstance(self.target, type):
            return _guarded(self.target, self)
        from affront.models.estimator import Estimator

        return _guarded(type(self.name, (Estimator,), {"plugin": self}), self)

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
        parameters = {} if isinstance(self.target, type) else self.target.get_params()
        shown = {name: _plain(value) for name, value in parameters.items()}
        return [self.version, self.source, shown, metadata.version("scikit-learn")]

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "member_type"}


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


def _guarded(unguarded: type[Member[Any]], plugin: Plugin) -> type[Member[Any]]:
    """A subclass whose mistakes are errors that name the member, and never wrong numbers."""

    def predict_proba(self: Member[Any], texts: Texts) -> dict[str, np.ndarray]:
        return _checked(unguarded.predict_proba(self, texts), self, len(texts))

    def get_state(self: Member[Any]) -> Any:
        state = unguarded.get_state(self)
        if not isinstance(state, dict):
            raise TypeError(f"a state is a dict, not a {type(state).__name__}")
        return as_saved({name: _stored(value, plugin) for name, value in state.items()})

    def set_state(self: Member[Any], state: State) -> None:
        unguarded.set_state(self, {name: _restored(own, plugin) for name, own in state.items()})

    def notes(self: Member[Any]) -> dict[str, float]:
        return {str(name): float(value) for name, value in unguarded.notes(self).items()}

    methods = {name: getattr(unguarded, name) for name in _GUARDED}
    methods |= {each.__name__: each for each in (predict_proba, get_state, set_state, notes)}
    blaming = {name: _blaming(method, name, plugin) for name, method in methods.items()}
    return type(unguarded.__name__, (unguarded,), blaming)


def _stored(value: Any, plugin: Plugin) -> Any:
    if not hasattr(type(value), "get_params"):
        return value
    # skops takes seconds to import.
    from affront.models.estimator_state import state_of

    return {_ESTIMATOR: state_of(value, plugin)}


def _restored(value: Any, plugin: Plugin) -> Any:
    if not (isinstance(value, dict) and _ESTIMATOR in value):
        return value
    from affront.models.estimator_state import estimator_from

    return estimator_from(value[_ESTIMATOR], plugin)


def _blaming(method: Callable[..., Any], step: str, plugin: Plugin) -> Callable[..., Any]:
    @wraps(method)
    def call(*arguments: Any, **keywords: Any) -> Any:
        try:
            return method(*arguments, **keywords)
        except AffrontError:
            raise
        except Exception as error:
            cause = describe_error(error, plugin.code().modules)
            raise AffrontError(f"The member {plugin.name} failed in {step}: {cause}") from error

    return call


def describe_error(error: Exception, modules: Container[str]) -> str:
    """The error in one line, with the last place in the user's `modules` that it passed."""
    places = [
        f" ({Path(frame.f_code.co_filename).name}, line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__") in modules
    ]
    message = " ".join(str(error).split())[:400]
    return f"{type(error).__name__}: {message}{''.join(places[-1:])}"


def _checked(found: Any, member: Member[Any], rows: int) -> dict[str, np.ndarray]:
    checked = {}
    for task in member.tasks:
        if not isinstance(found, Mapping) or task.name not in found:
            raise TypeError(f"it must return a dict with an array for the task {task.name!r}")
        own, shape = np.asarray(found[task.name], np.float64), (rows, len(task.classes))
        if own.shape != shape:
            raise ValueError(f"it gave the shape {own.shape}, and texts × classes is {shape}")
        if not ((own >= 0).all() and (abs(own.sum(1) - 1) <= _SUM_TOLERANCE).all()):
            raise ValueError("each row must hold probabilities that add up to 1")
        checked[task.name] = own / own.sum(1, keepdims=True)
    return checked
