"""The regular inflections of an English word.

Forms are generated, not stripped, and by the spelling rules: "twit" gives "twitted" and never
"twited", so a listed word does not claim the forms of a longer one that ends in e.
"""

import re

from affront.text.english import is_word

# Slang endings, and the endings that they stand for: "clownin", "clownz".
SLANG_ENDINGS = {"in": "ing", "z": "s"}

_SHORTEST = 3
_ONE_SHORT_SYLLABLE = re.compile(r"[^aeiou]*[aeiou][^aeiouwxy]")
_SHORT_LAST_SYLLABLE = re.compile(r".*[^aeiou][aeiou][bdglmnpt]")
_CONSONANT_AND_Y = re.compile(r".*[^aeiou]y")


def inflections(word: str) -> dict[str, list[str]]:
    """The forms by their ending, each list with the usual spelling first."""
    if len(word) < _SHORTEST or not (word.isascii() and word.isalpha()):
        return {}
    if _CONSONANT_AND_Y.fullmatch(word):
        stems, before_i = [word[:-1] + "i"], [word]
    elif word.endswith("e"):
        stems = [word[:-1]]
        before_i = [word[:-2] + "y" if word.endswith("ie") else word[:-1]]
        if word.endswith(("ee", "oe", "ye")):
            before_i = [word]
    elif _ONE_SHORT_SYLLABLE.fullmatch(word):
        stems = before_i = [word + word[-1]]
    elif _SHORT_LAST_SYLLABLE.fullmatch(word):  # Doubling depends on the stress.
        stems = before_i = [word, word + word[-1]]
    else:
        stems = before_i = [word]
    # Only adjectives compare. On any other word, -er makes a new one: "twit", "twitter".
    is_adjective = word.endswith("y") or any(is_word(stem + "est") for stem in stems)
    endings = ("ed", "er", "est") if is_adjective else ("ed",)
    forms = {ending: [stem + ending for stem in stems] for ending in endings}
    forms |= {ending: [stem + ending for stem in before_i] for ending in ("ing", "in")}
    plurals = _plurals(word)
    return {"s": plurals, "z": [form[:-1] + "z" for form in plurals if form[-1] == "s"], **forms}


def _plurals(word: str) -> list[str]:
    if word.endswith(("s", "x", "z", "ch", "sh")):
        return [word + "es"]
    if _CONSONANT_AND_Y.fullmatch(word):
        return [word[:-1] + "ies", word + "s"]
    if word.endswith("o"):
        return [word + "s", word + "es"]
    if word.endswith("man"):
        return [word[:-3] + "men"]
    if word.endswith("ife"):
        return [word + "s", word[:-2] + "ves"]
    return [word + "s"]
