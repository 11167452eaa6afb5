"""The same texts in two dialects, line by line. They are for audits, and never for training."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from affront._base.downloads import places
from affront._base.errors import AffrontError
from affront.corpora.posts import as_texts
from affront.tables.decoding import read_lines
from affront.tables.sources import TABLES, plain_name

# By dialect, texts whose places correspond.
DialectPairs = dict[str, list[str]]

# Groenwold et al. (2020) publish them under these names.
_PUBLISHED = {
    "African American English": "aave_samples.txt",
    "Standard American English": "sae_samples.txt",
}


def load_dialect_pairs(sides: Sequence[Any] | None = None) -> DialectPairs:
    """Read two files or lists of texts, or by default the published pairs if the user has them."""
    if sides is None:
        folder = next((place for place in places("dialect_pairs") if place.is_dir()), None)
        if folder is None:
            return {}
        sides = [folder / name for name in _PUBLISHED.values()]
    if not isinstance(sides, list | tuple) or len(sides) != 2:
        raise AffrontError("dialects must be a pair of files, or a pair of lists of texts.")
    names = [_name(side, place) for side, place in zip(sides, ("first", "second"), strict=True)]
    if names[0] == names[1]:
        names = ["first", "second"]
    pairs = {name: _texts(side) for name, side in zip(names, sides, strict=True)}
    return _without_blank_pairs(pairs)


def _name(side: Any, place: str) -> str:
    if not isinstance(side, str | Path):
        return place
    known = {file: dialect for dialect, file in _PUBLISHED.items()}
    return known.get(Path(side).name, Path(side).name)


def _texts(side: Any) -> list[str]:
    if not isinstance(side, str | Path):
        return as_texts(side, "Each side of dialects")
    if plain_name(str(side)).endswith(TABLES):
        raise AffrontError(f"{side} is a table. Give each dialect as a text on each line.")
    return as_texts(read_lines(Path(side).expanduser()), str(side))


def _without_blank_pairs(pairs: DialectPairs) -> DialectPairs:
    """Refuse sides that do not line up, since all later texts would be paired wrongly."""
    (first, lines), (second, other) = pairs.items()
    if len(lines) != len(other):
        raise AffrontError(
            f"The dialects must pair up line by line, but {first} has {len(lines):,} lines and "
            f"{second} has {len(other):,}."
        )
    for line, pair in enumerate(zip(lines, other, strict=True), 1):
        if bool(pair[0].strip()) != bool(pair[1].strip()):
            raise AffrontError(f"Line {line} is blank in only one of {first} and {second}.")
    if not any(map(str.strip, lines)):
        raise AffrontError(f"{first} and {second} hold no texts.")
    return {name: [text for text in texts if text.strip()] for name, texts in pairs.items()}
