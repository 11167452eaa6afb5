"""Files without a header: the user names their columns, or they hold one text on each line."""

import re
from collections.abc import Sequence
from pathlib import Path

from affront._base.errors import AffrontError, option
from affront._base.progress import log
from affront.tables.delimited import Shape, head_lines, separator_for

_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)\s*")
# A word at either end of a line, with a separator and no space between it and the rest.
_END_CELLS = (re.compile(r'^"?([\w-]+)"?[,;|]\S'), re.compile(r'[,;|]"?([\w-]+)"?$'))


def shape_and_names(
    head: str, path: Path, names: Sequence[str], blind: Sequence[str] = ()
) -> tuple[Shape, list[str]]:
    """`blind` are the columns that the file has if it lacks the labels."""
    if len(names) == 1:
        return Shape(None, 1, 0), list(names)
    for own in (names, blind):
        if len(own) > 1 and (separator := separator_for(head, len(own))):
            return Shape(separator, 1, 0), list(own)
    if len(blind) == 1:
        check_plain_lines(head, path)
        return Shape(None, 1, 0), list(blind)
    raise AffrontError(
        f"{option('--columns')} names {len(names)} columns, and the rows of {path} do not have "
        "that many. Name each column once, in order."
    )


def check_plain_lines(head: str, path: Path) -> None:
    """Refuse, or warn of, lines that seem to hold a label or an id beside their text."""
    lines = [line.strip() for line in head_lines(head) if line.strip()]
    if 2 * sum("\t" in line for line in lines) > len(lines):
        raise AffrontError(f"{path} has tabs, and no header that affront knows.\n{_ask()}")
    for pattern in _END_CELLS if len(lines) > 1 else ():
        if all(map(pattern.search, lines)):
            log.warning("%s looks like a table, and each line was read as a text. %s", path, _ask())
            return


def is_fasttext(head: str) -> bool:
    marked = [bool(_FASTTEXT_LABEL.search(line)) for line in head_lines(head) if line.strip()]
    # A first line without a label is the header of a table whose labels are spelled so.
    return 2 * sum(marked) > len(marked) and marked[0]


def fasttext_row(line: str) -> list[str]:
    """The labels and the text of a line such as `__label__OFF you clown`."""
    return [" ".join(sorted(_FASTTEXT_LABEL.findall(line))), _FASTTEXT_LABEL.sub("", line).strip()]


def _ask() -> str:
    return (
        f"Name its columns, such as {option('--columns', 'text,label')}. "
        f"For whole lines, use {option('--columns', 'text')}."
    )
