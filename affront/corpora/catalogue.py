"""Corpora by name: the bundled sample, the downloads, and those that users bring."""

from pathlib import Path

from affront._base.downloads import fetch, is_on_disk, places
from affront._base.errors import AffrontError
from affront.corpora.known import CATALOGUE
from affront.corpora.layouts import CorpusFiles, files_by_name, files_in

CORPUS_NAMES = ("sample", *CATALOGUE)

# The sample must stay at this path, from which users' copies of the first notebook read it.
_SAMPLE = Path(__file__).parents[1] / "data" / "sample"


def corpus_files(name: str) -> CorpusFiles:
    """The corpus's files, downloaded first where they have a public source."""
    if name == "sample":
        return files_in(_SAMPLE)
    entry = CATALOGUE[name]
    folder = entry["folders"][0]
    if "url" in entry:
        return files_by_name(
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


def _own_copy(name: str) -> CorpusFiles:
    folders = (place for folder in CATALOGUE[name]["folders"] for place in places(folder))
    return next(filter(None, map(files_in, folders)), {})
