import csv
import io

from affront.reports.pages import Page, write_page
from affront.reports.plots import Plot, intervals
from affront.reports.report_tables import ReportTable, as_csv, as_latex, as_markdown

TEXTS = ["=1+1", " @USER hi", "-2+3", r"[a] \input{x} 5% $&_", "a|b\n<script>\x1b[2J", r"$\frac$"]
SHEET = ReportTable(
    "odd", "Odd", [{"text": text, "score": -0.12345, "none": None} for text in TEXTS]
)


def test_a_spreadsheet_gets_no_formula_and_every_digit():
    _, *rows = csv.reader(io.StringIO(as_csv(SHEET).decode("utf-8-sig"), newline=""))
    assert [row[0] for row in rows] == [*(f"'{text}" for text in TEXTS[:3]), *TEXTS[3:]]
    assert rows[0][1:] == ["-0.12345", ""]


def test_a_text_that_is_a_plain_number_stays_one():
    sheet = ReportTable("likes", "Likes", [{"text": "-2"}])
    assert as_csv(sheet).decode("utf-8-sig").split() == ["text", "-2"]


def test_latex_and_markdown_get_no_commands():
    assert r"{[}a] \textbackslash{}input\{x\} 5\% \$\&\_ & -0.123 &  \\" in as_latex(SHEET)
    assert r"| a\|b \<script\> \[2J | -0.123 |  |" in as_markdown(SHEET)


def test_findings_come_in_every_format_and_the_page_escapes(tmp_path):
    rows = [row | {"low": -1, "high": 0} for row in SHEET.rows[:4] + SHEET.rows[5:]]
    plot = Plot("dots", "Dots", intervals("text", "score", "score"), {"one": rows})
    empty = [ReportTable("empty", "Empty", []), Plot("blank", "Blank", plot.draw, {})]
    write_page(Page("<i>", ["<b>", SHEET, plot, *empty]), tmp_path / "out", "study")
    written = {file.name for file in (tmp_path / "out").iterdir()} - {"affront.json"}
    assert written == {"odd.csv", "odd.md", "odd.tex", "dots.svg", "dots.pdf", "report.html"}
    page = (tmp_path / "out/report.html").read_text()
    assert not any(markup in page for markup in ("<i>", "<b>", "<script", "Empty"))
