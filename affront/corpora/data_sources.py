"""The sources that a declaration names, as paths and tables."""

import os
from collections.abc import Container
from pathlib import Path
from typing import Any, TypeVar

from affront._base.errors import AffrontError, option
from affront.corpora.locating import CORPUS_NAMES
from affront.data.declaration import DataKeys, Declaration
from affront.tables.frames import as_source, as_sources, as_written

D = TypeVar("D", bound=Declaration)
K = TypeVar("K", bound=DataKeys)


def with_sources(declaration: D, folder: Path | None = None) -> D:
    """A copy in which tables from Python are `Frame`s, and paths within `folder` are absolute.

    Links are not followed, since a file's name and neighbours say how it is read.
    """

    def one(value: Any, key: str, names: Container[str]) -> Any:
        source = None if value is None else as_written(as_source(value, key))
        if source == "":
            raise AffrontError(f"{option('--' + key)} is empty. Name a file, a folder or a corpus.")
        if (
            folder is None
            or not isinstance(source, str)
            or source in CORPUS_NAMES
            or source in names
        ):
            return source
        path = os.path.normpath(folder.absolute() / Path(source).expanduser())
        return path if Path(path).exists() else source

    def of(keys: K, names: Container[str] = ()) -> K:
        tests = tuple(one(each, "test", names) for each in as_sources(keys.test, "test"))
        sources = {key: one(getattr(keys, key), key, names) for key in ("train", "dev")}
        return keys.model_copy(update=sources | {"test": tests})

    named = {name: of(keys) for name, keys in declaration.corpus.items()}
    return declaration.model_copy(update={"data": of(declaration.data, named), "corpus": named})
