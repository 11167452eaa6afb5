"""What `affront audit` shows."""

from affront._base.errors import option
from affront.reports.pages import Page
from affront.reports.plots import Plot, height_for, intervals, panels_by
from affront.reports.report_tables import ReportTable
from affront.studies.tables import Records

_TWO_MEANINGS = (
    'HateCheck\'s "non-hateful" cases are of three kinds. Harmless ones should pass any model. '
    "Rude ones swear, or insult no protected group: they are offensive under OLID's rules, and "
    "not hate. Counter speech quotes or names hate in order to reject it."
)
_TABLES = {
    "disguises": (
        "Insults under disguises",
        "The cost is the recall lost, with its paired interval.",
    ),
    "dialects": (
        "The same texts in two dialects",
        "The gap is the share flagged less that of the other dialect, with its paired interval.",
    ),
    "functions": ("HateCheck by function", _TWO_MEANINGS),
    "groups": ("HateCheck by target group", "Its hateful and its harmless cases."),
    "identities": (
        "False alarms by identity",
        "Harmless sentences that differ in this word alone.",
    ),
}


def audit_page(model: str, tables: dict[str, Records]) -> Page:
    rows = [{k: v for k, v in row.items() if k != "class"} for row in tables["summary"]]
    title = f"The share flagged as {tables['summary'][0]['class']}"
    note = (
        "With 95% Wilson intervals. The sentences come from templates, so the intervals say "
        "nothing about other kinds of text."
    )
    summary = ReportTable("summary", title, rows, note)
    left_out = [] if tables["functions"] else ["HateCheck was left out."]
    if not tables["dialects"]:
        left_out.append(
            f"Dialect was not measured. Name two line-aligned files with {option('--dialects')}."
        )
    parts: list[str | ReportTable | Plot] = [summary, *left_out]
    for name, (heading, how) in _TABLES.items():
        parts.append(ReportTable(name, heading, tables[name], how))
        if name == "groups":
            panels, draw = panels_by(tables[name], "kind"), intervals("group", "flagged", "flagged")
            caption = "The share flagged, by the group that a case names."
            parts.append(Plot(name, caption, draw, panels, height_for(panels)))
    printed = [
        ReportTable(name, _TABLES[name][0], tables[name])
        for name in ("disguises", "dialects")
        if tables[name]
    ]
    return Page(f"Audit of {model}", parts, [summary, *printed, *left_out])
