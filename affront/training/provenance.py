"""The digests of the files that a run reads, by which its recipe tells whether it repeats it."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from affront._base.files import path_digest
from affront.data.dataset import Corpus, Dataset
from affront.recipes.recipe import Recipe
from affront.tables.frames import located_file
from affront.training.fold_jobs import Fits


def file_digests(recipe: Recipe, corpus: Corpus, extra: Dataset) -> dict[str, str]:
    """The digest of each file of the run's data, by its name. Names that recur are numbered."""
    lists = recipe.lexicon
    named = (*recipe.auto_label, *recipe.unlabelled, *lists.lists, *lists.allow, *lists.spellings)
    files = [file for rows in (corpus.train, *corpus.tests, extra) for file in rows.files]
    return _digests([*files, *map(located_file, named)], {})


def with_members_files(digests: dict[str, str], fits: Sequence[Fits]) -> dict[str, str]:
    """Add the files and folders that the members' settings name, such as predictions or weights."""
    files = [file for each in fits for file in each.files]
    for settings in (each.member.settings for each in fits):
        named = (getattr(settings, key) for key in settings.locations if key not in settings.unread)
        # A recipe holds the paths that exist as absolute ones, which no name on the Hub is.
        paths = [path for path in map(Path, _strings([*named])) if path.is_absolute()]
        files += [path for path in paths if not any(path in f.parents for f in _paths(files))]
    return _digests(files, digests)


def _strings(value: Any) -> list[str]:
    if isinstance(value, Mapping | list | tuple):
        items = value.values() if isinstance(value, Mapping) else value
        return [text for item in items for text in _strings(item)]
    return [value] if isinstance(value, str) else []


def _paths(sources: Iterable[object]) -> list[Path]:
    paths = (each for each in sources if isinstance(each, Path))
    return list(dict.fromkeys(path.resolve() for path in paths if path.is_file() or path.is_dir()))


def _digests(sources: Iterable[object], earlier: dict[str, str]) -> dict[str, str]:
    digests = dict(earlier)
    for path in _paths(sources):
        if earlier.get(path.name) != (found := path_digest(path)):
            name = path.name if path.name not in digests else f"{path.name} ({len(digests) + 1})"
            digests[name] = found
    return digests


def changed_files(then: dict[str, str], now: dict[str, str]) -> list[str]:
    """A sentence, if the recipe has digests and these are not the same."""
    changes = [f"{name} has changed" for name in now if then.get(name, now[name]) != now[name]]
    changes += [f"{name} is new" for name in now if name not in then]
    changes += [f"{name} was not read" for name in then if name not in now]
    sentence = f"The data is not that of the run that wrote this recipe: {'; '.join(changes)}."
    return [sentence] * bool(then and changes)
