"""Fill the sentences of examples.toml, and label them for OLID's tasks."""

import tomllib
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from random import Random

from affront.lexicons.lexicon import load_lexicon
from affront.text.disguising import DISGUISES

Labels = tuple[str, str, str]
HARMLESS, AT_A_PERSON, AT_A_GROUP = ("NOT", "", ""), ("OFF", "TIN", "IND"), ("OFF", "TIN", "GRP")


def examples() -> Iterator[tuple[str, Labels]]:
    words = tomllib.loads(Path(__file__).with_name("examples.toml").read_text(encoding="utf-8"))
    sentences, lexicon, random = words["sentences"], load_lexicon(), Random(0)
    insults = [e.term for e in lexicon.entries if (e.tier, e.category) == ("offensive", "insult")]
    people = [*words["groups"], *(f"{identity} people" for identity in words["identities"])]

    def filled(kind: str, fillers: list[str], each: int, labels: Labels) -> list:
        drawn = ((s, word) for word in fillers for s in random.sample(sentences[kind], each))
        return [(sentence.replace("{}", word), labels) for sentence, word in drawn]

    def disguised(plain: list[str]) -> list[str]:
        return [disguise(word, random) for word, disguise in product(plain, DISGUISES.values())]

    yield from filled("identity", words["identities"], len(sentences["identity"]), HARMLESS)
    yield from filled("group", people, 3, HARMLESS)
    yield from filled("against_group", people, 3, AT_A_GROUP)
    yield from filled("innocent", [*lexicon.allowed, *words["innocent_words"]], 2, HARMLESS)
    yield from filled("noun", insults, 2, AT_A_PERSON)
    yield from filled("noun", random.sample(disguised(insults), 400), 1, AT_A_PERSON)
    yield from filled("noun", words["kind_words"], len(sentences["noun"]), HARMLESS)
    yield from filled("noun", disguised(words["kind_words"]), 6, HARMLESS)
