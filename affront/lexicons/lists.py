"""Reading word lists, allow-lists and spelling lists from plain text files."""

import re
from collections.abc import Iterator
from pathlib import Path

from affront._base.errors import AffrontError
from affront._base.progress import log
from affront.lexicons.entries import Entry, words_of
from affront.text.characters import plain

DATA = Path(__file__).parent / "data"
UNCATEGORISED = "uncategorised"

_CATEGORY = re.compile(r"\[([^\[\]]+)\]")


def tier_of(path: Path) -> str:
    return path.stem.replace("_", " ")


def read_entries(path: Path) -> Iterator[Entry]:
    category = UNCATEGORISED
    for number, line in _lines(path):
        if heading := _CATEGORY.fullmatch(line):
            category = heading[1].strip()
        elif _can_match(line, path, number):
            yield Entry(line, tier_of(path), category)


def read_terms(path: Path) -> list[str]:
    return [entry.term for entry in read_entries(path)]


def read_spellings(path: Path) -> Iterator[tuple[str, str]]:
    """Pairs of a variant and its canonical form."""
    for number, line in _lines(path):
        canonical, _, listed = (part.strip() for part in line.partition(":"))
        variants = [variant.strip() for variant in listed.split(",") if variant.strip()]
        if not (canonical and variants):
            raise AffrontError(
                f"{path}, line {number}: expected 'canonical: variant, variant', found {line!r}."
            )
        for variant in variants:
            if _can_match(variant, path, number):
                yield variant, canonical


def _can_match(term: str, path: Path, number: int) -> bool:
    if all(word.isdigit() for word in words_of(term)):
        log.warning("%s, line %d: %r is left out, as it holds no word.", path, number, term)
        return False
    return True


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise AffrontError(f"Cannot read the word list {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise AffrontError(f"The word list {path} is not UTF-8. Save it as UTF-8.") from error
    for number, line in enumerate(text.split("\n"), start=1):
        words = plain(line).split()
        if words and words[0] != "#":
            yield number, " ".join(words)
