"""A recipe filled in for the tasks at hand, with every mistake found before any work starts."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import tomli_w

from affront._base.errors import AffrontError, unknown
from affront._base.validation import validate
from affront.data.dataset import Task
from affront.data.resampling import Regime
from affront.data.tasks import KNOWN_TASKS
from affront.ensemble.combiners import CombinerName
from affront.files.frames import Frame, frames_in
from affront.models.base import Settings
from affront.models.registry import ENTRY_KEYS, KINDS, member_type
from affront.recipes.notation import Notation, parse_notation
from affront.recipes.recipe import MemberEntry, Recipe

ENSEMBLE, MATCHED, MAJORITY = "ensemble", "ensemble, shares matched", "majority"
# After a member's name, this asks for its likeliest class, with no calibration and no offsets.
RAW = ", raw"

# Other weights than the default ones show in a member's name: a stand-in carries its own.
_NAMED_WEIGHTS = ("checkpoint", "vectors", "token_encoder", "sentence_encoder", "elmo", "use_model")


@dataclass(frozen=True, eq=False)
class MemberPlan:
    """`regimes` has a key for each task that the member covers."""

    name: str
    notation: Notation
    settings: Settings
    regimes: dict[str, Regime]
    folds: int
    seed: int


@dataclass(frozen=True, eq=False)
class Plan:
    recipe: Recipe
    tasks: tuple[Task, ...]
    members: tuple[MemberPlan, ...]

    def combiner(self, task: Task) -> CombinerName:
        return self.recipe.combiners.get(task.name, self.recipe.combiner)

    def narrowed(self, task: Task) -> "Plan":
        """The part that answers one task. A multi-task member still learns its others."""
        members = (
            member
            if member_type(member.notation.kind).multi_task
            else replace(member, regimes={task.name: member.regimes[task.name]})
            for member in self.members
            if task.name in member.regimes
        )
        return Plan(self.recipe, (task,), tuple(members))

    def to_toml(self) -> str:
        """A recipe with every default written out, which gives the same run again."""
        values = self.recipe.model_dump(mode="json", exclude={"members"}, exclude_none=True)
        values["tasks"] = [task.name for task in self.tasks]
        values["combiners"] = {task.name: self.combiner(task) for task in self.tasks}
        values["members"] = [
            {
                "name": member.name,
                "notation": member.notation.text,
                "tasks": list(member.regimes),
                "folds": member.folds,
                "seed": member.seed,
                **member.settings.model_dump(
                    mode="json", exclude=set(member.notation.structural), exclude_none=True
                ),
                "regimes": member.regimes,
            }
            for member in self.members
        ]
        return tomli_w.dumps(values)

    @property
    def frames(self) -> list[Frame]:
        """The tables in memory, whose files that recipe expects beside it."""
        return frames_in([vars(self.recipe), *(vars(member.settings) for member in self.members)])


def make_plan(recipe: Recipe, available: tuple[Task, ...]) -> Plan:
    names = [task.name for task in available]
    for name in recipe.tasks:
        if name not in names:
            raise unknown("task", name, names)
    # A recipe may also speak of a competition's tasks that these data lack.
    mentioned = [name for entry in recipe.members for name in (*entry.tasks, *entry.regimes)]
    for name in [*mentioned, *recipe.combiners]:
        if name not in names and name not in KNOWN_TASKS:
            raise unknown("task", name, names)

    tasks = tuple(task for task in available if not recipe.tasks or task.name in recipe.tasks)
    members = [
        _plan_member(entry, notation, recipe, tasks)
        for entry in recipe.members
        for notation in parse_notation(entry.notation)
    ]
    for task in tasks:
        _check_members(task, [member.name for member in members if task.name in member.regimes])
    return Plan(recipe, tasks, tuple(member for member in members if member.regimes))


def _plan_member(
    entry: MemberEntry, notation: Notation, recipe: Recipe, tasks: tuple[Task, ...]
) -> MemberPlan:
    settings = _settings(entry, notation, recipe)
    regimes = {
        task.name: entry.regimes.get(task.name, entry.regime or recipe.regime)
        for task in tasks
        if not entry.tasks or task.name in entry.tasks
    }
    name = entry.name or _default_name(notation, settings, entry.seed)
    folds = min(entry.folds or recipe.folds, recipe.folds)
    return MemberPlan(name, notation, settings, regimes, folds, entry.seed)


def _settings(entry: MemberEntry, notation: Notation, recipe: Recipe) -> Settings:
    settings_type = member_type(notation.kind).settings_type
    names, written = notation.setting_names, entry.model_extra or {}
    for key, value in written.items():
        if key not in names:
            raise unknown(f"setting of {notation.text}", key, [*ENTRY_KEYS, *names])
        if key in notation.settings and notation.settings[key] != value:
            raise AffrontError(f"{notation.text} sets {key} to {notation.settings[key]!r} itself.")
    if notation.kind in KINDS and written.get("adapted") and "Twd" not in notation.parts:
        raise AffrontError(
            f"{notation.text} names an adapted checkpoint. Add +Twd to its notation."
        )

    inherited: dict[str, Any] = {"normaliser": recipe.normaliser} if recipe.normaliser else {}
    if "unlabelled" in settings_type.locations:
        inherited["unlabelled"] = recipe.unlabelled
    settings = validate(settings_type, inherited | written | notation.settings, notation.text)
    try:
        tomli_w.dumps(settings.model_dump(mode="json", exclude_none=True))
    except (TypeError, ValueError):
        raise AffrontError(
            f"A setting of {notation.text} is no number, string or list of those, so no recipe "
            "could hold it. Put that object into the member, and register the member again."
        ) from None
    return settings


def _default_name(notation: Notation, settings: Settings, seed: int) -> str:
    fields = type(settings).model_fields
    marks = [
        Path(value).name.removesuffix(".zip").removesuffix(".vec").removesuffix(".bin")
        for key in _NAMED_WEIGHTS
        if key in settings.locations and (value := getattr(settings, key)) != fields[key].default
    ]
    marks += [f"seed {seed}"] if seed else []
    return f"{notation.text} ({', '.join(marks)})" if marks else notation.text


def _check_members(task: Task, names: list[str]) -> None:
    if not names:
        raise AffrontError(
            f"No member of the recipe covers the task {task.name!r}. "
            "Add it to a member's `tasks`, or pick other tasks with --task."
        )
    for name in names:
        if names.count(name) > 1 or name in (ENSEMBLE, MATCHED, MAJORITY):
            raise AffrontError(
                f"Two systems of task {task.name!r} are called {name!r}. "
                "Drop one, or give it a `name` in the recipe."
            )
