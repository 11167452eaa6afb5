import pytest

import affront as api
from affront.reports.report_tables import ReportTable, as_latex
from affront.reports.study_page import study_page


@pytest.mark.parametrize(("offsets", "rule"), [("true", "offsets"), ("false", "likeliest class")])
def test_every_table_says_how_its_systems_were_decided(spec, offsets, rule):
    keys = 'tasks = ["a"]\nmembers = ["SVM"]\nseeds = [0, 1]\nsettings = { C = [0.1, 1] }\n'
    keys += f'offsets = {offsets}\ncontrasts = [{{ axis = "settings" }}]'
    test = {"text": ["stupid idiot", "nice good"], "subtask_a": ["OFF", "NOT"]}
    page = study_page("", api.study(spec(keys), test=test, workers=1))
    tables = [part for part in page.parts if isinstance(part, ReportTable) and part.rows]
    assert len(tables) == 7
    assert {row["rule"] for table in tables for row in table.rows} == {rule}
    assert ("raw" in tables[0].rows[0]["balanced"]) == (rule == "offsets")
    typeset = [line for line in as_latex(tables[0]).splitlines() if not line.startswith("%")]
    assert r"$\pm$ the standard deviation of single folds' scores" in "".join(typeset)
