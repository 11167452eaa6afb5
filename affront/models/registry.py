"""Members by name: ours, the user's, and those of installed packages.

A recipe or a saved model names a member by these names, never by an import path.
"""

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from importlib import import_module, metadata
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from affront._base.errors import AffrontError, option, unknown
from affront._base.files import path_digest
from affront._base.progress import log
from affront.models.base import ENTRY_KEYS, Member, Settings
from affront.models.outside.guards import describe_error, plugin_type
from affront.models.outside.plugins import Plugin

ENTRY_POINTS = "affront.plugins"
# Each is imported on first use, since scikit-learn alone takes a second.
KINDS = {
    "RF": "affront.models.classical.forest:Forest",
    "SVM": "affront.models.classical.svm:SVM",
    "T": "affront.models.scratch:Transformer",
    "LSTM": "affront.models.scratch:LSTM",
    "GPT": "affront.models.finetuning.finetuned:GPT",
    "BERT": "affront.models.finetuning.finetuned:BERT",
    "MT": "affront.models.finetuning.multitask:MultiTask",
    "Head": "affront.models.head:Head",
    "Student": "affront.models.classical.student:Student",
    "HF": "affront.models.outside.frozen_classifier:FrozenClassifier",
    "File": "affront.models.outside.file:File",
    "mSVM": "affront.models.classical.multiview:MultiViewSVM",
    "view": "affront.models.classical.view:View",
}
# Only saved models have this kind. With its space, no member from outside can have the name.
EXPORTED = "exported encoder"
SAVED_KINDS = KINDS | {EXPORTED: "affront.models.finetuning.exported:Exported"}

_NAME = re.compile(r"[^\W\d_][\w-]*")
_RESERVED = re.compile(r"(msvm|views|(word|char)\d)-l[12]|ensemble|majority")

# By their names in lower case. The user's own come before those of installed packages.
_registered: dict[str, Plugin] = {}
_installed: dict[str, Plugin] = {}
_loaded_entry_points: set[metadata.EntryPoint] = set()


class _Loading(NamedTuple):
    """The file or entry point that is being run, and the table that its members go into."""

    table: dict[str, Plugin]
    origin: str
    package: str
    source: str | None = None


_loading: ContextVar[_Loading | None] = ContextVar("loading", default=None)


def member_type(kind: str) -> type[Member[Any]]:
    if kind in SAVED_KINDS:
        module, name = SAVED_KINDS[kind].split(":")
        return getattr(import_module(module), name)
    if plugin := find_plugin(kind):
        return plugin_type(plugin)
    raise unknown("member", kind, [*KINDS, *plugin_names()])


def find_plugin(name: str) -> Plugin | None:
    """Installed packages are run only for a name that is not known without them."""
    key = name.casefold()
    if name in KINDS:
        return None
    if key not in _registered and key not in _installed:
        _load_entry_points()
    return _registered.get(key) or _installed.get(key)


def plugin_names() -> list[str]:
    return [plugin.name for plugin in (_installed | _registered).values()]


def add(
    name: str,
    target: Any,
    module: str,
    trusted: Sequence[str] = (),
    version: int | str | None = None,
) -> None:
    """Register a member from outside. `module` is the module that registers it."""
    _check_name(name)
    _check_target(name, target)
    package = module.partition(".")[0]
    origin = "a script or notebook" if package == "__main__" else f"the module {module}"
    table, origin, package, source = _loading.get() or _Loading(_registered, origin, package)
    version = _own_version(target) if version is None else version
    if not isinstance(version, int | str | None):
        raise AffrontError(f"The version of {name} must be a whole number or a string.")
    plugin = Plugin(name, target, origin, package, source, tuple(trusted), version)
    if (earlier := table.get(name.casefold())) and earlier.origin != plugin.origin:
        log.warning("The member %s of %s replaces that of %s.", name, plugin.origin, earlier.origin)
    table[name.casefold()] = plugin


def _own_version(target: Any) -> Any:
    """The `version` that a member's class sets. The one that it inherits from ours is none."""
    classes = target.__mro__ if isinstance(target, type) else ()
    own = (vars(each) for each in classes if each.__module__.partition(".")[0] != "affront")
    return next((names["version"] for names in own if "version" in names), None)


def load_plugin(path: Path) -> None:
    """Run the user's file, anew each time. It may import the modules that lie beside it."""
    if not path.is_file():
        raise AffrontError(f"There is no file {path}. Give {option('--plugin')} a Python file.")
    name = "affront_plugin_" + re.sub(r"\W", "_", path.stem)
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path.resolve())
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)
    before = set(_registered.values())
    with _running(_Loading(_registered, f"the file {path.name}", name, path_digest(path))):
        try:
            # Not imported: Python's cache of bytecode misses an edit within the same second.
            exec(compile(path.read_bytes(), module.__file__, "exec"), vars(module))
        except AffrontError:
            raise
        except Exception as error:
            raise AffrontError(f"Cannot run {path}: {describe_error(error, [name])}") from error
    if set(_registered.values()) <= before:
        raise AffrontError(
            f'{path} registers no member. Call affront.register("mine", ...) at its top level.'
        )


@contextmanager
def own_registrations() -> Iterator[None]:
    """What the user registers within the block is forgotten after it."""
    before = dict(_registered)
    try:
        yield
    finally:
        _registered.clear()
        _registered.update(before)


@contextmanager
def _running(loading: _Loading) -> Iterator[None]:
    token = _loading.set(loading)
    try:
        yield
    finally:
        _loading.reset(token)


def _load_entry_points() -> None:
    """Each names a module that registers members, a function that does, or a member itself."""
    for point in metadata.entry_points(group=ENTRY_POINTS):
        if point in _loaded_entry_points:
            continue
        _loaded_entry_points.add(point)
        origin = f"the package {point.dist.name if point.dist else point.module}"
        try:
            with _running(_Loading(_installed, origin, point.module.partition(".")[0])):
                found = point.load()
                if isinstance(found, FunctionType):
                    found = found()
                if not isinstance(found, ModuleType | None):
                    add(point.name, found, point.module)
        except Exception as error:
            cause = describe_error(error, [point.module])
            log.warning("Left out the plugin %s of %s: %s", point.name, origin, cause)


def _check_name(name: Any) -> None:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise AffrontError(
            f"{name!r:.60} cannot name a member. Start with a letter, and use letters, digits, "
            "- and _."
        )
    if name.casefold() in map(str.casefold, KINDS) or _RESERVED.fullmatch(name.casefold()):
        raise AffrontError(f"affront has its own {name!r}. Register yours under another name.")


def _check_target(name: str, target: Any) -> None:
    if isinstance(target, type) and issubclass(target, Member):
        for method in ("fit", "predict_proba"):
            if getattr(target, method) is getattr(Member, method):
                raise AffrontError(f"The member {name} has no method {method}. Write one.")
        if not issubclass(target.settings_type, Settings):
            raise AffrontError(f"The settings_type of {name} must subclass affront.Settings.")
        if taken := [key for key in ENTRY_KEYS if key in target.settings_type.model_fields]:
            raise AffrontError(
                f"{name} has a setting {taken[0]!r}, which recipes use themselves. Rename it."
            )
        return
    answers = any(hasattr(target, n) for n in ("predict_proba", "decision_function", "predict"))
    is_estimator = answers and hasattr(target, "fit") and hasattr(target, "get_params")
    if isinstance(target, type) or not is_estimator:
        raise AffrontError(
            f"Cannot register {target!r:.60} as {name}. Give a subclass of affront.Member, or an "
            "instance of a scikit-learn classifier that takes strings, such as a pipeline."
        )
