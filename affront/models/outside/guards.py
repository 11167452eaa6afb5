"""The checks around a member from outside, which ours do not need."""

import traceback
from collections.abc import Callable, Container, Mapping
from functools import lru_cache, wraps
from pathlib import Path
from typing import Any

import numpy as np

from affront._base.errors import AffrontError
from affront._base.state import State, as_saved
from affront.features.texts import Texts
from affront.models.base import Member
from affront.models.outside.plugins import Plugin

_GUARDED = ("__init__", "resources", "prepare", "fit")
_DECLARING = ("capabilities", "weights_to_fetch")
# Marks a scikit-learn estimator in a state.
_ESTIMATOR = "$estimator"
# float32 softmaxes and rounded shares miss 1 by a little.
_SUM_TOLERANCE = 0.01


# A worker is sent a new copy of the plugin with each job.
@lru_cache(maxsize=64)
def plugin_type(plugin: Plugin) -> type[Member[Any]]:
    """The class from which the plugin's members are built."""
    if isinstance(plugin.target, type):
        return _guarded(plugin.target, plugin)
    from affront.models.outside.estimator import Estimator

    return _guarded(type(plugin.name, (Estimator,), {"plugin": plugin}), plugin)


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
        unguarded.set_state(self, {name: _restored(value, plugin) for name, value in state.items()})

    def notes(self: Member[Any]) -> dict[str, float]:
        return {str(name): float(value) for name, value in unguarded.notes(self).items()}

    methods = {name: getattr(unguarded, name) for name in _GUARDED}
    methods |= {each.__name__: each for each in (predict_proba, get_state, set_state, notes)}
    declaring = {
        name: staticmethod(_blaming(getattr(unguarded, name), name, plugin)) for name in _DECLARING
    }
    blaming = {name: _blaming(method, name, plugin) for name, method in methods.items()}
    return type(unguarded.__name__, (unguarded,), blaming | declaring)


def _stored(value: Any, plugin: Plugin) -> Any:
    if not hasattr(type(value), "get_params"):
        return value
    # skops takes seconds to import.
    from affront.models.outside.estimator_state import state_of

    return {_ESTIMATOR: state_of(value, plugin)}


def _restored(value: Any, plugin: Plugin) -> Any:
    if not (isinstance(value, dict) and _ESTIMATOR in value):
        return value
    from affront.models.outside.estimator_state import estimator_from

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
        shares, shape = np.asarray(found[task.name], np.float64), (rows, len(task.classes))
        if shares.shape != shape:
            raise ValueError(f"it gave the shape {shares.shape}, and texts × classes is {shape}")
        if not ((shares >= 0).all() and (abs(shares.sum(1) - 1) <= _SUM_TOLERANCE).all()):
            raise ValueError("each row must hold probabilities that add up to 1")
        checked[task.name] = shares / shares.sum(1, keepdims=True)
    return checked
