"""Reading word lists, allow-lists and spelling lists from plain text files."""

import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from affront._base.errors import AffrontError
from affront._base.progress import log
from affront.lexicons.entries import Entry, words_of
from affront.text.characters import plain

DATA = Path(__file__).parent / "data"
UNCATEGORISED = "uncategorised"

# Several terms, a weight or a number, a comment, a pattern, or a wildcard at either end.
_NOT_ONE_TERM = re.compile(r"[,;:=|/\\()\[\]{}?+^%]|\s(#|-?[\d.]+$)|^(\*|\d+[.)]\s)|(?<!\*)\*$")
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
    if _NOT_ONE_TERM.search(term):
        log.warning(
            "%s, line %d: %r is read as one term, as it stands. Write one word or phrase a line, "
            "with no weight, pattern or wildcard; inflections match by themselves.",
            *(path, number, term),
        )
    return True


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise AffrontError(f"Cannot read the word list {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise AffrontError(f"The word list {path} is not UTF-8. Save it as UTF-8.") from error
    for number, line in enumerate(text.split("\n"), start=1):
        # A tab parts a spreadsheet's cells, and must not pass for the space within a phrase.
        words = plain(line.strip().replace("\t", " | ")).split()
        if words := list(takewhile(lambda word: word != "#", words)):
            yield number, " ".join(words)
