"""Files that hold one text on each line, perhaps with fastText's labels."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from affront._base.errors import AffrontError, option
from affront._base.progress import log
from affront.tables.decoding import numbered_lines
from affront.tables.delimited import head_lines
from affront.tables.table import Table

LINES = "a text on each line"
_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)\s*")
# A word at either end of a line, with a separator and no space between it and the rest.
_END_CELLS = (re.compile(r'^"?([\w-]+)"?[,;|]\S'), re.compile(r'[,;|]"?([\w-]+)"?$'))


def line_tables(pieces: Iterable[str], path: Path) -> Iterator[Table]:
    for numbers, lines in numbered_lines(pieces):
        yield Table(path, ["text"], [lines], numbers, LINES)


def check_plain_lines(head: str, path: Path) -> None:
    """Refuse, or warn of, lines that seem to hold a label or an id beside their text."""
    lines = [line.strip() for line in head_lines(head) if line.strip()]
    ask = (
        f"Name its columns, such as {option('--columns', 'text,label')}. For whole lines, use "
        f"{option('--columns', 'text')}."
    )
    if 2 * sum("\t" in line for line in lines) > len(lines):
        raise AffrontError(f"{path} has tabs, and no header that affront knows.\n{ask}")
    if len(lines) > 1 and any(all(map(pattern.search, lines)) for pattern in _END_CELLS):
        log.warning("%s looks like a table, and each line was read as a text. %s", path, ask)


def is_fasttext(head: str) -> bool:
    marked = [bool(_FASTTEXT_LABEL.search(line)) for line in head_lines(head) if line.strip()]
    # A first line without a label is the header of a table whose labels are spelled so.
    return 2 * sum(marked) > len(marked) and marked[0]


def fasttext_tables(pieces: Iterable[str], path: Path) -> Iterator[Table]:
    """The labels and the texts of lines such as `__label__OFF you clown`."""
    for numbers, lines in numbered_lines(pieces):
        labels = [" ".join(sorted(_FASTTEXT_LABEL.findall(line))) for line in lines]
        texts = [_FASTTEXT_LABEL.sub("", line).strip() for line in lines]
        yield Table(path, ["label", "text"], [labels, texts], numbers, "fastText's lines")
