"""The digests of the files that a run reads, by which its recipe tells whether it repeats it."""

from collections.abc import Iterable
from pathlib import Path

from affront._base.files import path_digest
from affront.data.dataset import Corpus, Dataset
from affront.files.frames import located_file
from affront.recipes.recipe import Recipe


def file_digests(recipe: Recipe, corpus: Corpus, extra: Dataset) -> dict[str, str]:
    """The digest of each file that the run reads, by its name. Names that recur are numbered."""
    lists = recipe.lexicon
    named = (*recipe.auto_label, *recipe.unlabelled, *lists.lists, *lists.allow, *lists.spellings)
    files = [file for rows in (corpus.train, *corpus.tests, extra) for file in rows.files]
    digests: dict[str, str] = {}
    for path in _plain_files([*files, *map(located_file, named)]):
        name = path.name if path.name not in digests else f"{path.name} ({len(digests) + 1})"
        digests[name] = path_digest(path)
    return digests


def _plain_files(sources: Iterable[object]) -> list[Path]:
    paths = (each.resolve() for each in sources if isinstance(each, Path) and each.is_file())
    return list(dict.fromkeys(paths))


def changed_files(then: dict[str, str], now: dict[str, str]) -> list[str]:
    """A sentence, if the recipe has digests and these are not the same."""
    changes = [f"{name} has changed" for name in now if then.get(name, now[name]) != now[name]]
    changes += [f"{name} is new" for name in now if name not in then]
    changes += [f"{name} was not read" for name in then if name not in now]
    sentence = f"The data is not that of the run that wrote this recipe: {'; '.join(changes)}."
    return [sentence] * bool(then and changes)
