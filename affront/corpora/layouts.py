"""Which of a corpus's files train and which test, by their names."""

import re
from collections.abc import Iterable
from pathlib import Path

from affront._base.errors import AffrontError, option
from affront.corpora import other_corpora
from affront.labels.splits import DEVELOPMENT, TEST, TRAIN
from affront.tables.frames import SAVED_FRAME, Source
from affront.tables.sources import TABLES, by_whole, plain_name

# A corpus's files by `plain_name`. Some may be the user's copies and others downloads.
CorpusFiles = dict[str, Path]

# Excel keeps a lock file beside an open workbook.
_HIDDEN = (".", "~$")
_ONLY_LABELS = re.compile(r"gold|^labels-|^(?!impermium).*_labels\.")
_PARTS = re.compile(rf"^task_[abc]_distant|{other_corpora.WIKIPEDIA_COMMENTS}$")
TWEETEVAL = re.compile(r"(train|val|test)_text\.txt")


def files_by_name(paths: Iterable[Path]) -> CorpusFiles:
    return {
        plain_name(path.name): path for path in sorted(paths) if not path.name.startswith(_HIDDEN)
    }


def files_in(folder: Path) -> CorpusFiles:
    return files_by_name(path for path in folder.glob("*") if path.is_file())


def tables_in(files: CorpusFiles) -> list[Path]:
    """The files that may hold rows or labels."""
    named = (TRAIN, DEVELOPMENT, TEST, _ONLY_LABELS)
    return [
        path
        for name, path in files.items()
        if name.endswith(TABLES) or (name.endswith(".txt") and any(p.search(name) for p in named))
    ]


def training_files(files: CorpusFiles, source: object) -> list[Path]:
    """The training file or its shards, and after those any development files."""
    if parts := [path for name, path in files.items() if _PARTS.search(name)]:
        return parts
    found = _matching(files, TRAIN)
    if len(by_whole(found)) == 1:
        return found + development_files(files)
    tests = test_files(files)
    found = found or [
        path
        for name, path in _candidates(files).items()
        if name.endswith(TABLES) and path not in tests and not _ONLY_LABELS.search(name)
    ]
    if len(by_whole(found)) == 1:
        return found
    if found:
        names = ", ".join(path.name for path in found)
        raise AffrontError(f"{source} holds several tables: {names}. Name the one to train on.")
    hint = (
        f"Its files are test sets: pass it to {option('--test')}."
        if tests
        else "Name a labelled table."
    )
    raise AffrontError(f"{source} holds no training file. {hint}")


def development_files(files: CorpusFiles) -> list[Path]:
    training = _matching(files, TRAIN)
    return [path for path in _matching(files, DEVELOPMENT) if path not in training]


def test_files(files: CorpusFiles) -> list[Path]:
    training = _matching(files, TRAIN)
    return [path for path in _matching(files, TEST) if path not in training]


def file_name(path: Source) -> str:
    stem = Path(plain_name(path.name)).stem
    # A table from memory keeps its name when its run is repeated from the saved file.
    saved = SAVED_FRAME.search(path.as_posix()) if isinstance(path, Path) else None
    return safe_name(saved[1] if saved else stem)


def safe_name(name: str) -> str:
    """A name that may be part of a file's name."""
    return re.sub(r"[^\w-]+", "_", name).strip("_-")[:60] or "data"


def _candidates(files: CorpusFiles) -> CorpusFiles:
    """Beside other tables, a .json file is as likely to hold settings or results as rows."""
    others = {name: path for name, path in files.items() if not name.endswith(".json")}
    has_rows = any(n.endswith(TABLES) and not _ONLY_LABELS.search(n) for n in others)
    return others if has_rows or any(map(TWEETEVAL.fullmatch, others)) else files


def _matching(files: CorpusFiles, pattern: re.Pattern[str]) -> list[Path]:
    return [
        path
        for name, path in _candidates(files).items()
        if name.endswith((*TABLES, ".txt"))
        and pattern.search(name)
        and not _ONLY_LABELS.search(name)
    ]
