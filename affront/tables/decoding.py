"""From a file's bytes to its text and lines, whole or in pieces."""

import codecs
from collections.abc import Iterator
from pathlib import Path

from affront._base.errors import AffrontError, option
from affront._base.progress import log
from affront.tables.sources import FOLLOWED_INPUT, read_blocks

MAX_LINE_LENGTH = 10_000_000
# A JSON document is often saved as one line.
MAX_JSON_LINE_LENGTH = 200_000_000
PIECE_BYTES = 2**21
# In order of preference. Nearly any bytes are valid in the last.
_ENCODINGS = ("utf_8", "utf_16", "cp1252")
# The encoding is told from the first block, so a file that is read whole gets a large one.
_WHOLE_BYTES = 2**27


def read_text(path: Path, encoding: str | None = None) -> tuple[str, str]:
    """The file's text, and the suffix that tells its format."""
    pieces = list(read_pieces(path, encoding, _WHOLE_BYTES))
    return "".join(text for text, _ in pieces), pieces[0][1] if pieces else ""


def read_pieces(path: Path, encoding: str | None, size: int) -> Iterator[tuple[str, str]]:
    """Read as `read_text` does, in pieces of about `size` bytes that end with a line."""
    rest, end, lines, suffix = "", "", 0, ""
    for text, suffix in _decoded(path, encoding, size):
        text = rest + text if rest or lines else text.removeprefix("\ufeff")
        # The last characters may be the start of a line end.
        end = end or line_end(text.rstrip("\r"))
        limit = MAX_JSON_LINE_LENGTH if suffix == ".json" else MAX_LINE_LENGTH
        _check_line_lengths(text, end or "\n", limit, lines, path)
        cut = text.rfind(end) + 1 if end else 0
        if cut:
            yield text[:cut], suffix
            lines += text.count(end)
        rest = text[cut:]
    if rest:
        yield rest, suffix


def encoding_of(path: Path, named: str | None) -> str | None:
    """The one in which `read_text` reads the file, unless it holds no plain text."""
    block, _ = next(read_blocks(path, _WHOLE_BYTES), (b"", ""))
    if isinstance(block, str):
        return None
    return codecs.lookup(named or _found(block, len(block) < _WHOLE_BYTES, path)).name


def line_end(text: str) -> str:
    """The character with which this text ends its lines, if it has ended one."""
    return next((end for end in "\n\r" if end in text), "")


def split_lines(text: str) -> list[str]:
    """Lines by the file's own line end. `str.splitlines` would also cut a post at U+2028."""
    lines = text.split(line_end(text) or "\n")
    if not lines[-1]:
        lines.pop()
    return [line.rstrip("\r") for line in lines]


def _check_line_lengths(text: str, end: str, limit: int, lines_before: int, path: Path) -> None:
    if len(text) > limit:
        for number, line in enumerate(text.split(end), lines_before + 1):
            if len(line) > limit:
                raise AffrontError(
                    f"{path}, line {number} is longer than {limit:,} characters. "
                    "Give each text a line of its own."
                )


def _decoded(path: Path, encoding: str | None, size: int) -> Iterator[tuple[str, str]]:
    decoder, lines = None, 0
    # A stream cannot be read again in another encoding, so a bad byte must not end it.
    errors = "replace" if path is FOLLOWED_INPUT else "strict"
    try:
        for block, suffix in read_blocks(path, size):
            if isinstance(block, bytes):
                decoder = decoder or codecs.getincrementaldecoder(
                    _named(encoding) if encoding else _found(block, len(block) < size, path)
                )(errors)
                block = decoder.decode(block)
                if errors == "replace" and "\ufffd" in block:
                    line = lines + block.count("\n", 0, block.index("\ufffd")) + 1
                    log.warning("%s, line %d has bytes that are not %s.", path, line, encoding)
                lines += block.count("\n")
            yield block, suffix
        if decoder:
            yield decoder.decode(b"", final=True), suffix
    except (LookupError, UnicodeError) as error:
        place = str(path)
        if isinstance(error, UnicodeDecodeError):
            lines += error.object[: error.start].count(b"\n")
            place += f", line {lines + 1}"
        if encoding:
            raise AffrontError(
                f"Cannot read {place} with {option('--encoding', encoding)}: {error}"
            ) from None
        raise AffrontError(
            f"{place} does not go on in the encoding in which it starts. "
            f"Name its encoding, such as {option('--encoding', 'cp1252')}."
        ) from None


def _named(encoding: str) -> str:
    # Python also knows codecs that are no text encodings, and this refuses those.
    "a".encode(encoding)
    return encoding


def _found(head: bytes, is_whole: bool, path: Path) -> str:
    from charset_normalizer import from_bytes

    if not is_whole:
        # Cut before two ASCII bytes at an even offset, which splits no character in any encoding.
        evens = range(len(head) // 2 * 2 - 2, 0, -2)
        # Lines of Chinese in UTF-8 may have no such pair.
        last_line = head.rfind(b"\n") + 1 or None
        head = head[: next((at for at in evens if head[at : at + 2].isascii()), last_line)]
    for encoding in _ENCODINGS:
        match = from_bytes(head, cp_isolation=[encoding]).best()
        if match is not None and not (encoding == "cp1252" and _is_garbled(str(match))):
            return encoding
    raise AffrontError(
        f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Name its encoding with "
        f"{option('--encoding')}. If it should be UTF-8, {option('--encoding', 'utf-8')} shows "
        "the line that is not."
    )


def _is_garbled(text: str) -> bool:
    """UTF-8 with one stray byte passes for Windows-1252, and its other letters show it."""
    from ftfy.badness import is_bad

    return is_bad(text)
