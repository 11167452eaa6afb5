"""How a cell that is no string reads as text."""

import json
import re
from typing import Any

_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")


def as_shown(cell: Any) -> str:
    """The cell as a spreadsheet shows it: 7 and not 7.0, and an inexact id in exponent form."""
    if isinstance(cell, float):
        return f"{cell:.15g}" if cell == cell else ""
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    return as_json(cell) if isinstance(cell, dict | list | None) else str(cell)


def as_json(cell: Any) -> str:
    """The cell as JSON writes it, but a string without its quotes."""
    if isinstance(cell, str):
        # A post that was cut in the middle of an emoji cannot be written as UTF-8.
        return cell if cell.isascii() else _HALF_A_CHARACTER.sub("\ufffd", cell)
    if type(cell) is int:
        return str(cell)
    return "" if cell is None else json.dumps(cell, default=str)
