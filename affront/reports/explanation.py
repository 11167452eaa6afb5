"""What `affront explain` shows, in the terminal or as a page."""

from typing import NamedTuple

from rich.console import Console
from rich.text import Text

from affront.reports.escaping import one_line
from affront.reports.html import render
from affront.reports.report_tables import ReportTable
from affront.reports.terminal import print_parts
from affront.studies.explanation import Explanation

_LISTED = 10
# In log-odds: a lesser shift is noise, and a greater one gets the full colour.
_FAINTEST, _STRONGEST = 0.1, 2.0


class Stretch(NamedTuple):
    """`strength` runs from -1, against the class, to 1."""

    text: str
    strength: float = 0


def print_explanation(explanation: Explanation) -> None:
    line = Text()
    for text, strength in _stretches(explanation):
        colour, other = ("red", "underline") if strength > 0 else ("blue", "italic")
        style = f"{colour} {other}{' bold reverse' if abs(strength) > 0.5 else ''}"
        line.append(one_line(text), style if strength else None)
    Console().print(line, end="\n\n", soft_wrap=True)
    print_parts(_parts(explanation))


def explanation_page(explanation: Explanation) -> str:
    stretches, parts = _stretches(explanation), _parts(explanation)
    return render("explanation.html", stretches=stretches, name=explanation.flag.name, parts=parts)


def _parts(explanation: Explanation) -> list[str | ReportTable]:
    words = [
        {"text": explanation.text[slice(*spans[0])][:80], "shift": shift}
        for spans, shift in explanation.influences[:_LISTED]
        if abs(shift) >= _FAINTEST
    ]
    title = f"Words that moved the log-odds of {explanation.flag.name}"
    note = "The log-odds of the text, less those of the text without the word."
    return [
        ReportTable(
            "votes", "Answers", explanation.votes, "A member's are raw: no calibration or offsets."
        ),
        ReportTable("words", title, words, note) if words else "No word moved the score much.",
        ReportTable("hits", "Blacklist", explanation.hits[:500])
        if explanation.hits
        else "No blacklist hit.",
    ]


def _stretches(explanation: Explanation) -> list[Stretch]:
    marked = sorted(
        (span, max(-1, min(1, shift / _STRONGEST)))
        for spans, shift in explanation.influences
        if abs(shift) >= _FAINTEST
        for span in spans
    )
    stretches, done = [], 0
    for (start, end), strength in marked:
        stretches += [
            Stretch(explanation.text[done:start]),
            Stretch(explanation.text[start:end], strength),
        ]
        done = end
    return [*stretches, Stretch(explanation.text[done:])]
