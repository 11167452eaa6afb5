"""The versions of all that can change a fit's numbers."""

import platform
from contextlib import suppress
from functools import cache
from importlib import metadata

_PACKAGES = (
    *("affront", "numpy", "scipy", "scikit-learn", "imbalanced-learn"),
    *("anyascii", "emoji", "ftfy", "nltk", "wordsegment"),
    *("torch", "transformers", "tokenizers", "fasttext-community", "tensorflow"),
)


@cache
def installed_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions
