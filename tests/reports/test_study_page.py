from affront.reports.report_tables import as_latex
from affront.reports.study_page import study_page


def test_says_where_one_member_overtakes_another():
    same = {"data": "d", "task": "a", "regime": "unb", "extra": "none", "normaliser": "default"}
    same |= {"seed": 0, "error": None, "low": 0.4, "high": 0.9, "sd": 0.01}
    same |= {"rule": "offsets", "seeds": 1, "folds": 5, "settings": "default"}
    rows = [
        same | {"member": member, "size": size, "training_rows": size, "macro_f1": score}
        for member, scores in {"RF": (0.6, 0.65, 0.7), "GPT": (0.5, 0.6, 0.8)}.items()
        for size, score in zip((100, 1000, 5000), scores, strict=True)
    ]
    table, sentence, _ = study_page("", {"cells": rows, "summary": rows, "contrasts": []}).printed
    assert sentence.endswith("GPT overtakes RF between 1,000 and 5,000 rows (-0.050, then +0.100).")
    cells = {"unb": "0.600 ± 0.010", "spread": "± SD over 5 folds"}
    assert table.rows[0] == {"task": "a", "member": "RF", "size": 100, **cells}
    typeset = [line for line in as_latex(table).splitlines() if not line.startswith("%")]
    assert r"$\pm$ the standard deviation of single folds' scores" in "".join(typeset)
