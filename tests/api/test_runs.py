import json
import shutil
import tomllib
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

import affront as api
from affront import AffrontError
from tests import toy

ROWS, HELD = toy.hierarchy(90, noise=0.3), toy.hierarchy(30, seed=1, noise=0.3)
RECIPE = {"members": ["SVM", "word1-L2"], "folds": 3}
COLUMNS = {"text": "said", "labels": ["toxic"], "workers": 1}


def columns(rows):
    ids = [int(id_) for id_ in rows.ids]
    return {"id": ids, "said": rows.texts, "toxic": rows.labels["a"].tolist()}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    train, test = pd.DataFrame(columns(ROWS)), pd.DataFrame(columns(HELD))
    return api.run(RECIPE, train, test, store=tmp_path_factory.mktemp("store"), **COLUMNS)


@pytest.mark.parametrize(
    "table",
    [
        dict,
        pl.DataFrame,
        lambda own: pd.DataFrame(own).to_dict("records"),
        lambda own: pd.DataFrame(own).set_index("id"),
        lambda own: pd.DataFrame(own, index=own["id"][::-1]).astype({"id": float, "toxic": "Int8"}),
        lambda own: pd.DataFrame(own).astype({"toxic": "category", "said": "string"}),
    ],
)
def test_every_kind_of_table_gives_the_same_run(run, table):
    other = api.run(RECIPE, table(columns(ROWS)), table(columns(HELD)), **COLUMNS)
    assert (other.scores, other.folds) == (run.scores, run.folds)


def test_the_command_writes_the_same_folder(run, affront):
    for name, rows in [("train", ROWS), ("test", HELD)]:
        pd.DataFrame(columns(rows)).to_csv(f"{name}.csv", index=False)
    options = ["--member", "SVM", "--member", "word1-L2", "--combiner", "vote", "--folds", "3"]
    options += ["--text-column", "said", "--label-column", "toxic", "--workers", "1"]
    affront("run", "--train", "train.csv", "--test", "test.csv", "--out", "theirs", *options)
    run.save("ours")
    for name in ["scores.json", "folds.csv", "errors.csv"]:
        assert Path("ours", name).read_bytes() == Path("theirs", name).read_bytes()
    # Each recipe names its own data, and the tables from memory lie beside theirs.
    ours, theirs = (tomllib.loads(Path(f, "recipe.toml").read_text()) for f in ("ours", "theirs"))
    assert ours | {"data": None} == theirs | {"data": None}
    ours, theirs = (json.loads(Path(f, "affront.json").read_text()) for f in ("ours", "theirs"))
    assert [name for name in ours["files"] if not name.startswith("tables/")] == theirs["files"]
    assert api.run("ours/recipe.toml", workers=1).scores == run.scores
    assert json.loads(Path("ours/scores.json").read_text()) == run.scores
    assert pd.read_csv("ours/folds.csv", dtype={"id": str}).to_dict("records") == run.folds


def test_a_loaded_run_and_its_copy_are_as_good_as_the_original(run, tmp_path):
    loaded = api.load(api.load(run.save(tmp_path / "first")).save(tmp_path / "second"))
    shutil.rmtree(tmp_path / "first")
    assert (loaded.scores, loaded.folds) == (run.scores, run.folds)
    assert loaded.predict(HELD.texts) == run.predict(HELD.texts) == api.predict(HELD.texts, run)
    assert api.ablate(loaded) == api.ablate(run)
    assert api.explain("stupid day", loaded) == api.explain("stupid day", run)
    bare = api.load(tmp_path / "second/model")
    assert not isinstance(bare, api.Run)
    assert bare.predict("stupid") == run.predict("stupid")


@pytest.mark.parametrize("change", [{"seed": 1}, {"combiner": "greedy"}])
def test_a_run_whose_folder_was_replaced_does_not_answer_for_the_other(run, tmp_path, change):
    loaded, in_use = api.load(run.save(tmp_path / "run")), api.load(tmp_path / "run")
    run.save(tmp_path / "run")
    assert in_use.predict("stupid") == run.predict("stupid")
    api.run(RECIPE, columns(ROWS), out=tmp_path / "run", **COLUMNS, **change)
    assert in_use.predict("stupid") == run.predict("stupid")
    for call in (lambda: loaded.predict("stupid"), lambda: api.ablate(in_use)):
        with pytest.raises(AffrontError, match="replaced or deleted"):
            call()


