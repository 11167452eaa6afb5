"""Changes to a recipe from the command line or from Python."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from affront._base.errors import unknown
from affront._base.validation import validate
from affront.recipes.notation import parse_notation
from affront.recipes.recipe import Recipe, anchored

_ENTRY_KEYS = ("folds", "regime", "seed", "tasks", "ignore")


def override(recipe: Recipe, settings: Mapping[str, Any] | None = None, **changes: Any) -> Recipe:
    """Replace the recipe's keys by those `changes` that are not None or empty.

    A regime, normaliser or combiner given here holds for every member and task. A key of
    `settings` is set on each member that has it; `MEMBER.key` picks one member, or one kind.
    """
    changes = {key: _plain(value) for key, value in changes.items()}
    changes = {key: value for key, value in changes.items() if not _is_empty(value)}
    declared = vars(recipe.declared())
    values = validate(
        Recipe, recipe.model_dump(exclude={*declared}) | changes, "Options"
    ).model_dump()
    if "combiner" in changes:
        values["combiners"] = {}
    for member in values["members"]:
        if "regime" in changes:
            member.update(regime=None, regimes={})
        if "normaliser" in changes:
            member.pop("normaliser", None)
    for key, value in (settings or {}).items():
        _set(values["members"], key, _plain(value))
    return anchored(validate(Recipe, values | declared, "Options"), Path.cwd())


def has_setting(recipe: Recipe, target: str) -> bool:
    """Whether any member would take this key of `settings`."""
    name, _, key = target.rpartition(".")
    members = [member.model_dump() for member in recipe.members]
    return any(key in _keys(each) and (not name or name in _names(each)) for each in members)


def _is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, list | tuple) and not value)


def _plain(value: Any) -> Any:
    """A grid search hands out NumPy's numbers."""
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


def _set(members: list[dict[str, Any]], target: str, value: Any) -> None:
    name, _, key = target.rpartition(".")
    chosen = [member for member in members if not name or name in _names(member)]
    if not chosen:
        raise unknown("member", name, dict.fromkeys(n for m in members for n in _names(m)))
    able = [member for member in chosen if key in _keys(member)]
    if not able:
        raise unknown("setting", key, dict.fromkeys(k for m in chosen for k in _keys(m)))
    for member in able:
        member[key] = value
        if key == "regime":
            member["regimes"] = {}


def _names(member: dict[str, Any]) -> list[str]:
    notation = parse_notation(member["notation"])[0]
    return [member["name"] or member["notation"], notation.text, notation.kind]


def _keys(member: dict[str, Any]) -> list[str]:
    return [*parse_notation(member["notation"])[0].setting_names, *_ENTRY_KEYS]
