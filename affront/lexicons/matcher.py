"""Finding listed words and phrases among a text's tokens."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

from affront.lexicons.entries import Entry, Hit, Words, words_of
from affront.lexicons.tokens import Token, Tokeniser
from affront.lexicons.vocabulary import Vocabulary

# Raise this when the same lists would give other hits: it voids the fits that read them.
MATCHER_VERSION = 2

_START = attrgetter("start")
# What may stand between the words of a phrase. A comma or a full stop ends it.
_PHRASE_GAP = re.compile(r"(?:['’]s?)?[\s_#*\u200b-]*|[./]")


@dataclass(slots=True)
class _Node:
    """A trie of words. A term that ends here is an entry, or is allowed."""

    children: dict[str, "_Node"] = field(default_factory=dict)
    entry: Entry | None = None
    allowed: bool = False


class _Match(NamedTuple):
    first: int
    last: int
    inflected: bool
    node: _Node

    def is_complete(self) -> bool:
        if self.node.allowed or not self.node.entry:
            return self.node.allowed
        # Inflected, a threatening phrase becomes a report: "just die", but "just died".
        is_threat = self.node.entry.category == "threat" and self.first < self.last
        return not (is_threat and self.inflected)

    def rank(self) -> tuple[int, bool, bool, int]:
        """Longest first; then a term as listed before an inflection; then the allow-list."""
        return self.first - self.last, self.inflected, not self.node.allowed, self.first


class Matcher:
    """The indexes and caches behind a `Lexicon`."""

    def __init__(
        self,
        entries: Sequence[Entry],
        allowed: Sequence[str],
        spellings: Sequence[tuple[str, str]],
        reads_english: bool,
    ) -> None:
        by_term = {entry.term: entry for entry in entries}
        # A variant of several words is one more way into its entry: "half wit".
        terms = {
            words: by_term[canonical]
            for variant, canonical in spellings
            if len(words := words_of(variant)) > 1 and canonical in by_term
        } | {words_of(entry.term): entry for entry in entries}
        harmless = [words_of(term) for term in allowed]

        self.vocabulary = Vocabulary(terms, harmless, spellings)
        self._tokenise = Tokeniser(self.vocabulary, reads_english)
        self._root = _Node()
        for words, entry in terms.items():
            self._node(words).entry = entry
        for words in harmless:
            self._node(words).allowed = True

    def find(self, text: str) -> list[Hit]:
        return sorted(Hit(own[0].start, own[-1].end, *entry) for entry, own in self._hits(text))

    def readings(self, text: str) -> list[Token]:
        """The words of the hits in order, as they are read. An abbreviation's share a span."""
        return sorted((token for _, own in self._hits(text) for token in own), key=_START)

    def _hits(self, text: str) -> Iterator[tuple[Entry, list[Token]]]:
        tokens = self._tokenise(text)
        taken: set[int] = set()
        for match in sorted(self._matches(text, tokens), key=_Match.rank):
            own = tokens[match.first : match.last + 1]
            # By start, not by index, since the words of an abbreviation share a span.
            starts = [token.start for token in own]
            if taken.isdisjoint(starts):
                taken.update(starts)
                if match.node.entry and not match.node.allowed:
                    yield match.node.entry, own

    def _node(self, words: Words) -> _Node:
        node = self._root
        for word in words:
            node = node.children.setdefault(word, _Node())
        return node

    def _matches(self, text: str, tokens: list[Token]) -> Iterator[_Match]:
        bases = self.vocabulary.bases
        unfinished: list[tuple[int, bool, _Node]] = []
        previous_end = 0
        for index, (start, end, form) in enumerate(tokens):
            apart = unfinished and start > previous_end
            if apart and not _PHRASE_GAP.fullmatch(text, previous_end, start):
                unfinished = []
            extended = []
            for first, inflected, node in (*unfinished, (index, False, self._root)):
                for base in bases.get(form, ()):
                    if child := node.children.get(base):
                        extended.append(_Match(first, index, inflected or base != form, child))
            yield from filter(_Match.is_complete, extended)
            unfinished = [(match.first, match.inflected, match.node) for match in extended]
            previous_end = end
