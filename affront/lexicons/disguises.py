"""Seeing through elongation, leetspeak and masking, given the words to look for."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby

from affront.text.english import is_common
from affront.text.words import without_leetspeak

_MASK = re.compile(r"[*#%@$!&_-]")
_JOINED_WORDS = re.compile(r"[a-z][_&-][a-z]")
_ONE_MASKED_STRETCH = re.compile(r"([a-z]+)(\*{2,})([a-z]{2,})")
_SELDOM_DOUBLED = "ahijkquvwxy"


class Elongations:
    """Finds "clown" in "cloooown", but not "loser" in "looser"."""

    def __init__(self, words: Iterable[str]) -> None:
        self._by_skeleton: dict[str, list[str]] = defaultdict(list)
        for word in words:
            self._by_skeleton[_skeleton(word)].append(word)

    def shorten(self, word: str) -> str | None:
        """The longest known word that `word` stretches."""
        candidates = self._by_skeleton.get(_skeleton(word), ())
        return max(
            (known for known in candidates if _stretches(word, known)), key=len, default=None
        )


def _skeleton(word: str) -> str:
    return "".join([letter for letter, _ in groupby(word)])


def _stretches(word: str, known: str) -> bool:
    runs = [
        (letter, len(list(typed)), len(list(proper)))
        for (letter, typed), (_, proper) in zip(groupby(word), groupby(known), strict=True)
    ]
    if any(typed < proper for _, typed, proper in runs):
        return False
    if any(typed >= 3 and typed > proper for _, typed, proper in runs):
        return True
    # A letter that is merely doubled usually makes another word, unless English avoids the pair.
    return len(known) > 3 and all(
        typed == proper or letter in _SELDOM_DOUBLED or (place == len(runs) and letter not in "es")
        for place, (letter, typed, proper) in enumerate(runs, start=1)
    )


class Masks:
    """Finds the words that "cl*wn" or "c****" may stand for."""

    def __init__(self, words: Iterable[str]) -> None:
        self._by_initial_and_length: dict[tuple[str, int], list[str]] = defaultdict(list)
        for word in words:
            self._by_initial_and_length[word[0], len(word)].append(word)

    def candidates(self, word: str) -> list[str]:
        if not _is_masked(word):
            return []
        pattern = ".".join(re.escape(next(without_leetspeak(part))) for part in _MASK.split(word))
        found = self._matching(pattern, word[0], len(word))
        if not found and (parts := _ONE_MASKED_STRETCH.fullmatch(word)):  # Stars miscounted.
            for length in (len(word) + 1, len(word) - 1):
                found += self._matching(f"{parts[1]}.+{parts[3]}", word[0], length)
        return found

    def _matching(self, pattern: str, initial: str, length: int) -> list[str]:
        words = self._by_initial_and_length.get((initial, length))
        return list(filter(re.compile(pattern).fullmatch, words)) if words else []


def _is_masked(word: str) -> bool:
    masks = "".join(_MASK.findall(word))
    if not masks or len(word) < 3 or not word[0].isalpha():
        return False
    if len(masks) == 1 and word.endswith(masks):  # A footnote or a correction: "but*".
        return masks == "*" and len(word) > 3 and not is_common(word[:-1])
    if "*" in masks:
        return True
    # Alone, these symbols have jobs of their own: "t-shirt", "R&B", "hi!there", "bo$$".
    if len(word) < 4 or _JOINED_WORDS.search(word):
        return False
    return masks in "@#%" or (len(masks) > 1 and set(masks) != {"$"})
