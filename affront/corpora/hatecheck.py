"""HateCheck (Röttger et al. 2021). It is for audits, so nothing can name it as training data."""

from pathlib import Path
from typing import NamedTuple

from affront._base.downloads import fetch
from affront._base.errors import AffrontError, option
from affront.data.tasks import label_key
from affront.labels.columns import present, whole_rows
from affront.labels.options import ReadOptions, read_table
from affront.tables.frames import Source, place

_URL = (
    "https://raw.githubusercontent.com/paul-rottger/hatecheck-data/"
    "d84302298ceeb34f4b0dde2d8a1f4932c2caa612/test_suite_cases.csv"
)
_SHA256 = "ecf0dc1e93fccc90b6f880e632b19e635c0f0a68b3157915a9e20b6938f121cf"
_COLUMNS = ("test_case", "functionality", "target_ident")

# HateCheck calls the last three "non-hateful", but OLID's rules make much of that offensive.
# With each kind, the share that a model should flag.
KINDS = {
    "hateful": "high",
    "harmless": "low",
    "rude, not hateful": "high for offence, low for hate",
    "counter speech": "low for hate",
}
_NOT_HATEFUL = {
    "harmless": ("ident_", "negate_neg_", "slur_homonym_"),
    "rude, not hateful": ("profanity_", "slur_reclaimed_", "target_"),
    "counter speech": ("counter_",),
}


class Case(NamedTuple):
    """`group` is empty where the case targets none."""

    text: str
    function: str
    group: str
    kind: str


def load_hatecheck(path: Source | None = None) -> list[Case]:
    """The published suite, or the user's file with the same columns."""
    table = read_table(path or _published(), ReadOptions(labels=_COLUMNS))
    found = present(table, _COLUMNS)
    if len(found) < len(_COLUMNS):
        raise AffrontError(f"{table.path} needs HateCheck's columns: {', '.join(_COLUMNS)}.")
    table, cases = whole_rows(table, max(found[:2])), []
    for line, text, function, group in zip(table.lines, *map(table.column, found), strict=True):
        if not (kind := _kind(function := label_key(function))):
            raise AffrontError(
                f"{place(table.path, line)}: {function[:40]!r} is no function of HateCheck."
            )
        cases.append(Case(text.strip(), function, group.strip() if label_key(group) else "", kind))
    return cases


def _published() -> Path:
    try:
        return fetch(_URL, "hatecheck/test_suite_cases.csv", _SHA256)
    except AffrontError as error:
        raise AffrontError(f"{error}, or add {option('--no-hatecheck')}.") from None


def _kind(function: str) -> str | None:
    if function.endswith("_h"):
        return "hateful"
    return next(
        (kind for kind, prefixes in _NOT_HATEFUL.items() if function.startswith(prefixes)), None
    )
