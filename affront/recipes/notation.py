"""The papers' notation, such as `T+CO+U+F`, as a kind of member and the settings it fixes."""

import re
from dataclasses import dataclass
from typing import Any

from affront._base.errors import AffrontError, option, unknown
from affront.models.classical.view import VIEWS
from affront.models.registry import KINDS, find_plugin, member_type, plugin_names

# Settings that only the notation sets, so that a member's name tells the truth.
_STRUCTURAL = frozenset({"features", "sentence", "tokens", "loss_stopping", "penalty", "unit", "n"})

_JOINED: dict[str, dict[str, Any]] = {
    "U": {"sentence": "U"},
    "S": {"sentence": "S"},
    "F": {"features": True},
}
_TOKENS = {name: {"tokens": name} for name in ("FT", "CO", "EL", "CTX")}
_TUNING: dict[str, dict[str, Any]] = {
    "Tkn": {"normaliser": "guir"},
    "Twd": {},
    "Lt": {"loss_stopping": True},
}
_PARTS = {
    "RF": _JOINED,
    "SVM": _JOINED,
    "T": _TOKENS | _JOINED,
    "LSTM": _TOKENS | _JOINED,
    "GPT": _TUNING,
    "BERT": _TUNING,
    "MT": {part: _TUNING[part] for part in ("Tkn", "Twd")},
}
_VIEW = re.compile(r"(word|char)([1-5])-(l[12])")
# The mSVM and its views have spellings of their own.
_WRITTEN_KINDS = [kind for kind in KINDS if kind not in ("mSVM", "view")]
_LISTED = [*_WRITTEN_KINDS, "mSVM-L1", "mSVM-L2", "views-L1", "views-L2"]


@dataclass(frozen=True)
class Notation:
    """`text` is the canonical spelling. `parts` is what follows each plus."""

    text: str
    kind: str
    settings: dict[str, Any]
    parts: tuple[str, ...] = ()

    @property
    def structural(self) -> frozenset[str]:
        """A member from outside may use those names for settings of its own."""
        return _STRUCTURAL if self.kind in KINDS else frozenset()

    @property
    def setting_names(self) -> list[str]:
        """The settings that a recipe may set."""
        return [key for key in member_type(self.kind).setting_names() if key not in self.structural]


def parse_notation(text: str) -> list[Notation]:
    """The one member that `text` names, or the ten of `views-L1` or `views-L2`.

    Case and spaces do not matter.
    """
    head, *written = (part.strip() for part in text.split("+"))
    folded = head.casefold()
    if kind := _spelled(head, _WRITTEN_KINDS):
        return [_with_parts(kind, written)]
    if folded in ("msvm-l1", "msvm-l2"):
        members = [Notation(f"mSVM-{folded[-2:].upper()}", "mSVM", {"penalty": folded[-2:]})]
    elif folded in ("views-l1", "views-l2"):
        members = [_view(unit, n, folded[-2:]) for unit, n in VIEWS]
    elif match := _VIEW.fullmatch(folded):
        members = [_view(match[1], int(match[2]), match[3])]
    elif plugin := find_plugin(head):
        members = [Notation(plugin.name, plugin.name, {})]
    else:
        error = unknown("member", head, [*_LISTED, *plugin_names()])
        raise AffrontError(f"{error} To add your own, use {option('--plugin')}.")
    if written:
        raise AffrontError(f"{head} takes no +{written[0]}. List each member on its own.")
    return members


def is_notation(text: str) -> bool:
    """Whether the text at least starts as a member does."""
    head = text.partition("+")[0].strip()
    return bool(_spelled(head, _LISTED) or _VIEW.fullmatch(head.casefold()) or find_plugin(head))


def _with_parts(kind: str, written: list[str]) -> Notation:
    allowed = _PARTS.get(kind, {})
    parts: list[str] = []
    settings: dict[str, Any] = {}
    for text in written:
        part = _spelled(text, allowed)
        if part is None:
            raise unknown(f"part of {kind}", f"+{text}", [f"+{name}" for name in allowed])
        for earlier in parts:
            if earlier == part or allowed[earlier].keys() & allowed[part].keys():
                raise AffrontError(f"{kind} cannot take both +{earlier} and +{part}. Keep one.")
        parts.append(part)
        settings |= allowed[part]
    if "FT" in allowed and "tokens" not in settings:
        parts.insert(0, "FT")
        settings |= allowed["FT"]
    return Notation("+".join([kind, *parts]), kind, settings, tuple(parts))


def _view(unit: str, n: int, penalty: str) -> Notation:
    return Notation(
        f"{unit}{n}-{penalty.upper()}", "view", {"unit": unit, "n": n, "penalty": penalty}
    )


def _spelled(text: str, names: Any) -> str | None:
    return next((name for name in names if name.casefold() == text.casefold()), None)
