"""Users' text in a spreadsheet's cell or on a terminal's line, where it must stay text."""

import re

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"\s*[+-]?[\d.,]+(?:[eE][+-]?\d+)?%?\s*")
_NAME = re.compile(r"[+\-@][\w-]*")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")


def not_a_formula(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def as_id(text: str) -> str:
    """Guard an id only if it could call something. Other files join on it, so `-x7Kq` stays."""
    return text if _NAME.fullmatch(text) else not_a_formula(text)


def one_line(text: str) -> str:
    return _CONTROL.sub(" ", text)
