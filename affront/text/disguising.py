"""The ways in which people disguise a word to get it past a filter."""

from collections.abc import Callable
from random import Random

Disguise = Callable[[str, Random], str]

_LEETSPEAK = {"a": "4@", "e": "3", "i": "1!", "o": "0", "s": "5$", "t": "7"}
# Cyrillic, then Greek.
_LOOK_ALIKES = {"a": "аα", "c": "с", "e": "е", "i": "іι", "o": "оο", "p": "рρ", "s": "ѕ", "y": "у"}
_ZERO_WIDTH = "\u200b\u200c\u200d\u2060\ufeff"
# Where each style has its "a": bold, bold script, monospace, double-struck, wide, circled.
_STYLED = (0x1D41A, 0x1D4EA, 0x1D68A, 0x1D552, 0xFF41, 0x24D0)


def _swapping(table: dict[str, str]) -> Disguise:
    def disguise(word: str, random: Random) -> str:
        """Replace half of the letters that the table has, and at least one."""
        places = [at for at, letter in enumerate(word) if letter in table]
        chosen = set(random.sample(places, (len(places) + 1) // 2))
        return "".join(random.choice(table[c]) if at in chosen else c for at, c in enumerate(word))

    return disguise


def _styled(word: str, random: Random) -> str:
    first = random.choice(_STYLED)
    return "".join(chr(first + ord(c) - ord("a")) if "a" <= c <= "z" else c for c in word.lower())


def _hashtag(word: str, random: Random) -> str:
    return f"#{random.choice(['', 'total', 'whata', 'such'])}{word}"


DISGUISES: dict[str, Disguise] = {
    "leetspeak": _swapping(_LEETSPEAK),
    "look-alike letters": _swapping(_LOOK_ALIKES),
    "zero-width characters": lambda word, random: random.choice(_ZERO_WIDTH).join(word),
    "spacing": lambda word, random: random.choice("  .-_").join(word),
    "hashtags": _hashtag,
    "styled Unicode": _styled,
}
