"""A fitted estimator as a state, through skops, which builds only the types that it is told to.

Those are scikit-learn's classes, and what the user's own registration names. A file never adds any.
"""

import json
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from functools import partial
from operator import index
from types import FunctionType, MethodDescriptorType, ModuleType
from typing import Any
from zipfile import ZIP_DEFLATED

import numpy as np
from sklearn.base import BaseEstimator
from skops import io as skops

from affront._base.errors import AffrontError
from affront._base.state import State
from affront.models.outside.own_code import code_digest
from affront.models.outside.plugins import Plugin

# A fitted estimator holds their private classes, such as a tree or a calibrator.
_TRUSTED_PACKAGES = ("sklearn.", "imblearn.", "scipy.sparse.")
# With these, a file could reach any code. Only `trusted` lets them in.
_REFLECTION = {"operator.attrgetter", "operator.methodcaller"}
_STRING_METHODS = {f"str.{name}": getattr(str, name) for name in dir(str) if name[0] != "_"}
_PACKED = "packed by affront"
_PARAMETER = "parameter of the registered estimator"
_CONTAINERS = (
    "builtins.dict",
    "builtins.frozenset",
    "collections.Counter",
    "collections.OrderedDict",
)


def state_of(estimator: Any, plugin: Plugin) -> State:
    estimator, nameless = deepcopy(estimator), _nameless_parameters(plugin)
    _convert_attributes(estimator, partial(_packed, nameless))
    saved = skops.dumps(estimator, compression=ZIP_DEFLATED)
    definitions = plugin.code().definitions
    names = Counter(_full_name(each) for each in definitions if each not in nameless.values())
    for name in skops.get_untrusted_types(data=saved):
        if name.endswith("<lambda>") or names[name] > 1:
            raise AffrontError(
                f"The member {plugin.name} holds {name.rpartition('.')[2]}, and a saved model "
                "knows such things by name. Give it a name of its own, at the top level of its "
                "file."
            )
    return {"skops": np.frombuffer(saved, np.uint8), "own": sorted(names)}


def estimator_from(state: State, plugin: Plugin) -> Any:
    saved = state["skops"].tobytes()
    needed = skops.get_untrusted_types(data=saved)
    # The user's code may have moved since, as from a notebook into a file.
    definitions = plugin.code().definitions
    moved = {name: _find(name, definitions, plugin) for name in needed if name in state["own"]}
    named = {
        *plugin.trusted,
        *_CONTAINERS,
        *moved,
        *{*_parameter_types(plugin.target)} - _REFLECTION,
    }
    if refused := [name for name in needed if name not in named and not _is_trusted_class(name)]:
        raise AffrontError(
            f"The fitted member {plugin.name} holds {', '.join(refused)}, which its plugin does "
            "not name. If you trust these, list them in affront.register(..., trusted=[...]). "
            "A function of your own must be defined outside `fit`."
        )
    with _importable(moved):
        estimator = skops.loads(saved, trusted=needed)
    _convert_attributes(estimator, partial(_unpacked, plugin))
    return estimator


def _full_name(definition: Any) -> str:
    module = getattr(definition, "__module__", None) or "builtins"
    return f"{module}.{definition.__name__}"


def _nameless_parameters(plugin: Plugin) -> dict[str, Any]:
    """The lambdas and closures among the registered estimator's parameters, by key."""
    functions = {key: f for key, f in plugin.parameters.items() if isinstance(f, FunctionType)}
    return {key: each for key, each in functions.items() if "<" in each.__qualname__}


def _find(name: str, definitions: Sequence[Any], plugin: Plugin) -> Any:
    """The user's class or function of this name. Up to format 7, a lambda had its code's digest."""
    short = name.rpartition(".")[2]
    for each in sorted(definitions, key=lambda each: _full_name(each) != name):
        is_lambda = each.__name__ == "<lambda>"
        if short == (f"<lambda {code_digest(each.__code__)[:8]}>" if is_lambda else each.__name__):
            return each
    raise _gone(short, plugin)


def _gone(part: str, plugin: Plugin) -> AffrontError:
    return AffrontError(
        f"The member {plugin.name} was trained with {part}, which {plugin.origin} no longer uses. "
        "Put it back, or train the model again."
    )


def _parameter_types(value: Any) -> Iterator[str]:
    """The library's classes and functions that the user put into the estimator."""
    yield _full_name(value if callable(value) and hasattr(value, "__name__") else type(value))
    if isinstance(value, BaseEstimator):
        value = value.get_params(deep=False)
    elif hasattr(value, "func"):
        value = [value.func]
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _parameter_types(item)


def _is_trusted_class(name: str) -> bool:
    """Whether a trusted package defines this class, and does not merely import it.

    No module is imported to find out.
    """
    module, _, short = name.rpartition(".")
    found = vars(sys.modules[module]).get(short) if module in sys.modules else None
    return isinstance(found, type) and found.__module__.startswith(_TRUSTED_PACKAGES)


def _convert_attributes(estimator: Any, convert: Callable[[str, Any], Any]) -> None:
    """Apply `convert`, in place, to the attributes of the estimator and of every one within it."""
    seen, waiting = {}, [estimator]
    while waiting:
        if id(value := waiting.pop()) not in seen:
            seen[id(value)] = value
            if isinstance(value, list | tuple):
                waiting += value
            elif hasattr(type(value), "predict_proba") or isinstance(value, BaseEstimator):
                attributes = vars(value) if hasattr(value, "__dict__") else {}
                waiting += attributes.values()
                attributes.update({n: convert(n, each) for n, each in attributes.items()})


def _packed(nameless: dict[str, Any], name: str, value: Any) -> Any:
    """skops takes 700 bytes for each word of a vocabulary, and cannot store such as `str.split`."""
    if name == "vocabulary_" and type(value) is dict and all(type(key) is str for key in value):
        with suppress(TypeError):
            return {_PACKED: json.dumps({word: index(place) for word, place in value.items()})}
    if isinstance(value, MethodDescriptorType) and value.__qualname__ in _STRING_METHODS:
        return {_PACKED: value.__qualname__}
    return next(({_PARAMETER: key} for key, each in nameless.items() if each is value), value)


def _unpacked(plugin: Plugin, name: str, value: Any) -> Any:
    if isinstance(value, dict) and _PARAMETER in value:
        found = plugin.parameters.get(value[_PARAMETER])
        if not callable(found):
            raise _gone(f"a function as {value[_PARAMETER]}", plugin)
        return found
    if not (isinstance(value, dict) and _PACKED in value):
        return value
    return _STRING_METHODS.get(value[_PACKED]) or json.loads(value[_PACKED])


@contextmanager
def _importable(definitions: dict[str, Any]) -> Iterator[None]:
    """skops imports a type by its name. Within the block, these names lead to these objects."""
    modules: dict[str, ModuleType] = {}
    for name, definition in definitions.items():
        module, _, short = name.rpartition(".")
        setattr(modules.setdefault(module, ModuleType(module)), short, definition)
    before = {name: sys.modules[name] for name in modules if name in sys.modules}
    sys.modules.update(modules)
    try:
        yield
    finally:
        for name in modules:
            del sys.modules[name]
        sys.modules.update(before)