def test_saving_loses_no_file_of_the_users(run, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(AffrontError, match=r"notes\.txt.*another folder"):
        run.save(tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["notes.txt"]


def test_predictions_and_submissions_score_as_the_run_did(run, tmp_path):
    test = pl.DataFrame(columns(HELD))
    (expected,) = (s for s in run.scores if (s["system"], s["split"]) == ("ensemble", "test"))
    predicted = run.predict(test.reverse(), text="said")
    submitted = run.submit(test, tmp_path / "answers.zip", text="said")
    labels = [row["toxic"] for row in run.predict(HELD.texts)]
    by_id = pd.Series(labels, pd.Index(HELD.ids, name="id"))[::-1]
    for answers in (predicted, submitted, labels, by_id):
        (found,) = api.score(test, answers, labels="toxic")
        assert found["confusion"] == expected["confusion"]
    (row,) = api.compare(run, predicted, gold=test, labels="toxic")
    assert (row["rows"], row["difference"]) == (30, 0)


def test_two_unsaved_runs_are_told_apart(run):
    other = api.run("word2-L2", columns(ROWS), **COLUMNS | {"members": ["word2-L2"]})
    rows = api.compare(run, other, (run, "SVM"))
    assert [(row["first"], row["second"]) for row in rows[:2]] == [
        ("members-train (1)", "members-train (2)"),
        ("members-train (1)", "members-train (1):SVM"),
    ]


def test_a_notebook_shows_the_scores_and_names_stay_text():
    run = api.run([{"notation": "word1-L2", "name": "<b>"}], columns(ROWS), **COLUMNS)
    shown = run._repr_html_()
    assert f"{run.scores[-1]['macro_f1']:.3f}" in shown
    assert "&lt;b&gt;" in shown
    assert "<b>" not in shown


def test_a_recipe_that_holds_tables_repeats_from_its_folder(tmp_path):
    extra = pd.DataFrame({"text": [f"zebra {n}" for n in range(30)], "toxic": 1})
    run = api.run("SVM", columns(ROWS), extra=extra, out=tmp_path / "run", **COLUMNS)
    assert run.predict("zebra")["toxic"] == "1"
    assert api.run(tmp_path / "run/recipe.toml", columns(ROWS), **COLUMNS).scores == run.scores


def test_a_study_takes_a_dict_with_tables_in_it(tmp_path):
    def scores(train, extra):
        spec = RECIPE | {"train": train, "extras": [[], [extra]]}
        return [
            (row["training_rows"], row["macro_f1"]) for row in api.study(spec, **COLUMNS)["cells"]
        ]

    train, extra = pd.DataFrame(columns(ROWS)), pd.DataFrame(columns(HELD))
    extra = extra.rename(columns={"said": "text"})
    train.to_csv(tmp_path / "train.csv", index=False)
    extra.to_csv(tmp_path / "extra.csv", index=False)
    assert scores(train, extra) == scores(tmp_path / "train.csv", tmp_path / "extra.csv")
    assert [rows for rows, _ in scores(train, extra)] == [60, 60, 89, 89]  # One is a duplicate.


def test_a_student_is_the_same_from_a_run_and_from_its_folder(run, tmp_path):
    texts = ["they are so stupid", "what a good day"]
    student = api.distill(run, texts)
    assert api.distill(run.save(tmp_path / "run"), pd.Series(texts)).scores == student.scores
    assert student.predict("you stupid idiot")["toxic"] == "1"


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pd.DataFrame({"said": [], "toxic": []}), "train has no rows"),
        (pd.DataFrame({"words": ["a"], "toxic": [1]}), r"train has no column 'said' \(`text`\)"),
        (pd.DataFrame([["a", 1, 0]], columns=["said", "toxic", "toxic"]), "Cannot read train"),
        (pl.LazyFrame({"said": ["a"], "toxic": [1]}), "Cannot read train"),
        ({"said": ["a", "b"], "toxic": [1]}, "differ in length"),
        ({"said": ["a", "b" * 1_000_001], "toxic": [1, 0]}, "train, row 2: the text has"),
        (7, "must be a path, a DataFrame"),
    ],
)
def test_a_bad_table_is_named(table, message):
    with pytest.raises(AffrontError, match=message):
        api.run("SVM", table, **COLUMNS)


@pytest.mark.parametrize("gap", [None, float("nan"), pd.NA])
def test_a_gap_in_a_table_is_no_class_and_no_text(gap):
    table = {"text": ["hello", gap, "you fool"], "label": [0, 1, gap]}
    for own in (table, pd.DataFrame(table)):
        found = api.check(own)
        assert [row["class"] for row in found["classes"]] == ["0", "1"]
        assert [(row["line"], row["flaw"]) for row in found["flaws"]] == [
            (2, "empty text"),
            (3, "no label for label"),
        ]


def test_an_unknown_format_is_an_error(run, tmp_path):
    with pytest.raises(AffrontError, match="Unknown format 'kagle'"):
        run.submit({"text": ["hello"]}, tmp_path / "out.csv", format="kagle")


def test_the_version_is_the_packages(affront):
    assert affront("--version").out == f"affront {api.__version__}\n"
    assert f"version = {api.__version__}\n" in (Path(__file__).parents[2] / "setup.cfg").read_text()
