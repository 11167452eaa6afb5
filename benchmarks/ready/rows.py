"""A row of the bundled models' training table."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from zlib import crc32

from affront.text.rewritten import Span

CLASSES = {
    "a": ("NOT", "OFF"),
    "b": ("TIN", "UNT"),
    "c": ("GRP", "IND", "OTH"),
    "hate": ("NOT", "HATE"),
}
HARMLESS = {"a": "NOT", "hate": "NOT"}
AT_A_PERSON = {"a": "OFF", "b": "TIN", "c": "IND", "hate": "NOT"}
AT_A_GROUP = {"a": "OFF", "b": "TIN", "c": "GRP", "hate": "HATE"}


@dataclass
class Row:
    """`shares` has the probabilities of a task's classes, where its label is not certain."""

    source: str
    text: str
    labels: dict[str, str] = field(default_factory=dict)
    shares: dict[str, list[float]] = field(default_factory=dict)
    spans: list[Span] | None = None
    asks_teacher: bool = False


def draw(rows: Iterable[Row], most: int | None = None) -> list[Row]:
    """By hash, so that a larger draw starts with a smaller one."""
    return sorted(rows, key=lambda row: crc32(row.text.encode()))[:most]
