"""The user's own classes and functions behind a registered member.

A saved estimator knows them by name, and a worker is sent them. They are found from the live
objects, since the code of a notebook has no file.
"""

import copyreg
import dis
import hashlib
import io
import sys
from collections.abc import Iterator, Set
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from importlib import import_module
from importlib.util import find_spec, resolve_name
from pathlib import PurePath
from types import CodeType, FunctionType, MappingProxyType, ModuleType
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
    tracer, waiting = _Tracer(packages), [target]
    # Holding each object keeps its id from being used again.
    seen: dict[int, object] = {}
    while waiting:
        if type(value := waiting.pop()) not in _PLAIN and id(value) not in seen:
            seen[id(value)] = value
            waiting += reversed(tracer.parts(value))
    return OwnCode(
        tuple(tracer.definitions),
        frozenset(tracer.modules),
        frozenset(tracer.libraries - sys.stdlib_module_names),
    )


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


class _Tracer:
    """Takes one object apart at a time, and notes whose code it meets."""

    def __init__(self, packages: Set[str]) -> None:
        self.definitions: list[Any] = []
        self.modules: set[str] = set()
        self.libraries: set[str] = set()
        self._packages = {"__main__", *packages}

    def parts(self, value: Any) -> list[Any]:
        if type(value) in (list, tuple, set, frozenset):
            return list(value)
        if type(value) in (dict, MappingProxyType):
            return [part for item in value.items() for part in item]
        if isinstance(value, ModuleType):
            return _attributes(value) if self._is_own(value.__name__) else []
        if isinstance(value, type):
            return self._of_class(value)
        if isinstance(value, FunctionType):
            return self._of_function(value)
        if isinstance(value, property):
            return [value.fget, value.fset]
        if isinstance(value, cached_property):
            return [value.func]
        if isinstance(value, staticmethod | classmethod | _CACHED_FUNCTION):
            return [value.__wrapped__]
        return _of_instance(value)

    def _of_class(self, value: type) -> list[Any]:
        if not self._is_own(value.__module__):
            return []
        self.definitions.append(value)
        return [value.__bases__, *_attributes(value)]

    def _of_function(self, function: FunctionType) -> list[Any]:
        # A library's decorator holds the user's function in its closure.
        held = []
        for cell in function.__closure__ or ():
            with suppress(ValueError):
                held.append(cell.cell_contents)
        names, code = function.__globals__, function.__code__
        if not self._is_own(function.__module__ or names.get("__name__", "")):
            return held
        self.definitions.append(function)
        own = [function.__defaults__, function.__kwdefaults__, *held]
        if not self._is_own(names.get("__name__") or function.__module__):
            # It is a library's wrapper under the name of the user's function.
            return own
        read = [names[n] for n in _globals_read(code) if n in names and n[:2] != "__"]
        return [*own, *read, *map(self._imported, _imports(code, names.get("__package__")))]

    def _imported(self, name: str) -> object:
        """What a function imports when it runs. A library need not be loaded to be named."""
        with suppress(ImportError, ValueError):
            if self._is_own(name.partition(".")[0]):
                return import_module(name)
        return None

    def _is_own(self, module: str) -> bool:
        package = module.partition(".")[0]
        is_own = package in self._packages or not _is_library(package)
        (self.modules if is_own else self.libraries).add(module if is_own else package)
        return is_own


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


def _of_instance(value: Any) -> list[Any]:
    """The parts that pickle would store of the object, or else its type and attributes."""
    try:
        reduce = copyreg.dispatch_table.get(type(value))
        reduced = reduce(value) if reduce else value.__reduce_ex__(4)
    except Exception:
        return [type(value), getattr(value, "__dict__", None)]
    if isinstance(reduced, str):
        return [type(value)]
    return [list(part) if isinstance(part, Iterator) else part for part in reduced]


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from (each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG")
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)


def _globals_read(code: CodeType) -> list[str]:
    reads = (i.argval for i in _instructions(code) if i.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    return list(dict.fromkeys(reads))


def _imports(code: CodeType, package: str | None) -> Iterator[str]:
    """The modules that its import statements may name. The level stands two steps before each."""
    steps = list(_instructions(code))
    for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            with suppress(ImportError):
                module = resolve_name("." * level.argval + step.argval, package)
                yield from (module, *(f"{module}.{name}" for name in names.argval or ()))
