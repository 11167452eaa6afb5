"""A study as users write it: a recipe, the axes along which it varies, and what to contrast."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, get_args

from pydantic import Field, NonNegativeInt, ValidationInfo, field_validator

from affront._base.errors import AffrontError, unknown
from affront._base.validation import Strict, validate
from affront.corpora.data_sources import with_sources
from affront.data.resampling import Regime
from affront.features.normalised import Preset
from affront.recipes.data_flags import with_declaration
from affront.recipes.overrides import has_setting, override
from affront.recipes.recipe import Recipe, RunKeys, anchored, located, read_toml
from affront.tables.frames import Frame, Sources, as_sources, as_written
from affront.training.extra_rows import with_present_corpora

MAX_CELLS = 10_000
_BUNDLED = {path.stem: path for path in sorted(Path(__file__).with_name("specs").glob("*.toml"))}
_ENSEMBLE_KEYS = ("name", "members", "combiner", "combiner_C")

Axis = Literal["member", "regime", "size", "extra", "normaliser", "settings"]
AXES: tuple[str, ...] = get_args(Axis)


class Grid(Strict):
    """Every combination of these lists. An empty one leaves that choice to the recipe."""

    train: Sources = Field(("sample",), min_length=1)
    tasks: tuple[str, ...] = ()
    # A notation, a member as in a recipe, or an ensemble: a table that has `members` of its own.
    members: tuple[str | dict[str, Any], ...] = ()
    regimes: tuple[Regime, ...] = ()
    sizes: tuple[Annotated[int, Field(ge=10)] | Literal["all"], ...] = ()
    extras: tuple[tuple[Any, ...], ...] = ()
    normalisers: tuple[Preset, ...] = ()
    seeds: tuple[NonNegativeInt, ...] = ()
    # The values to try of each setting, named as by `--set`.
    settings: dict[str, Annotated[tuple[Any, ...], Field(min_length=1)]] = {}

    @field_validator("settings", mode="before")
    @classmethod
    def _accept_dotted_keys(cls, settings: Any) -> Any:
        """Join the parts of a key such as `SVM.C`, which TOML reads as a table within a table."""
        if not isinstance(settings, Mapping):
            return settings
        return {
            ".".join(filter(None, (name, key))): values.tolist()
            if hasattr(values, "tolist")
            else values
            for name, own in settings.items()
            for key, values in (own if isinstance(own, Mapping) else {"": own}).items()
        }

    @field_validator("extras", mode="before")
    @classmethod
    def _accept_tables(cls, extras: Any) -> Any:
        if not isinstance(extras, list | tuple) or not all(
            isinstance(each, list | tuple) for each in extras
        ):
            raise ValueError('write a list for each condition, such as [[], ["davidson"]]')
        return [
            [*map(as_written, as_sources(sources, f"extra{place}"))]
            for place, sources in enumerate(extras, 1)
        ]


class Contrast(Strict):
    """Paired tests of cells that differ on `axis` alone. Without `pairs`, of all its values."""

    axis: Axis
    pairs: tuple[tuple[str | int, str | int], ...] = ()


class Spec(Grid, RunKeys):
    """Each of `grids` inherits the lists that it does not set. Without any, it is one grid."""

    title: str = ""
    # Without them, every system is decided by the papers' rule, and not as in a run.
    offsets: bool = True
    # Also score each corpus's own test sets, or with `across` those of all.
    tests: bool = False
    across: bool = False
    grids: tuple[Grid, ...] = ()
    contrasts: tuple[Contrast, ...] = ()

    @field_validator("regime", "normaliser", "seed", mode="before")
    @classmethod
    def _point_to_the_axis(cls, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, list | tuple):
            key = info.field_name
            raise AffrontError(f"{key} takes one value. Did you mean '{key}s'?")
        return value

    @property
    def scores_tests(self) -> bool:
        return self.tests or self.across or bool(self.data.test)


@dataclass(frozen=True)
class SpecFile:
    name: str
    spec: Spec
    folder: Path


class Point(NamedTuple):
    """One combination, for all its tasks. `ensemble` is the name of one, or None for a member."""

    train: str | Frame
    recipe: Recipe
    ensemble: str | None
    regime: str | None
    normaliser: str | None
    size: int | None
    settings: dict[str, Any]


def load_spec(source: str | Path | Mapping[str, Any], data: Any = None, **changes: Any) -> SpecFile:
    """A bundled spec's name, a TOML file or its keys. `changes` replace keys, in every grid too.

    `data` replaces its declaration.
    """
    if isinstance(source, Mapping):
        path, written = Path("spec").absolute(), source
    else:
        path = _spec_file(source)
        written = read_toml(path)
    spec = validate(Spec, written, path.name)
    spec = with_declaration(with_sources(spec, path.parent), data)
    declared = vars(spec.declared())
    if "train" not in spec.model_fields_set or (data is not None and spec.data.train is not None):
        named = [name for name, keys in spec.corpus.items() if keys.train is not None]
        own = [spec.data.train] if spec.data.train is not None else named
        spec = spec.model_copy(update={"train": tuple(own) or spec.train})
    elif spec.data.train is not None:
        raise AffrontError(f"{path.name} has `train` both at its top and in [data]. Keep one.")
    changes = {k: located(value, Path.cwd(), spec.corpus) for k, value in changes.items() if value}
    grids = [grid.model_dump(exclude_unset=True, exclude=set(changes)) for grid in spec.grids]
    values = spec.model_dump(exclude={*declared}) | declared | changes | {"grids": grids}
    return SpecFile(path.stem, validate(Spec, values, "Options"), path.parent)


def _spec_file(source: str | Path) -> Path:
    path = _BUNDLED.get(source, Path(source)) if isinstance(source, str) else source
    if path.is_file():
        return path
    if path.suffix == ".toml" or len(path.parts) > 1:
        raise AffrontError(f"There is no spec file {source}. Check the path.")
    raise unknown("study", str(source), _BUNDLED)


def points(file: SpecFile) -> Iterator[Point]:
    spec = with_present_corpora(file.spec)
    grids = [spec.model_copy(update=g.model_dump(exclude_unset=True)) for g in spec.grids] or [spec]
    if not all(grid.members for grid in grids):
        raise AffrontError(f"{file.name}: the key 'members' is missing. Add members = [\"RF\"].")
    axes = Grid.model_fields.keys() - {"settings"}
    lists = ([*(getattr(g, key) for key in axes), *g.settings.values()] for g in grids)
    cells = sum(math.prod(len(each) or 1 for each in own) for own in lists)
    if cells > MAX_CELLS:
        raise AffrontError(f"{file.name} has {cells:,} cells, over {MAX_CELLS:,}. Split the study.")
    shared = {key: getattr(spec, key) for key in RunKeys.model_fields}
    for grid in grids:
        unused = set(grid.settings)
        for train, extra, seed, size, normaliser, entry, regime in product(
            grid.train,
            grid.extras or [()],
            grid.seeds or [spec.seed],
            grid.sizes or ["all"],
            grid.normalisers or [None],
            grid.members,
            grid.regimes or [None],
        ):
            name, system = _system(entry)
            values = shared | system | {"tasks": grid.tasks, "seed": seed}
            values |= {"extra": (*spec.extra, *extra), "regime": regime or spec.regime}
            values |= {"normaliser": normaliser or spec.normaliser}
            recipe = anchored(validate(Recipe, values, file.name), file.folder)
            rows = size if isinstance(size, int) else None
            source = located(train, file.folder, spec.corpus)
            own = {key: tried for key, tried in grid.settings.items() if has_setting(recipe, key)}
            unused -= own.keys()
            for tried in product(*own.values()):
                settings = dict(zip(own, tried, strict=True))
                varied = override(recipe, located(settings, file.folder)) if settings else recipe
                yield Point(source, varied, name, regime, normaliser, rows, settings)
        if unused:
            raise AffrontError(
                f"No member of {file.name} has the setting {min(unused)!r}. Write one "
                "such as settings = { C = [0.1, 1] }."
            )


def _system(entry: str | dict[str, Any]) -> tuple[str | None, dict[str, Any]]:
    if isinstance(entry, str) or "members" not in entry:
        return None, {"members": [entry]}
    for key in entry:
        if key not in _ENSEMBLE_KEYS:
            raise unknown("key of an ensemble", key, _ENSEMBLE_KEYS)
    if "name" not in entry:
        raise AffrontError(
            'An ensemble in a study needs a name. Add name = "…" beside its members.'
        )
    keys = {key: value for key, value in entry.items() if key != "name"}
    return str(entry["name"]), keys | ({"combiners": {}} if "combiner" in keys else {})
