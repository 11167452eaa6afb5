"""Training rows of our own: the sentences of sentences.toml, alone and inside ordinary posts."""

import re
import tomllib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from random import Random
from string import ascii_lowercase, ascii_uppercase

from rows import AT_A_GROUP, AT_A_PERSON, HARMLESS, Row

from affront.lexicons.lexicon import load_lexicon
from affront.text.disguising import DISGUISES

LABELS = {"harmless": HARMLESS, "at_a_person": AT_A_PERSON, "at_a_group": AT_A_GROUP}
FILLINGS = 32
POSTS = 7000
# Posts reach the length of a passage, or the model would take length itself for a sign of offence.
CHARACTERS_IN_A_POST = (150, 400)


def read(name: str) -> dict:
    return tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))


def misspelt(word: str, random: Random) -> str:
    at = random.randrange(1, len(word))
    return random.choice(
        [
            f"{word[:at]} {word[at:]}",
            word[:at] + word[at - 1 :],
            word + random.choice("0123456789xz"),
            word * random.randint(2, 3),
            word[: at - 1] + word[at] + word[at - 1] + word[at + 1 :],
            *(disguise(word, random) for disguise in DISGUISES.values()),
        ]
    )


def code(random: Random) -> str:
    """With many of the digits that leetspeak reads as letters."""
    alphabets = {"A": ascii_uppercase, "a": ascii_lowercase, "9": "00113455578269", "-": "-"}
    shape = random.choice(
        ["A99", "A999", "AA99", "A99A", "999", "9999999", "999-aaa-9999", "AA-99"]
    )
    return "".join(random.choice(alphabets[kind]) for kind in shape)


def fillers(random: Random) -> Callable[[re.Match], str]:
    words, lexicon = read("words.toml"), load_lexicon()
    words["innocent"] += sorted(lexicon.allowed)
    words["insult"] += [
        each.term
        for each in lexicon.entries
        if (each.tier, each.category) == ("offensive", "insult")
    ]

    def fill(slot: re.Match) -> str:
        if slot[1] == "code":
            return code(random)
        word = random.choice(words[slot[1].removeprefix("disguised_")])
        return misspelt(word, random) if slot[1].startswith("disguised_") else word

    return fill


def as_typed(sentence: str, random: Random) -> str:
    """People vary these, so none of them may become a cue."""
    sentence = random.choice([sentence, sentence.lower(), sentence[0].upper() + sentence[1:]])
    ending = random.choice(["", "", ".", "!"]) if sentence[-1] not in ".!?" else ""
    return random.choice(["", "", "", "@USER "]) + sentence + ending


def marked_row(source: str, bracketed: str, labels: dict[str, str]) -> Row:
    text, spans = "", []
    for place, part in enumerate(re.split(r"[\[\]]", bracketed)):
        if place % 2:
            spans.append((len(text), len(text) + len(part)))
        text += part
    return Row(source, text, dict(labels), spans=spans)


def sentences(random: Random) -> Iterator[Row]:
    fill = fillers(random)
    for name, kinds in read("sentences.toml").items():
        for sentence in (sentence for own in kinds.values() for sentence in own):
            filled = (re.sub(r"{(\w+)}", fill, sentence) for _ in range(FILLINGS))
            for text in dict.fromkeys(as_typed(each, random) for each in filled):
                yield marked_row("examples", text, LABELS[name])


def inside_a_post(row: Row, ordinary: Sequence[str], random: Random) -> Row:
    shortest, longest = CHARACTERS_IN_A_POST
    room = random.triangular(shortest, longest, mode=longest) - len(row.text)
    others = []
    for text in random.sample(ordinary, 12):
        if len(text) < room:
            others.append(text)
            room -= len(text) + 1
    place = random.randint(0, len(others))
    before, after = "".join(f"{text} " for text in others[:place]), " ".join(others[place:])
    spans = [(start + len(before), end + len(before)) for start, end in row.spans or []]
    return Row(row.source, f"{before}{row.text} {after}".rstrip(), dict(row.labels), spans=spans)


def examples(ordinary: Sequence[str]) -> list[Row]:
    """`ordinary` are harmless texts."""
    random = Random(0)
    alone = list(sentences(random))
    return alone + [inside_a_post(row, ordinary, random) for row in random.sample(alone, POSTS)]
