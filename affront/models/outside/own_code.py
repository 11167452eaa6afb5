"""The user's own classes and functions behind a registered member.

A saved estimator knows them by name, and a worker is sent them. They are found from the live
objects, since the code of a notebook has no file.
"""

import dis
import gc
import hashlib
import io
import sys
from collections.abc import Callable, Iterator, Set
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from importlib import import_module
from importlib.util import find_spec, resolve_name
from pathlib import PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any

_PLAIN = (str, bytes, int, float, complex, bool, type(None))
_CACHED_FUNCTION = type(cache(print))


@dataclass(frozen=True, eq=False)
class OwnCode:
    """`definitions` are the user's classes and functions, and `libraries` top-level modules."""

    definitions: tuple[Any, ...]
    modules: frozenset[str]
    libraries: frozenset[str]


def trace(target: object, packages: Set[str]) -> OwnCode:
    """The code that `target` holds or refers to. `packages` are the user's even if installed."""
    definitions, modules, libraries = list[Any](), set[str](), set[str]()
    # Holding each object keeps its id from being used again.
    waiting, seen = list[Any]([target]), dict[int, object]()

    def is_own(module: str) -> bool:
        package = module.partition(".")[0]
        found = package in {"__main__", *packages} or not _is_library(package)
        (modules if found else libraries).add(module if found else package)
        return found

    while waiting:
        if type(value := waiting.pop()) in _PLAIN or id(value) in seen:
            continue
        seen[id(value)] = value
        if isinstance(value, ModuleType):
            waiting += _attributes(value) if is_own(value.__name__) else []
        elif isinstance(value, type):
            if is_own(value.__module__):
                definitions.append(value)
                waiting += [*value.__bases__, *_attributes(value)]
        elif isinstance(value, FunctionType):
            # A library's decorator holds the user's function in its closure.
            waiting += value.__closure__ or ()
            if is_own(value.__module__ or value.__globals__.get("__name__", "")):
                definitions.append(value)
                waiting += [value.__defaults__, value.__kwdefaults__, *_read_by(value, is_own)]
        else:
            waiting += gc.get_referents(value)
    return OwnCode(
        tuple(definitions), frozenset(modules), frozenset(libraries - sys.stdlib_module_names)
    )


def _read_by(function: FunctionType, is_own: Callable[[str], bool]) -> list[object]:
    """Its global values, and the user's modules that it imports when it runs."""
    names, steps = function.__globals__, list(_instructions(function.__code__))
    # A library's wrapper may stand under the name of the user's function.
    if not is_own(names.get("__name__") or function.__module__):
        return []
    read = (step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    found = [names[name] for name in read if name in names and name[:2] != "__"]
    # An import's level stands two steps before it.
    for level, listed, step in zip(steps, steps[1:], steps[2:], strict=False):
        for name in ["", *(listed.argval or ())] if step.opname == "IMPORT_NAME" else ():
            with suppress(ImportError, ValueError):
                module = resolve_name("." * level.argval + step.argval, names.get("__package__"))
                if is_own(module.partition(".")[0]):
                    found.append(import_module(f"{module}.{name}".rstrip(".")))
    return found


def code_digest(code: CodeType) -> str:
    """A digest of the instructions and constants. Older models know their lambdas by it."""
    hashed, seen, waiting = hashlib.sha256(), dict[int, int](), list[Any]([code])
    while waiting:
        if type(value := waiting.pop()) in _PLAIN:
            token = repr(value)
        elif id(value) in seen:
            token = f"again {seen[id(value)]}"
        else:
            # Whether two equal constants are one object is the compiler's choice.
            if not isinstance(value, tuple | frozenset):
                seen[id(value)] = len(seen)
            parts = _of_constant(value)
            token = f"{type(value).__name__} of {len(parts)}"
            waiting += reversed(parts)
        hashed.update(f"{token}\n".encode(errors="backslashreplace"))
    return hashed.hexdigest()


def _of_constant(value: Any) -> list[Any]:
    if isinstance(value, CodeType):
        names = value.co_names, value.co_varnames
        return [value.co_code, value.co_exceptiontable, *names, value.co_consts]
    if isinstance(value, tuple | frozenset):
        return sorted(value, key=repr) if isinstance(value, frozenset) else list(value)
    # Only `...` is left, and its type.
    return [type(value), "Ellipsis"] if value is ... else [value.__module__, value.__qualname__]


def packed(value: object, code: OwnCode) -> bytes:
    """Pickle `value` with the user's code in it, which a worker may lack or have an old copy of."""
    import cloudpickle

    class Packer(cloudpickle.Pickler):
        def reducer_override(self, obj: Any) -> Any:
            # A cached property holds a lock, which cannot be pickled. A cached function would be
            # pickled by name, and looked up in the worker's modules.
            if isinstance(obj, cached_property):
                return cached_property, (obj.func,), {"attrname": obj.attrname}
            if isinstance(obj, _CACHED_FUNCTION) and obj.__wrapped__ in code.definitions:
                return _cached, (obj.__wrapped__, obj.cache_parameters())
            return super().reducer_override(obj)

    names = (code.modules & sys.modules.keys()) - cloudpickle.list_registry_pickle_by_value()
    modules = {sys.modules[name] for name in names}
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        Packer(stream := io.BytesIO()).dump(value)
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
    return stream.getvalue()


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


def _is_library(package: str) -> bool:
    if package in sys.stdlib_module_names or package in ("affront", ""):
        return True
    try:
        spec = find_spec(package)
    except ValueError:
        return False
    places = [spec.origin or "", *(spec.submodule_search_locations or ())] if spec else []
    return any({"site-packages", "dist-packages"} & {*PurePath(place).parts} for place in places)


def _attributes(owner: Any) -> list[Any]:
    """A class's or module's attributes, without what Python and pydantic note there themselves."""
    return [
        value
        for name, value in vars(owner).items()
        if isinstance(value, FunctionType) or not name.startswith(("__", "_abc_"))
    ]


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from (each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG")
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)
