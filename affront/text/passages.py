"""Cutting a long text into passages of about a post's length."""

import re

from affront.text.rewritten import Span

# From the best place for a cut to the worst. Each finds the last one.
_CUTS = [re.compile(rf".*{cut}", re.DOTALL) for cut in (r"(?:[.!?][\"”’)]?\s|\n)", r"\s", r"\W")]


def passages(text: str, most: int) -> list[Span]:
    """They cover the text, and have at most `most` characters each. There is at least one."""
    found, start = [], 0
    while (left := len(text) - start) > most:
        # The last two share what is left, so that no scrap is judged out of its context.
        shortest, longest = (most // 2, most) if left > most * 1.5 else (left // 3, left * 2 // 3)
        cuts = (cut.match(text, start + shortest, start + longest) for cut in _CUTS)
        end = next((cut.end() for cut in cuts if cut), start + longest)
        found.append((start, end))
        start = end
    return [*found, (start, len(text))]
