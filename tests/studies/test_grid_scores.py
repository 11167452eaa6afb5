"""Studies that end in a paper's table: tests, settings and corpora."""

import numpy as np
import pytest

import affront as api
from affront import AffrontError
from tests import shapes, toy


def test_tests_are_reported_over_seeds_and_choose_nothing(spec, tmp_path):
    file = spec('tasks = ["a"]\nmembers = ["SVM", "word2-L2"]\nseeds = [0, 1]\noffsets = true')
    test = toy.write_table(tmp_path / "held.csv", toy.hierarchy(60, seed=1, noise=0.3))
    assert "tests" not in api.study(file, workers=1)
    tables = api.study(file, test=test, workers=1)
    runs = [
        api.run("SVM", tmp_path / "toy.csv", test, tasks="a", folds=3, seed=n, workers=1)
        for n in (0, 1)
    ]
    by_seed, row = [run.scores[-1]["macro_f1"] for run in runs], tables["tests"][0]
    assert row["macro_f1"] == pytest.approx(np.mean(by_seed))
    assert row["seed_sd"] == pytest.approx(np.std(by_seed, ddof=1))
    best = max(tables["summary"], key=lambda row: row["macro_f1"])
    assert [row["member"] for row in tables["tests"] if row["chosen"]] == [best["member"]]


def test_a_declared_blind_test_stops_only_a_study_that_asks_for_tests(spec, tmp_path, caplog):
    (tmp_path / "blind.csv").write_text("id,text\n1,what a clown\n")
    keys = 'tasks = ["a"]\nmembers = ["SVM"]\n'
    without = api.study(spec(keys), workers=1)
    tables = api.study(spec(keys + '[data]\ntest = "blind.csv"'), workers=1)
    assert tables.keys() == without.keys()
    assert tables["summary"][0]["macro_f1"] == without["summary"][0]["macro_f1"]
    assert "only held-out scores" in caplog.text
    with pytest.raises(AffrontError, match="no test set with labels"):
        api.study(spec(keys + 'tests = true\n[data]\ntest = "blind.csv"'), workers=1)


def test_a_spec_declares_its_data_and_holds_out_dev(affront, tmp_path):
    shapes.write(tmp_path / "posts.csv", shapes.levels(120))
    (tmp_path / "mine.toml").write_text(
        'members = ["SVM"]\nhold_out = "dev"\ntests = true\nsettings = { SVM.C = [0.01, 1] }\n'
        '[data]\ntrain = "posts.csv"\nsplit = "part"\n[task.rude]\ncolumn = "label_rude"'
    )
    assert affront("study", "mine.toml", "--out", "out", "--workers", 1).status == 0
    table = (tmp_path / "out/paper.tex").read_text()
    assert all(words in table for words in ("held out (chooses)", "test (reports)", "SVM.C=0.01"))
    assert "cross-fitted" in (tmp_path / "out/best_settings.md").read_text()


def test_the_best_setting_earns_nothing_among_noise():
    rows = toy.no_signal(120, 0.5)
    spec = {
        "members": ["char2-L2"],
        "folds": 2,
        "seeds": [0, 1, 2],
        "settings": {"C": np.logspace(-2, 1, 3), "min_texts": [1, 6, 12]},
    }
    tables = api.study(spec, train={"text": rows.texts, "label": rows.labels["label"]}, workers=1)
    (best,), listed = (
        tables["best_settings"],
        max(tables["summary"], key=lambda row: row["macro_f1"]),
    )
    assert (best["tried"], best["settings"]) == (9, listed["settings"])
    assert best["when_chosen"] == pytest.approx(listed["macro_f1"])
    assert best["low"] < 0.5 < best["high"]
    assert best["macro_f1"] != best["when_chosen"]


def test_a_setting_varies_only_the_members_that_have_it(spec):
    file = spec('tasks = ["c"]\nmembers = ["SVM", "word1-L2"]\nsettings = { word_ngrams = [1, 2] }')
    cells = api.study(file, workers=1)["cells"]
    assert [row["settings"] for row in cells] == ["word_ngrams=1", "word_ngrams=2", "default"]
    with pytest.raises(AffrontError, match="has the setting 'trees'"):
        api.study(spec('members = ["SVM"]\nsettings = { trees = [1, 2] }'))


def test_across_corpora(affront, tmp_path):
    def corpus(word, names, seed, rows):
        fillers = toy.no_signal(rows, 0.5, seed).texts
        return [[f"{text} {word * (n % 2)}", names[n % 2]] for n, text in enumerate(fillers)]

    two_test = corpus("fool", "01", 3, 40)
    # If these trained, `one` would learn the other corpus's word.
    leaked = [[text.upper(), ["calm", "angry"][int(label)]] for text, label in two_test]
    for name, header, rows in [
        ("one", ["text", "mood"], corpus("clown", ["calm", "angry"], 0, 80) + leaked),
        ("one_test", ["text", "mood"], corpus("clown", ["calm", "angry"], 1, 40)),
        ("two", ["tweet", "hd"], corpus("fool", "01", 2, 80)),
        ("two_test", ["tweet", "hd"], two_test),
    ]:
        toy.write_rows(tmp_path / f"{name}.csv", [header, *rows])
    spec = """
        members = ["word1-L2"]
        folds = 2
        across = true
        data.max_rows = 60
        corpus.two = { train = "two.csv", test = "two_test.csv", task.rude = { column = "hd" } }
        [corpus.one]
        train = "one.csv"
        test = "one_test.csv"
        task.rude = { column = "mood", MAP }
    """
    (tmp_path / "across.toml").write_text(spec.replace("MAP", "map = { calm = 0, angry = 1 }"))
    tables = api.study(tmp_path / "across.toml", workers=1)
    assert [row["rows"] for row in tables["cells"]] == [60, 60]
    matrix = {(row["data"], row["test"]): row["macro_f1"] for row in tables["tests"]}
    assert matrix["one", "one"] == matrix["two", "two"] == 1
    assert max(matrix["one", "two"], matrix["two", "one"]) < 0.5
    assert "trained on" in affront("study", "across.toml", "--out", "out", "--workers", 1).out
    assert {"matrix.tex", "matrix.pdf"} <= {file.name for file in (tmp_path / "out").iterdir()}

    (tmp_path / "across.toml").write_text(spec.replace(", MAP", ""))
    with pytest.raises(AffrontError, match="map their classes to the same names"):
        api.study(tmp_path / "across.toml")
