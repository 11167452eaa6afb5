"""Every form of every listed word, and the reading of a typed word as one of them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

from affront.lexicons.disguises import Elongations, Masks
from affront.lexicons.entries import Entry, Words
from affront.lexicons.inflection import SLANG_ENDINGS, inflections
from affront.text.characters import latinise, plain
from affront.text.english import cost, is_common
from affront.text.words import SEPARATORS, is_number, without_leetspeak

# Added to a word's cost. The counts come from the web, which overrates sexual terms.
_MASKED_LESS = {"profanity": 0.0, "sexual": 2.0}
_MILD_TIER = "offensive in context"
_STEM = 4
_WITHOUT_SEPARATORS = str.maketrans("", "", SEPARATORS)


class Vocabulary:
    """A form is a listed word or an inflection of one. A reading is one form, or several."""

    def __init__(
        self,
        terms: Mapping[Words, Entry],
        harmless: Sequence[Words],
        spellings: Iterable[tuple[str, str]],
    ) -> None:
        # A form's bases are the listed words that it is, or inflects.
        self.bases: dict[str, list[str]] = defaultdict(list)
        for word in dict.fromkeys(word for words in (*terms, *harmless) for word in words):
            for form in _forms(word):
                self.bases[form].append(word)
        self.bases = dict(self.bases)

        self._harmless = {words[0] for words in harmless if len(words) == 1}
        self._blacklisted = {
            form: entry
            for words, entry in terms.items()
            if len(words) == 1
            for form in _forms(words[0])
            if form not in self._harmless
        } | {words[0]: entry for words, entry in terms.items() if len(words) == 1}

        self._variants = {
            variant: canonical
            for variant, canonical in spellings
            if " " not in variant
            and variant not in self._harmless
            and canonical not in self.bases.get(variant, ())  # An inflection is no misspelling.
        }
        self._guesses = self._guess_spellings(terms)
        # A listed variant that inflects another keeps its ending: "klowning" is "clowning".
        for variant in self._variants.keys() & self._guesses.keys():
            if self._variants[variant] in self.bases.get(self._guesses[variant], ()):
                self._variants[variant] = self._guesses[variant]
        self._standard = {
            form: standard
            for words in terms
            if len(words) == 1
            for form, standard in _slang_forms(words[0])
            if (form,) not in terms
        }
        # Inside a hashtag, a slang ending is more often the next word: #ClownInChief.
        self.in_hashtags = {
            word
            for word in (*self.bases, *self._variants, *self._guesses)
            if len(word) > 3 and word not in self._standard
        }
        self._stems = {word[:_STEM] for word in (*self._blacklisted, *map("".join, terms))}
        self._elongations = Elongations([*self.bases, *self._variants, *self._guesses])
        self._masks = Masks(self._blacklisted)
        self.read = lru_cache(maxsize=2**17)(self._read)

    def is_offensive(self, reading: str) -> bool:
        """Whether it is a whole entry, and not merely one word of a phrase."""
        return reading in self._blacklisted or " " in reading

    def is_entry(self, word: str) -> bool:
        """Whether it is an entry as listed, or the plural of one."""
        return word in self._blacklisted and self._blacklisted[word].term in (word, word[:-1])

    def is_mild(self, reading: str) -> bool:
        return reading in self._blacklisted and self._blacklisted[reading].tier == _MILD_TIER

    def may_hold(self, letters: str) -> bool:
        """A quick test that spares most words the search for an entry inside them."""
        return not self._stems.isdisjoint(letters[at : at + _STEM] for at in range(len(letters)))

    def respell(self, word: str) -> str:
        reading = self.read(word)
        if reading is None or reading in self._harmless:
            return word
        # The other words of phrases are ordinary, and "goood" must not become "god".
        is_listed = self.is_offensive(reading) or word in self._variants
        return self._standard.get(reading, reading) if is_listed else word

    def _guess_spellings(self, terms: Iterable[Words]) -> dict[str, str]:
        """Spellings that nobody listed, and that therefore yield to everyday words."""
        guesses = {}
        for words in terms:
            *head, last = words
            if head:  # Written solid: "halfwit".
                for form in _forms(last):
                    guesses["".join([*head, form]).replace("'", "")] = " ".join([*head, form])
            for word in words:
                if (bare := latinise(word).replace("'", "")) != word:
                    guesses[bare] = word
        for variant, canonical in self._variants.items():
            if canonical in self._blacklisted:
                proper = inflections(canonical)
                for ending, forms in inflections(variant).items():
                    if proper.get(ending):
                        guesses |= dict.fromkeys(forms, proper[ending][0])
        return {guess: reading for guess, reading in guesses.items() if not is_common(guess)}

    def _read(self, word: str) -> str | None:
        word = plain(word)
        if is_number(word) and not any(character.isalpha() for character in word):
            return None
        if reading := self._look_up(word):
            return reading
        word = latinise(word)
        solid = word.translate(_WITHOUT_SEPARATORS)
        if is_number(solid) or (len(solid) < 3 and not word.isalpha()):  # "m/f", "b$"
            return None
        for spelling in dict.fromkeys([solid, *without_leetspeak(solid)]):
            if reading := self._look_up(spelling):
                return reading
            if (short := self._elongations.shorten(spelling)) and (reading := self._look_up(short)):
                return reading
        if word.endswith("*") and word[:-1] in self._blacklisted:  # A footnote, not a mask.
            return None
        return min(self._masks.candidates(word), key=self._unlikeliness, default=None)

    def _look_up(self, word: str) -> str | None:
        if word in self._variants:
            return self._variants[word]
        return word if word in self.bases else self._guesses.get(word)

    def _unlikeliness(self, form: str) -> float:
        """People mask the strongest words, swearing above all, and common ones most often."""
        entry = self._blacklisted[form]
        mildness = 2 * (entry.tier == _MILD_TIER) + _MASKED_LESS.get(entry.category, 0.5)
        return cost(form) + mildness + (form != entry.term) / 10


def _forms(word: str) -> list[str]:
    return [word, *(form for forms in inflections(word).values() for form in forms)]


def _slang_forms(word: str) -> Iterator[tuple[str, str]]:
    """Each form with a slang ending, and its standard spelling."""
    forms = inflections(word)
    for slang, standard in SLANG_ENDINGS.items():
        for form in forms.get(slang, ()):
            yield form, forms[standard][0]
