"""From a file's bytes to its text, in pieces that end with a line."""

import codecs
import io
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, NamedTuple

from affront._base.errors import AffrontError, option
from affront._base.progress import log
from affront.tables.sources import STANDARD_INPUT, opened

MAX_LINE_LENGTH = 10_000_000
# A JSON document is often saved as one line.
MAX_JSON_LINE_LENGTH = 200_000_000
PIECE_BYTES = 2**21
# A file up to this size is seen whole before its encoding and its quoting are settled.
WHOLE_BYTES = 64_000_000
# In order of preference. Nearly any bytes are valid in the last, so it must also read as text.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_MOST_CHAOS = 0.2


class Decoded(NamedTuple):
    """`lines` estimates the number of lines, for a progress bar."""

    pieces: Iterator[str]
    encoding: str
    lines: int | None


def decode(file: IO[bytes], path: Path, encoding: str | None, is_json: bool = False) -> Decoded:
    head = b"" if path is STANDARD_INPUT else file.read(WHOLE_BYTES + 1)
    is_whole = 0 < len(head) <= WHOLE_BYTES
    encoding = text_encoding(encoding or (_encoding_of(head, path) if is_whole else "utf-8"))
    # Judged by its size on disk, a packed file would seem shorter than its head.
    size = len(head) if is_whole else path.stat().st_size if head else 0
    lines = head.count(b"\n") * size // len(head) if size >= len(head) > 0 else None
    blocks = (iter(partial(part.read, PIECE_BYTES), b"") for part in (io.BytesIO(head), file))
    longest = MAX_JSON_LINE_LENGTH if is_json else MAX_LINE_LENGTH
    texts = codecs.iterdecode(chain.from_iterable(blocks), encoding)
    return Decoded(whole_lines(texts, path, encoding, longest), encoding, lines)


def text_encoding(name: str) -> str:
    try:
        # Python also knows codecs that are no text encodings, and this refuses those.
        "a".encode(name)
    except (LookupError, UnicodeError):
        raise AffrontError(f"{option('--encoding', name)} names no encoding of text.") from None
    return codecs.lookup(name).name


def _encoding_of(content: bytes, path: Path) -> str:
    from charset_normalizer import from_bytes

    # With no threshold, odd characters do not rule out valid UTF-8.
    matches = from_bytes(
        content, cp_isolation=_ENCODINGS, threshold=float("inf"), preemptive_behaviour=False
    )
    match = min(matches, key=lambda each: _ENCODINGS.index(each.encoding), default=None)
    if match is None or (match.encoding == "cp1252" and match.chaos >= _MOST_CHAOS):
        raise AffrontError(
            f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Name its encoding with "
            f"{option('--encoding')}. If it should be UTF-8, {option('--encoding', 'utf-8')} shows "
            "the line that is not."
        )
    if match.encoding == "cp1252":
        log.info("%s is not valid UTF-8, and is read as Windows-1252.", path)
    return match.encoding


def whole_lines(
    texts: Iterable[str], path: Path, encoding: str, longest: int = MAX_LINE_LENGTH
) -> Iterator[str]:
    """Cut the text anew, so that each piece ends with a line."""
    rest, end, lines = "", "", 0
    try:
        for text in texts:
            text = rest + text if rest or lines else text.removeprefix("\ufeff")
            # The last characters may be the start of a line end.
            end = end or line_end(text.rstrip("\r"))
            for line, size in enumerate(_sizes(text, end or "\n", longest), lines + 1):
                if size > longest:
                    raise AffrontError(
                        f"{path}, line {line} is longer than {longest:,} characters. "
                        "Give each text a line of its own."
                    )
            if cut := text.rfind(end) + 1 if end else 0:
                yield text[:cut]
                lines += text.count(end)
            rest = text[cut:]
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            lines += error.object[: error.start].count((end or "\n").encode())
        raise AffrontError(
            f"{path}, line {lines + 1} is not in {encoding}. Mend it, or name the right encoding, "
            f"such as {option('--encoding', 'cp1252')}."
        ) from None
    if rest:
        yield rest


def _sizes(text: str, end: str, longest: int) -> Iterable[int]:
    return map(len, text.split(end)) if len(text) > longest else ()


def look_ahead(pieces: Iterator[str], size: int) -> tuple[list[str], Iterator[str]]:
    """The pieces up to more than `size` characters, and then all pieces from the start."""
    first = []
    for piece in pieces:
        first.append(piece)
        if (size := size - len(piece)) < 0:
            break
    return first, chain(iter(first), pieces)


def read_lines(path: Path) -> list[str]:
    """The lines of a text file, without the blank ones at its end."""
    with opened(path) as (file, _):
        return split_lines("".join(decode(file, path, None).pieces).rstrip())


def line_end(text: str) -> str:
    """The character with which this text ends its lines, if it has ended one."""
    return next((end for end in "\n\r" if end in text), "")


def split_lines(text: str) -> list[str]:
    """Lines by the file's own line end. `str.splitlines` would also cut a post at U+2028."""
    lines = text.split(line_end(text) or "\n")
    if not lines[-1]:
        lines.pop()
    return [line.rstrip("\r") for line in lines] if "\r" in text else lines


def numbered_lines(pieces: Iterable[str], first: int = 1) -> Iterator[tuple[range, list[str]]]:
    """Each piece's lines, after their numbers."""
    for lines in map(split_lines, pieces):
        yield range(first, first + len(lines)), lines
        first += len(lines)
