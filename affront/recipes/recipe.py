"""Recipes as users write them: members, regimes and a combiner per task."""

import tomllib
from collections.abc import Container, Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from affront._base.errors import AffrontError, unknown
from affront._base.validation import Strict, validate
from affront.corpora.data_sources import with_sources
from affront.corpora.locating import CORPUS_NAMES
from affront.data.declaration import Declaration
from affront.data.resampling import Regime
from affront.ensemble.combiners import CombinerName
from affront.features.normalised import Preset
from affront.lexicons.lexicon import Lexicon, load_lexicon
from affront.models.base import Settings
from affront.models.registry import KINDS, member_type
from affront.recipes.notation import kind_of
from affront.tables.frames import Sources

RECIPE_FORMAT = 6
_MAX_TOML_BYTES = 1_000_000
_BUNDLED = {path.stem: path for path in sorted(Path(__file__).with_name("bundled").glob("*.toml"))}
_SOURCES = ("extra", "extra_if_present", "auto_label", "unlabelled")
_LOCATIONS = {name for kind in KINDS for name in member_type(kind).settings_type.locations}

HoldOut = Literal["rows", "keywords", "dev"]
Ignorable = Literal["soft", "context"]


class MemberEntry(BaseModel):
    """Any further key is a setting of that kind of member."""

    model_config = ConfigDict(extra="allow", frozen=True)

    notation: str
    name: str | None = Field(None, min_length=1)
    tasks: tuple[str, ...] = ()
    regime: Regime | None = None
    regimes: dict[str, Regime] = {}
    # How many of the folds it runs on, from the first.
    folds: PositiveInt | None = None
    # With another seed, the member is fitted anew on the same folds, for a combiner to average.
    seed: int = Field(0, ge=0, lt=2**32)
    # What the data has and this member does without, to measure what that is worth.
    ignore: tuple[Ignorable, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _accept_paths_and_tables(cls, entry: Any) -> Any:
        if not isinstance(entry, Mapping):
            return entry
        readers = _settings_type(entry).table_readers
        return {key: readers.get(key, _path_as_text)(value) for key, value in entry.items()}


def _settings_type(entry: Mapping[str, Any]) -> type[Settings]:
    kind = kind_of(str(entry.get("notation")))
    return member_type(kind).settings_type if kind else Settings


def _path_as_text(value: Any) -> Any:
    return str(value.absolute()) if isinstance(value, Path) else value


class LexiconFiles(Strict):
    builtin: bool = True
    language: str = Field(default="en", pattern="^[a-z]{2,3}$")
    lists: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    spellings: tuple[str, ...] = ()

    def load(self) -> Lexicon:
        lists, allow, spellings = (
            [*map(Path, f)] for f in (self.lists, self.allow, self.spellings)
        )
        return load_lexicon(lists, allow, spellings, self.builtin, self.language)


class DomainTuning(Strict):
    """How much `+Twd` trains, when the member names no adapted checkpoint."""

    epochs: PositiveInt = 1
    max_texts: PositiveInt | None = None


class RunKeys(Declaration):
    """A recipe without its members, which is what it shares with a study's spec."""

    format: int = Field(RECIPE_FORMAT, ge=1, le=RECIPE_FORMAT)
    tasks: tuple[str, ...] = ()
    folds: int = Field(5, ge=2, le=100)
    hold_out: HoldOut = "rows"
    seed: int = Field(0, ge=0, lt=2**32)
    # These two hold for the members that set none of their own.
    regime: Regime = "balanced"
    normaliser: Preset | None = None
    combiner: CombinerName = "vote"
    combiners: dict[str, CombinerName] = {}
    combiner_C: PositiveFloat | None = None
    # Also decide each test set so that its classes get the training shares, or those in `shares`.
    match_shares: bool = False
    shares: dict[str, float] = {}
    extra: Sources = ()
    extra_if_present: tuple[str, ...] = ()
    auto_label: Sources = ()
    unlabelled: Sources = ()
    lexicon: LexiconFiles = LexiconFiles()
    adapt: DomainTuning = DomainTuning()


class Recipe(RunKeys):
    members: tuple[MemberEntry, ...] = Field(min_length=1, max_length=200)

    @field_validator("members", mode="before")
    @classmethod
    def _accept_bare_notation(cls, members: Any) -> Any:
        if not isinstance(members, list | tuple):
            return members
        return [{"notation": member} if isinstance(member, str) else member for member in members]


def load_recipe(source: str | Path | Mapping[str, Any]) -> Recipe:
    """A bundled recipe's name, a TOML file or its keys, or one member in the papers' notation."""
    if isinstance(source, Mapping):
        return recipe_from(source, Path("Recipe").absolute())
    path = _BUNDLED.get(source, Path(source)) if isinstance(source, str) else source
    if path.is_file():
        return recipe_from(read_toml(path), path)
    if path.suffix == ".toml" or len(path.parts) > 1:
        raise AffrontError(f"There is no recipe file {source}. Check the path.")
    if kind_of(str(source)):
        return validate(Recipe, {"members": [str(source)]}, "Recipe")
    raise unknown("recipe", str(source), _BUNDLED)


def read_toml(path: Path) -> dict[str, Any]:
    if path.stat().st_size > _MAX_TOML_BYTES:
        raise AffrontError(f"{path} is no recipe or spec: it is past {_MAX_TOML_BYTES:,} bytes.")
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise AffrontError(f"{path} is not TOML in UTF-8: {error}.") from None


def recipe_from(values: Mapping[str, Any], path: Path) -> Recipe:
    """The recipe of the file at `path`. Files that it names are looked for beside it first.

    One that declares data and lists no members has those of `quick`.
    """
    if "members" not in values and values.keys() & {"data", "task"}:
        values = read_toml(_BUNDLED["quick"]) | dict(values)
    recipe = validate(Recipe, values, path.name)
    return anchored(with_sources(recipe, path.parent), path.parent)


def anchored(recipe: Recipe, folder: Path) -> Recipe:
    """A copy with absolute paths for the files that exist relative to `folder`."""
    values = recipe.model_dump(exclude={"data", "corpus"})
    places = [(values, _SOURCES), (values["lexicon"], ("lists", "allow", "spellings"))]
    members = [
        (entry, {*_LOCATIONS, *_settings_type(entry).locations}) for entry in values["members"]
    ]
    for table, keys in [*places, *members]:
        table.update(
            {key: located(table[key], folder, recipe.corpus) for key in keys if key in table}
        )
    return Recipe.model_validate(values | vars(recipe.declared()))


def is_a_file(source: Any) -> bool:
    """Whether it names a file, and is not a bundled recipe's name, a notation, or keys."""
    return isinstance(source, str | Path) and source not in _BUNDLED and Path(source).is_file()


def located(value: Any, folder: Path, corpora: Container[str] = ()) -> Any:
    """The absolute path for a name, or for each in a list, that exists relative to `folder`.

    The names of the user's own `corpora` stay as they are, like those of ours.
    """
    if isinstance(value, list | tuple):
        return [located(item, folder, corpora) for item in value]
    if isinstance(value, Mapping):
        return {key: located(item, folder) for key, item in value.items()}
    if not isinstance(value, str) or not value or value in CORPUS_NAMES or value in corpora:
        return value
    path = folder / Path(value).expanduser()
    return str(path.resolve()) if path.exists() else value
