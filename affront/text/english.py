"""How common English words are, and where the spaces belong in a run of letters.

The counts are the head of wordsegment's unigram table, which is sorted by frequency. Reading that
much takes a fraction of the time and memory of `wordsegment.load`, and happens on first need.
"""

import math
from collections.abc import Container
from functools import cache
from itertools import islice
from pathlib import Path

from wordsegment import Segmenter

_WORDS_READ = 150_000
_LONGEST_WORD = 20

# Costs are -log10 of a probability: "the" costs 1.6, "clown" 5.5, and the last word read 7.3.
_COMMON = 6.0
_UNKNOWN_WORD = 8.0
_UNKNOWN_LETTER = 5.0
_EXPECTED_WORD = 7.0


def cost(word: str) -> float:
    """The rarer the word, the higher."""
    return _costs().get(word, _UNKNOWN_WORD)


def is_word(word: str) -> bool:
    return word in _costs()


def is_common(word: str) -> bool:
    """Whether it is an everyday word. Short strings must be commoner: most are abbreviations."""
    return cost(word) <= min(_COMMON, 2.2 + 0.9 * len(word)) or word == "u"


def split_letters(letters: str, expected: Container[str] = ()) -> list[str]:
    """The likeliest words in lower-case `letters`, in linear time. They join to `letters` again.

    Words in `expected` count as rare words if the table lacks them.
    """
    costs = _costs()
    best, last_start = [0.0], [0]
    for end in range(1, len(letters) + 1):
        lowest, start = best[-1] + _UNKNOWN_LETTER, end - 1
        for candidate in range(max(0, end - _LONGEST_WORD), end):
            word = letters[candidate:end]
            word_cost = costs.get(word) or (_EXPECTED_WORD if word in expected else math.inf)
            if best[candidate] + word_cost < lowest:
                lowest, start = best[candidate] + word_cost, candidate
        best.append(lowest)
        last_start.append(start)

    words, end = [], len(letters)
    while end:
        words.append(letters[last_start[end] : end])
        end = last_start[end]
    return words[::-1]


@cache
def _costs() -> dict[str, float]:
    with Path(Segmenter.UNIGRAMS_FILENAME).open(encoding="utf-8") as lines:
        rows = (line.split("\t") for line in islice(lines, _WORDS_READ))
        return {word: math.log10(Segmenter.TOTAL / int(count)) for word, count in rows}
