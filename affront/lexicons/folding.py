"""A text as plain lower-case words, with disguises undone, at a word counter's speed.

Nearly every word is ordinary, and one pattern settles it. Only the rest reach the lexicon's
matcher, which is slow to build and to ask.
"""

import re
from collections import defaultdict
from functools import lru_cache
from itertools import chain, pairwise

from affront.lexicons.entries import Entry
from affront.lexicons.lexicon import Lexicon
from affront.text.characters import LETTER, latinise
from affront.text.hashtags import marked_words
from affront.text.nlpr import USER, normalise_nlpr
from affront.text.words import SEPARATORS, is_code, without_leetspeak

_TOKEN = re.compile(r"[a-z]+(?:'[a-z]+)*|\d+|\.{2,}|[^\s\ufe0f]")
# What a disguise, a link or a user name needs: an odd character by a letter, a lone letter before
# a separator, a letter three times over, or a letter from outside ASCII.
_UNUSUAL = re.compile(
    rf"[a-z][\d@$*#%|+&€¢£]|[\d@$*#%|+&€¢£!<][a-z]|\b[a-z][{re.escape(SEPARATORS)}][a-z]|://|www\."
    r"|([a-z])\1\1|[^\W\da-z]|[\u00ad\u0300-\u036f\u200b-\u200f\u2060-\u2069\ufeff]"
    r"|[\u24b6-\u24e9\U0001f130-\U0001f189]"
)
_SPACED_LETTERS = re.compile(r"(?<![^\s\"(])[^\W_](?: [^\W_]){2,}(?![\w'*])")
# A text without this has no spaced letters, and this is twice as quick to search for.
_LONE_LETTER = re.compile(r" [^\W_] [^\W_]\b")
_SEPARATED_LETTERS = re.compile(rf"[a-z](?:[{re.escape(SEPARATORS)}][a-z]){{3,}}")
_LEETSPEAK = re.compile(r"[a-z$][a-z0134578@$!]*[0134578@$!][a-z]+")
# The matcher takes a leading ! for punctuation.
_EXCLAIMED = re.compile(r"![a-zA-Z]\S{2}")
_HASHTAG = re.compile(rf"(?<![\w*])#({LETTER}(?:{LETTER}|_)*+)")
_PLACEHOLDERS = {"@USER": (USER,), "@user": (USER,), "URL": ()}
_PUNCTUATION = '"().,:;?!'
_ENDINGS = ("s", "es", "ed", "ing", "in", "'s")
# A shorter word lies inside too many hashtags by chance.
_STEM = 4


class Unmasker:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._spellings = dict(lexicon.spellings)
        listed = {entry.term: entry for entry in lexicon.entries if " " not in entry.term}
        forms = {term + ending: entry for term, entry in listed.items() for ending in _ENDINGS}
        self.entries: dict[str, Entry] = forms | listed
        for word in lexicon.allowed:
            self.entries.pop(word, None)
        self._by_stem = defaultdict(list)
        for term in listed:
            self._by_stem[term[:_STEM]].append(term)
        self._fold = lru_cache(maxsize=2**18)(self._fold_chunk)

    def __call__(self, text: str) -> list[str]:
        if _LONE_LETTER.search(text):
            text = _SPACED_LETTERS.sub(self._close_up, text)
        return list(chain.from_iterable(map(self._fold, text.split())))

    def _close_up(self, run: re.Match[str]) -> str:
        words = normalise_nlpr(run[0], self._lexicon.respell)
        return run[0].replace(" ", "") if words == run[0].lower() and len(words) > 5 else words

    def _fold_chunk(self, chunk: str) -> tuple[str, ...]:
        if chunk in _PLACEHOLDERS:
            return _PLACEHOLDERS[chunk]
        if is_code(chunk.strip(_PUNCTUATION)):
            return tuple(_TOKEN.findall(chunk.lower()))
        if "#" in chunk and (split := _HASHTAG.sub(self._hashtag, chunk)) != chunk:
            return tuple(chain.from_iterable(map(self._fold, split.split())))
        if _EXCLAIMED.match(chunk) and any(
            h.start == 0 for h in self._lexicon.find(f"i{chunk[1:]}")
        ):
            return self._fold(f"i{chunk[1:]}")
        lower = chunk.lower().replace("’", "'")
        if _UNUSUAL.search(lower):
            return tuple(normalise_nlpr(chunk, self._respell).split())
        words = _TOKEN.findall(lower)
        return tuple(" ".join(map(self._spellings.get, words, words)).split())

    def _respell(self, word: str) -> str:
        if not _UNUSUAL.search(word):
            return self._spellings.get(word, word)
        if (listed := self._lexicon.respell(word)) != word:
            return listed
        # Not every insult is on the list.
        word = latinise(word)
        if _SEPARATED_LETTERS.fullmatch(word):
            return word[::2]
        return next(without_leetspeak(word)) if _LEETSPEAK.fullmatch(word) else word

    def _hashtag(self, match: re.Match[str]) -> str:
        tag = match[1]
        hits = self._lexicon.find(match[0]) if self._lexicon_may_hold(tag.lower()) else ()
        cuts = [0, *(place - 1 for hit in hits for place in (hit.start, hit.end)), len(tag)]
        parts = (tag[start:end] for start, end in pairwise(cuts))
        words = (part[start:end] for part in parts for start, end in marked_words(part))
        return f" # {' '.join(words)} "

    def _lexicon_may_hold(self, tag: str) -> bool:
        stems = self._by_stem.keys() & [tag[at : at + _STEM] for at in range(len(tag) - _STEM + 1)]
        listed = any(term in tag for stem in stems for term in self._by_stem[stem])
        return listed or bool(_LEETSPEAK.fullmatch(tag))


@lru_cache(maxsize=8)
def unmasker_for(lexicon: Lexicon) -> Unmasker:
    """The one unmasker of this lexicon, whose memory of words therefore outlasts a batch."""
    return Unmasker(lexicon)
