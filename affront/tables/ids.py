"""Whether ids can be trusted to pair the rows of two files."""

import re
from collections import Counter
from collections.abc import Sequence

from affront._base.errors import AffrontError
from affront._base.progress import log

_EXPONENT_FORM = re.compile(r"\d[.,]\d+[eE]\+?\d\d|\d[eE]\+\d\d")
# A spreadsheet keeps 15 digits of a number and writes zeros for the rest.
_KEPT_DIGITS = 15


def spreadsheet_damage(ids: Sequence[str]) -> str | None:
    """What a spreadsheet did to the ids, in words, if it did anything."""
    damaged = next(filter(_EXPONENT_FORM.fullmatch, ids), None)
    if damaged is None:
        long = [id_ for id_ in ids if len(id_) > _KEPT_DIGITS + 1 and id_.isdecimal()]
        if len(long) < 3 or any(id_[_KEPT_DIGITS:].strip("0") for id_ in long):
            return None
        damaged = long[0]
    return (
        f"a spreadsheet has rounded the ids ({damaged}). "
        "Export the file again from the original, with the id column as text."
    )


def warn_of_damage(ids: Sequence[str], source_name: object) -> bool:
    if damage := spreadsheet_damage(ids):
        log.warning("%s: %s", source_name, damage)
    return bool(damage)


def require_joinable_ids(ids: Sequence[str], source_name: object) -> None:
    """Fail unless every id names one row."""
    if damage := spreadsheet_damage(ids):
        raise AffrontError(f"{source_name}: {damage}")
    if "" in ids:
        raise AffrontError(f"{source_name}: row {ids.index('') + 1} has no id. Give each row one.")
    for id_, count in Counter(ids).items():
        if count > 1:
            raise AffrontError(
                f"{source_name}: the id {id_!r} occurs {count} times. Give each row its own id."
            )
