"""NLPR's automatic labellers: a blacklist filter for offence, and word lists for its target."""

import re
from collections import Counter
from functools import cache

from affront.corpora.verdicts import TARGETS, Verdict, labelled_by
from affront.data.dataset import Dataset, Task
from affront.lexicons.lexicon import Lexicon
from affront.lexicons.lists import DATA, read_terms
from affront.text.characters import mend

_AIMED_CATEGORIES = ("insult", "slur", "threat")


def label_automatically(dataset: Dataset, tasks: tuple[Task, ...], lexicon: Lexicon) -> Dataset:
    return labelled_by(lambda text: _verdict(text, lexicon), dataset, tasks)


def _verdict(text: str, lexicon: Lexicon) -> Verdict:
    # Every tier counts. The strongest alone finds only a quarter of the offensive tweets.
    hits, targets = lexicon.find(text), count_targets(text)
    aimed = bool(targets) or any(hit.category in _AIMED_CATEGORIES for hit in hits)
    # Ties go to the commoner kind, as does an insult that names nobody.
    return Verdict(bool(hits), aimed, max(TARGETS, key=targets.__getitem__))


def count_targets(text: str) -> Counter[str]:
    """How many of the text's words point at each kind of target."""
    classes, pattern = _target_words()
    return Counter(classes[word] for word in pattern.findall(" ".join(mend(text).lower().split())))


@cache
def _target_words() -> tuple[dict[str, str], re.Pattern[str]]:
    """Each listed word's kind of target, and a pattern that finds them.

    The blacklist's matcher would ignore endings, but "liberals" is a group and "liberal" is not.
    """
    classes = {term: name for name in TARGETS for term in read_terms(DATA / f"targets_{name}.txt")}
    longest_first = "|".join(map(re.escape, sorted(classes, key=len, reverse=True)))
    return classes, re.compile(rf"(?<![\w@/])(?:{longest_first})\b")
