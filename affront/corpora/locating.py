"""From a corpus's name, a folder or a file to its files."""

from dataclasses import dataclass
from pathlib import Path

from affront._base.downloads import fetch, is_on_disk, places
from affront._base.errors import AffrontError, unknown
from affront.corpora import layouts
from affront.labels.known import CATALOGUE
from affront.tables.frames import Frame, Source

CORPUS_NAMES = ("sample", *CATALOGUE)

# The sample must stay at this path, from which users' copies of the first notebook read it.
_SAMPLE = Path(__file__).parents[1] / "data" / "sample"


@dataclass(frozen=True)
class Located:
    """`file` is set where the user named one. `files` then holds its neighbours."""

    given: str
    name: str
    files: layouts.CorpusFiles
    file: Source | None = None


def locate(source: str | Source) -> Located:
    """A relative path that is not found here is looked for under AFFRONT_DATA."""
    if isinstance(source, Frame):
        return Located(source.name, source.name, {}, source)
    given, path = str(source), Path(source)
    if isinstance(source, str) and source in CORPUS_NAMES:
        return Located(given, given, corpus_files(given))
    path = next((each for each in (path, *places(given)) if each.exists()), path)
    if path.is_dir():
        return Located(given, layouts.safe_name(path.resolve().name), layouts.files_in(path))
    if path.exists() or path.suffix or len(path.parts) > 1:
        return Located(given, layouts.file_name(path), layouts.files_in(path.parent), path)
    raise unknown("corpus, folder or file", given, CORPUS_NAMES)


def list_files(source: str | Source) -> list[tuple[Source, layouts.CorpusFiles]]:
    """The file, or a corpus's training and then its test files, each with its neighbours."""
    found = locate(source)
    if found.file:
        return [(found.file, found.files)]
    tests = layouts.test_files(found.files)
    try:
        training = layouts.training_files(found.files, source)
    except AffrontError:
        if not tests:
            raise
        training = []
    return [(path, found.files) for path in (*training, *tests)]


def corpus_files(name: str) -> layouts.CorpusFiles:
    """The corpus's files, downloaded first where they have a public source."""
    if name == "sample":
        return layouts.files_in(_SAMPLE)
    entry = CATALOGUE[name]
    folder = entry["folders"][0]
    if "url" in entry:
        return layouts.files_by_name(
            fetch(f"{entry['url']}/{file}", f"{folder}/{file}", sha256)
            for file, sha256 in entry["sha256"].items()
        )
    if files := _own_copy(name):
        return files
    raise AffrontError(
        f"The corpus {name!r} is not on disk, and affront cannot download it.\n"
        f"Put {entry['bring']} in {places(folder)[0]}, or give the path of your copy."
    )


def is_available(name: str | Path) -> bool:
    """Whether the corpus, folder or file can be read without a download."""
    entry = CATALOGUE.get(str(name))
    if entry is None:
        return name == "sample" or Path(name).exists()
    if "url" not in entry:
        return bool(_own_copy(str(name)))
    return all(is_on_disk(f"{entry['folders'][0]}/{file}") for file in entry["sha256"])


def _own_copy(name: str) -> layouts.CorpusFiles:
    folders = (place for folder in CATALOGUE[name]["folders"] for place in places(folder))
    return next(filter(None, map(layouts.files_in, folders)), {})
