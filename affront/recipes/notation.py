"""The papers' notation, such as `T+CO+U+F`, as a kind of member and the settings it fixes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from affront._base.errors import AffrontError, option, unknown
from affront.models.registry import KINDS, find_plugin, member_type, plugin_names


@dataclass(frozen=True)
class Notation:
    """`text` is the canonical spelling. `parts` is what follows each plus."""

    text: str
    kind: str
    settings: dict[str, Any]
    parts: tuple[str, ...] = ()

    @property
    def structural(self) -> frozenset[str]:
        """The settings that only the notation sets, so that a member's name tells the truth."""
        member = member_type(self.kind)
        spelled = (
            keys for members in member.notation_spellings.values() for keys in members.values()
        )
        return frozenset().union(*member.notation_parts.values(), *spelled) - {"normaliser"}

    @property
    def setting_names(self) -> list[str]:
        """The settings that a recipe may set."""
        return [key for key in member_type(self.kind).setting_names() if key not in self.structural]


def parse_notation(text: str) -> list[Notation]:
    """The one member that `text` names, or the ten of `views-L1` or `views-L2`.

    Case and spaces do not matter.
    """
    head, *written = (part.strip() for part in text.split("+"))
    kind, members = _named(head)
    if kind is None:
        plain = [kind for kind in KINDS if not member_type(kind).notation_spellings]
        spelled = [name for kind in KINDS for name in member_type(kind).notation_spellings]
        # Such as word1-L2 are too many to list.
        listed = [*plain, *(name for name in spelled if name.partition("-")[0].isalpha())]
        error = unknown("member", head, [*listed, *plugin_names()])
        raise AffrontError(f"{error} To add your own, use {option('--plugin')}.")
    if written and (members or not member_type(kind).notation_parts):
        raise AffrontError(f"{head} takes no +{written[0]}. List each member on its own.")
    spelled_out = [Notation(name, kind, dict(keys)) for name, keys in members.items()]
    return spelled_out or [_with_parts(kind, written)]


def kind_of(text: str) -> str | None:
    """The kind of member with which the text starts, if it starts with one."""
    return _named(text.partition("+")[0].strip())[0]


def _named(head: str) -> tuple[str | None, Mapping[str, Mapping[str, Any]]]:
    """The kind, and the members that `head` stands for if it is one of that kind's spellings."""
    for kind in KINDS:
        spellings = member_type(kind).notation_spellings
        if name := _spelled(head, spellings or [kind]):
            return kind, spellings.get(name, {})
    plugin = find_plugin(head)
    return plugin.name if plugin else None, {}


def _with_parts(kind: str, written: list[str]) -> Notation:
    allowed = member_type(kind).notation_parts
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
    for part in member_type(kind).notation_defaults:
        if settings.keys().isdisjoint(allowed[part]):
            parts.insert(0, part)
            settings |= allowed[part]
    return Notation("+".join([kind, *parts]), kind, settings, tuple(parts))


def _spelled(text: str, names: Any) -> str | None:
    return next((name for name in names if name.casefold() == text.casefold()), None)
