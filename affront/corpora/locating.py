"""From a corpus's name, a folder or a file to its files."""

from dataclasses import dataclass
from pathlib import Path

from affront._base.downloads import places
from affront._base.errors import AffrontError, unknown
from affront.corpora import layouts
from affront.corpora.catalogue import CORPUS_NAMES, corpus_files
from affront.corpora.known import CATALOGUE
from affront.files.frames import Frame, Source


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
    # A local folder wins over these names, because programs for version 0.1.0 may mean the folder.
    may_be_a_path = isinstance(source, Path) or "data" in CATALOGUE.get(given, {})
    if given in CORPUS_NAMES and not (may_be_a_path and path.exists()):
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
