"""Single characters: which belong to a word, which are damage, and which letter one imitates."""

import re
import unicodedata
from collections.abc import Callable
from itertools import chain

from anyascii import anyascii

# The insides of regular-expression classes. Python's \w leaves out combining marks, without which
# Hindi falls apart, and circled or squared letters.
_MARKS = "".join(
    chr(code)
    for code in chain(range(0x300, 0x20D0), range(0x3099, 0x309B))
    if unicodedata.category(chr(code))[0] == "M"
)
_INVISIBLE = "\u00ad\u034f\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff"
_ENCLOSED = "\u24b6-\u24e9\U0001f130-\U0001f189"

# A letter or digit, with whatever clings to it.
LETTER = rf"(?:(?:[^\W_]|[{_ENCLOSED}])[{_MARKS}{_INVISIBLE}]*+)"
ZERO_WIDTH_JOINER = "\u200d"

# Cyrillic and Greek letters by their shape. Transliteration goes by sound, and reads р as r.
_LOOK_ALIKES = dict(
    zip(
        "авгеёһніїјкмопрстухшѕԁԛԝьи" + "αβγεηικμνορςστυχω",
        "abreehhiijkmonpctyxwsdqwbu" + "abyenikuvopsotuxw",
        strict=True,
    )
)


class _Translation(dict[int, str]):
    """A table for `str.translate` that fills as it meets characters."""

    def __init__(self, replace: Callable[[str], str]) -> None:
        self._replace = replace

    def __missing__(self, code: int) -> str:
        self[code] = self._replace(chr(code))
        return self[code]


def _mended(character: str) -> str:
    from ftfy.fixes import uncurl_quotes

    category = unicodedata.category(character)
    if character.isspace() or category == "Cc":
        return " "
    if character == ZERO_WIDTH_JOINER or "\U000e0020" <= character <= "\U000e007f":
        return character  # Parts of emoji.
    if category in ("Cf", "Cs") or character in "\ufe0e\ufe0f\ufffc\ufffd":
        return ""
    if category == "Pd":
        return "-"
    if character == "…" or "！" <= character <= "～":
        return unicodedata.normalize("NFKC", character)
    return uncurl_quotes(character)


def _in_latin(character: str) -> str:
    if character in _LOOK_ALIKES:
        return _LOOK_ALIKES[character]
    if unicodedata.combining(character):
        return ""
    name = unicodedata.name(character, "")
    if "SQUARED LATIN" in name:  # Some of these are emoji too, which anyascii would name.
        return name[-1].lower()
    return anyascii(character).lower() if "LATIN" in name else character


_MENDED = _Translation(_mended)
_IN_LATIN = _Translation(_in_latin)
_UNSEEN = re.compile(f"[{_INVISIBLE}]")
_CYRILLIC_OR_GREEK = "\u0370-\u052f\u1f00-\u1fff"
_ONLY_CYRILLIC_OR_GREEK = re.compile(rf"[\W\d]*+[{_CYRILLIC_OR_GREEK}][{_CYRILLIC_OR_GREEK}\W\d]*")


def mend(text: str) -> str:
    """Undo HTML entities and mojibake, straighten quotes and dashes, and drop unseen characters."""
    if text.isascii() and text.isprintable() and "&" not in text:
        return text
    # Imported late, so that scoring one plain text does not wait for it.
    from ftfy import fix_encoding
    from ftfy.fixes import unescape_html

    # Exports often escape twice: &amp;amp;
    return fix_encoding(unescape_html(unescape_html(text))).translate(_MENDED)


def plain(word: str) -> str:
    """The word in lower case and ordinary type. Accents and other scripts stay."""
    if word.isascii():
        return word.lower()
    return unicodedata.normalize("NFKC", _UNSEEN.sub("", word)).lower().replace("’", "'")


def latinise(word: str) -> str:
    """A `plain` word without accents, and with look-alikes as the Latin letters they imitate."""
    if word.isascii() or _ONLY_CYRILLIC_OR_GREEK.fullmatch(word):
        return word
    return word.translate(_IN_LATIN)
