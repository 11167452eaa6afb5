"""Whether texts are in English, told from their letters and their commonest words."""

import re
from collections.abc import Sequence

# Frequent in English, and rare as words of other languages. So "in", "to" and "was" are left out.
_COMMON = frozenset(
    """
    about all and are be because been but can could does don dont from get going got has have his
    how if it its just know like love more my new not now one our out people she should some than
    that the their them then there they think this time up very what when who why with would you
    your
    """.split()  # noqa: SIM905
)
_LINKS_AND_TAGS = re.compile(r"(?:https?://|[@#])\S+|\bURL\b")
_WORD = re.compile(r"[^\W\d_]+")
# Latin letters, with any accents, end here. Styled ones, such as bold, come after the last.
_OTHER_LETTER = re.compile(r"[\u0370-\u1dff\u2c00-\ud7ff]")
_MOST_TEXTS, _MOST_CHARACTERS = 1000, 2000
# Fewer words than these may well be English without one of the common ones.
_FEWEST_WORDS = 30


def mostly_not_english(texts: Sequence[str]) -> bool:
    """Whether most of an even sample is not English. Texts too short to tell count as English."""
    sample = texts[:: len(texts) // _MOST_TEXTS + 1]
    cut = (_LINKS_AND_TAGS.sub(" ", text[:_MOST_CHARACTERS]) for text in sample)
    by_text = [_WORD.findall(text.lower()) for text in cut]
    letters = "".join(word for words in by_text for word in words)
    if 2 * len(_OTHER_LETTER.findall(letters)) > max(len(letters), 2):
        return True
    # A name or a short insult has none of the common words either.
    sentences = [words for words in by_text if len(words) >= 5]
    without = sum(len(words) for words in sentences if _COMMON.isdisjoint(words))
    return without >= _FEWEST_WORDS and 2 * without > sum(map(len, sentences))
