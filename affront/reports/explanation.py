"""What `affront explain` shows, in the terminal or as a page."""

from typing import NamedTuple

from rich.console import Console
from rich.text import Text

from affront.reports.escaping import one_line
from affront.reports.html import render
from affront.reports.report_tables import ReportTable
from affront.reports.terminal import print_parts
from affront.studies.tables import Records

_LISTED = 10
# In log-odds: a lesser shift is noise, and a greater one gets the full colour.
_FAINTEST, _STRONGEST = 0.1, 2.0


class Stretch(NamedTuple):
    """`strength` runs from -1, against the class, to 1."""

    text: str
    strength: float = 0


def print_explanation(text: str, tables: dict[str, Records]) -> None:
    line = Text()
    for stretch, strength in _stretches(text, tables):
        colour, other = ("red", "underline") if strength > 0 else ("blue", "italic")
        style = f"{colour} {other}{' bold reverse' if abs(strength) > 0.5 else ''}"
        line.append(one_line(stretch), style if strength else None)
    Console().print(line, end="\n\n", soft_wrap=True)
    print_parts(_parts(tables))


def explanation_page(text: str, tables: dict[str, Records]) -> str:
    stretches, parts = _stretches(text, tables), _parts(tables)
    return render("explanation.html", stretches=stretches, name=_class_name(tables), parts=parts)


def _parts(tables: dict[str, Records]) -> list[str | ReportTable]:
    words = [
        {"text": word["text"][:80], "shift": word["shift"]}
        for word in tables["words"][:_LISTED]
        if abs(word["shift"]) >= _FAINTEST
    ]
    title = f"Words that moved the log-odds of {_class_name(tables)}"
    note = "The log-odds of the text, less those of the text without the word."
    return [
        ReportTable(
            "votes", "Answers", tables["answers"], "A member's are raw: no calibration or offsets."
        ),
        ReportTable("words", title, words, note) if words else "No word moved the score much.",
        ReportTable("hits", "Blacklist", tables["hits"][:500])
        if tables["hits"]
        else "No blacklist hit.",
    ]


def _class_name(tables: dict[str, Records]) -> str:
    return next((word["class"] for word in tables["words"]), "the class")


def _stretches(text: str, tables: dict[str, Records]) -> list[Stretch]:
    marked = sorted(
        (span, max(-1, min(1, word["shift"] / _STRONGEST)))
        for word in tables["words"]
        if abs(word["shift"]) >= _FAINTEST
        for span in word["spans"]
    )
    stretches, done = [], 0
    for (start, end), strength in marked:
        stretches += [Stretch(text[done:start]), Stretch(text[start:end], strength)]
        done = end
    return [*stretches, Stretch(text[done:])]
