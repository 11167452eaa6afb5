"""Entries that hide in what is no English word: "clo wn", "cloown", "xclown", "stupidclown".

English word counts tell these from ordinary text, so a lexicon of another language does without.
"""

import re
from collections.abc import Iterator

from affront.lexicons.vocabulary import Vocabulary
from affront.text.english import is_common, is_word, split_letters

_TWO_WORDS = re.compile(r"(?<![^\s\"“(])([a-zA-Z]++) (?=([a-zA-Z]++)(?![\w'’*-]))")
_DOUBLED = re.compile(r"(?=(.)\1)")
# A shorter word lies inside too many others by chance.
_SHORTEST = 4
_LONGEST_MISSPELT = 30

# The start, the end and the reading of a word.
Reading = tuple[int, int, str]


def split_in_two(text: str, vocabulary: Vocabulary) -> Iterator[Reading]:
    """Two everyday words are just that, as in "pen is", and a capital starts a name."""
    for pair in _TWO_WORDS.finditer(text):
        if vocabulary.is_entry(word := (pair[1] + pair[2]).lower()) and len(word) >= _SHORTEST:
            halves = [pair[1].lower(), pair[2].lower()]
            is_hit_already = any(map(vocabulary.is_offensive, halves))
            if any(map(_is_scrap, halves)) and not is_hit_already and not pair[2].istitle():
                yield pair.start(), pair.end(2), word


def hidden_in(word: str, vocabulary: Vocabulary) -> list[Reading]:
    lower = word.lower()
    if not (lower.isascii() and lower.isalpha()) or is_word(lower):
        return []
    if reading := _misspelt(word, vocabulary):
        return [(0, len(word), reading)]
    return _run_together(word, vocabulary) if vocabulary.may_hold(lower) else []


def _is_scrap(word: str) -> bool:
    return not is_word(word) or (len(word) < _SHORTEST and not is_common(word))


def _misspelt(word: str, vocabulary: Vocabulary) -> str | None:
    """The entry that `word` spells with one letter doubled, or with one glued to either end."""
    lower = word.lower()
    if not _SHORTEST < len(lower) <= _LONGEST_MISSPELT:
        return None
    for pair in _DOUBLED.finditer(lower):
        if vocabulary.is_entry(single := lower[: pair.start()] + lower[pair.start() + 1 :]):
            return single
    for cut in (lower[1:], lower[:-1]):
        if vocabulary.is_entry(cut) and not _doubts(cut, word, vocabulary):
            return cut
    return None


def _run_together(word: str, vocabulary: Vocabulary) -> list[Reading]:
    parts = split_letters(word.lower(), vocabulary.in_hashtags)
    are_words = all(is_common(part) or part in vocabulary.in_hashtags for part in parts)
    if not are_words or len(parts[-1]) == 1:  # A last letter is an ending: "witcha".
        return []
    all_rude = all(map(vocabulary.is_offensive, parts))
    found, start = [], 0
    for part in parts:
        if reading := vocabulary.read(part):
            believable = len(part) >= _SHORTEST and _doubts(reading, word, vocabulary) < 2
            if all_rude or believable or not vocabulary.is_offensive(reading):
                found.append((start, start + len(part), reading))
        start += len(part)
    return found


def _doubts(reading: str, word: str, vocabulary: Vocabulary) -> int:
    """Reasons to think that `reading` is in `word` by chance, as rude words are in many names."""
    return (len(reading) <= _SHORTEST) + vocabulary.is_mild(reading) + word.istitle()
