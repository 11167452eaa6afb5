"""The tiered blacklist, with its allow-list and spelling variants."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from affront._base.errors import AffrontError
from affront._base.files import digest
from affront.lexicons.entries import Entry, Hit
from affront.lexicons.lists import DATA, read_entries, read_spellings, read_terms, tier_of
from affront.lexicons.matcher import MATCHER_VERSION, Matcher
from affront.lexicons.tokens import Token
from affront.text.hashtags import ENGLISH


@dataclass(frozen=True, eq=False, repr=False)
class Lexicon:
    """Word lists as a value: equal when their contents are. `spellings` is (variant, canonical)."""

    tiers: tuple[str, ...]
    entries: tuple[Entry, ...]
    allowed: tuple[str, ...] = ()
    spellings: tuple[tuple[str, str], ...] = ()
    language: str = ENGLISH

    def find(self, text: str) -> list[Hit]:
        """The hits in order. They never overlap: the longest phrase wins."""
        return self._matcher.find(text)

    def readings(self, text: str) -> list[Token]:
        """The words of those hits, with their disguises undone."""
        return self._matcher.readings(text)

    def respell(self, word: str) -> str:
        """The canonical form of a variant or a disguised entry, still inflected; else `word`."""
        return self._matcher.vocabulary.respell(word)

    def to_json(self) -> dict[str, Any]:
        return {
            "tiers": list(self.tiers),
            "entries": [list(entry) for entry in self.entries],
            "allowed": list(self.allowed),
            "spellings": [list(pair) for pair in self.spellings],
            **({} if self.language == ENGLISH else {"language": self.language}),
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Lexicon":
        return cls(
            tuple(data["tiers"]),
            tuple(Entry(*entry) for entry in data["entries"]),
            tuple(data["allowed"]),
            tuple((variant, canonical) for variant, canonical in data["spellings"]),
            data.get("language", ENGLISH),
        )

    @cached_property
    def digest(self) -> str:
        return digest(self.to_json())

    @property
    def key(self) -> str:
        """Names the lists and the code that matches them, for the store's keys."""
        return f"{self.digest}/{MATCHER_VERSION}"

    @cached_property
    def _matcher(self) -> Matcher:
        return _shared_matcher(self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Lexicon) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_matcher"}

    def __repr__(self) -> str:
        return f"<Lexicon of {len(self.entries)} entries in {self.tiers}>"


@lru_cache(maxsize=8)
def _shared_matcher(lexicon: Lexicon) -> Matcher:
    """A worker receives a fresh copy of the lexicon with each job, and indexes only the first."""
    return Matcher(lexicon.entries, lexicon.allowed, lexicon.spellings, lexicon.language == ENGLISH)


def load_lexicon(
    lists: Sequence[Path] = (),
    allow: Sequence[Path] = (),
    spellings: Sequence[Path] = (),
    builtin: bool = True,
    language: str = ENGLISH,
) -> Lexicon:
    """The built-in lists, then the user's. A file's name is its tier, and later files win."""
    if builtin:
        lists = [DATA / "offensive.txt", DATA / "offensive_in_context.txt", *lists]
        spellings = [DATA / "spellings.txt", *spellings]

    entries: dict[str, Entry] = {}
    for path in map(Path, lists):
        listed = {entry.term: entry for entry in read_entries(path)}
        if not listed:
            raise AffrontError(f"The word list {path} is empty. Write one word or phrase a line.")
        entries |= listed

    # A word that the user blacklists must hit, even if the built-in lists think it harmless.
    allowed = set(read_terms(DATA / "allowed.txt")) - entries.keys() if builtin else set()
    allowed.update(term for path in allow for term in read_terms(Path(path)))
    variants = {
        variant: canonical
        for path in spellings
        for variant, canonical in read_spellings(Path(path))
        if variant not in entries
    }
    return Lexicon(
        tuple(dict.fromkeys(tier_of(Path(path)) for path in lists)),
        tuple(entries.values()),
        tuple(sorted(allowed)),
        tuple(sorted(variants.items())),
        language,
    )
