"""A recipe filled in for the tasks at hand, with every mistake found before any work starts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import tomli_w

from affront._base.errors import AffrontError, option, unknown
from affront._base.validation import validate
from affront.data.dataset import Task
from affront.data.declaration import Declaration, as_written_keys
from affront.data.hierarchy import with_coarser
from affront.data.resampling import Regime
from affront.data.tasks import by_declared_name, served_class
from affront.ensemble.combiners import CombinerName
from affront.ensemble.decider import Decider
from affront.labels.known import KNOWN_TASKS
from affront.models.base import ENTRY_KEYS, Member, Settings
from affront.models.capabilities import Capabilities
from affront.models.registry import member_type
from affront.recipes.notation import Notation, parse_notation
from affront.recipes.recipe import RECIPE_FORMAT, Ignorable, MemberEntry, Recipe
from affront.tables.frames import Frame, as_file_names, frames_in

ENSEMBLE, MATCHED, MAJORITY = "ensemble", "ensemble, shares matched", "majority"
# After a member's name, this asks for its likeliest class, with no calibration and no offsets.
RAW = ", raw"

# Other weights than the default ones show in a member's name: a stand-in carries its own.
_NAMED_WEIGHTS = ("checkpoint", "vectors", "token_encoder", "sentence_encoder", "elmo", "use_model")
_WITHOUT = {"soft": "hard labels", "context": "no context"}

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class MemberPlan:
    """`regimes` has a key for each task that the member covers."""

    name: str
    notation: Notation
    settings: Settings
    regimes: dict[str, Regime]
    folds: int
    seed: int
    ignore: tuple[Ignorable, ...] = ()

    @property
    def member_type(self) -> type[Member[Any]]:
        return member_type(self.notation.kind)

    @property
    def capabilities(self) -> Capabilities:
        return self.member_type.capabilities(self.settings)

    @property
    def reads_context(self) -> bool:
        """Whether it reads the contexts, if the data has any."""
        return "context" not in self.ignore and self.member_type.can_read_context


@dataclass(frozen=True, eq=False)
class Plan:
    recipe: Recipe
    tasks: tuple[Task, ...]
    members: tuple[MemberPlan, ...]

    def combiner(self, task: Task) -> CombinerName:
        return _for_task(self.recipe.combiners, task) or self.recipe.combiner

    def decider(self, task: Task) -> Decider:
        return Decider(self.combiner(task), self.recipe.combiner_C, serves=served_class(task))

    def narrowed(self, task: Task) -> "Plan":
        """The part that answers one task, which comes last, after those that it refines.

        A multi-task member still learns its others.
        """
        tasks, members = with_coarser([task], self.tasks), []
        for member in self.members:
            if own := {t.name: member.regimes[t.name] for t in tasks if t.name in member.regimes}:
                is_multi_task = member.member_type.multi_task
                members.append(member if is_multi_task else replace(member, regimes=own))
        return Plan(self.recipe, tuple(tasks), tuple(members))

    def to_toml(self) -> str:
        """A recipe with every default written out, which gives the same run again."""
        others = {"members", *Declaration.model_fields}
        values = self.recipe.model_dump(mode="json", exclude=others, exclude_none=True)
        values |= {"format": RECIPE_FORMAT} | as_file_names(as_written_keys(self.recipe.declared()))
        values["tasks"] = [task.name for task in self.tasks]
        values["combiners"] = {task.name: self.combiner(task) for task in self.tasks}
        values["members"] = [
            {
                "name": member.name,
                "notation": member.notation.text,
                "tasks": list(member.regimes),
                "folds": member.folds,
                "seed": member.seed,
                **({"ignore": member.ignore} if member.ignore else {}),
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
        return frames_in(
            [
                vars(self.recipe),
                as_written_keys(self.recipe.declared()),
                *(vars(member.settings) for member in self.members),
            ]
        )


def make_plan(recipe: Recipe, available: tuple[Task, ...]) -> Plan:
    names = by_declared_name(available)
    for name in recipe.tasks:
        if name not in names:
            raise unknown("task", name, names)
    # A recipe may also speak of a competition's tasks that these data lack.
    mentioned = [name for entry in recipe.members for name in (*entry.tasks, *entry.regimes)]
    for name in [*mentioned, *recipe.combiners]:
        if name not in names and name not in KNOWN_TASKS:
            raise unknown("task", name, names)

    tasks = tuple(task for task in available if is_among(task, recipe.tasks))
    for task in with_coarser(tasks, available):
        if task not in tasks and set(with_coarser([task], available)) & set(tasks):
            raise AffrontError(
                f"The answers could contradict each other without the task {task.name!r}, which "
                "lies between those that were chosen. Add it with "
                f"{option('--task', argument='tasks')}."
            )
    members = [
        _plan_member(entry, notation, recipe, tasks)
        for entry in recipe.members
        for notation in parse_notation(entry.notation)
    ]
    for task in tasks:
        _check_members(task, [member.name for member in members if task.name in member.regimes])
    return Plan(recipe, tasks, tuple(member for member in members if member.regimes))


def is_among(task: Task, names: Sequence[str]) -> bool:
    """No names mean all tasks."""
    return not names or task.name in names or task.label_of in names


def _for_task(by_name: Mapping[str, T], task: Task) -> T | None:
    return by_name.get(task.name, by_name.get(task.label_of or ""))


def _plan_member(
    entry: MemberEntry, notation: Notation, recipe: Recipe, tasks: tuple[Task, ...]
) -> MemberPlan:
    settings = _settings(entry, notation, recipe)
    regimes = {
        task.name: _for_task(entry.regimes, task) or entry.regime or recipe.regime
        for task in tasks
        if is_among(task, entry.tasks)
    }
    name = entry.name or _default_name(notation, settings, entry)
    folds = 1 if recipe.hold_out == "dev" else min(entry.folds or recipe.folds, recipe.folds)
    return MemberPlan(name, notation, settings, regimes, folds, entry.seed, entry.ignore)


def _settings(entry: MemberEntry, notation: Notation, recipe: Recipe) -> Settings:
    settings_type = member_type(notation.kind).settings_type
    names, written = notation.setting_names, entry.model_extra or {}
    for key, value in written.items():
        if key not in names:
            raise unknown(f"setting of {notation.text}", key, [*ENTRY_KEYS, *names])
        if key in notation.settings and notation.settings[key] != value:
            raise AffrontError(f"{notation.text} sets {key} to {notation.settings[key]!r} itself.")

    inherited: dict[str, Any] = {"normaliser": recipe.normaliser} if recipe.normaliser else {}
    if "unlabelled" in settings_type.locations:
        inherited["unlabelled"] = recipe.unlabelled
    settings = validate(settings_type, inherited | written | notation.settings, notation.text)
    member_type(notation.kind).check_parts(settings, notation.parts, notation.text)
    try:
        tomli_w.dumps(settings.model_dump(mode="json", exclude_none=True))
    except (TypeError, ValueError):
        raise AffrontError(
            f"A setting of {notation.text} is no number, string or list of those, so no recipe "
            "could hold it. Put that object into the member, and register the member again."
        ) from None
    return settings


def _default_name(notation: Notation, settings: Settings, entry: MemberEntry) -> str:
    fields = type(settings).model_fields
    marks = [
        Path(value).name.removesuffix(".zip").removesuffix(".vec").removesuffix(".bin")
        for key in _NAMED_WEIGHTS
        if key in settings.locations and (value := getattr(settings, key)) != fields[key].default
    ]
    marks += settings.name_marks
    marks += [f"seed {entry.seed}"] if entry.seed else []
    marks += [_WITHOUT[each] for each in entry.ignore]
    return f"{notation.text} ({', '.join(marks)})" if marks else notation.text


def _check_members(task: Task, names: list[str]) -> None:
    if not names:
        raise AffrontError(
            f"No member of the recipe covers the task {task.name!r}. Add it to a member's "
            f"`tasks`, or pick other tasks with {option('--task', argument='tasks')}."
        )
    for name in names:
        if names.count(name) > 1 or name in (ENSEMBLE, MATCHED, MAJORITY):
            raise AffrontError(
                f"Two systems of task {task.name!r} are called {name!r}. "
                "Drop one, or give it a `name` in the recipe."
            )
