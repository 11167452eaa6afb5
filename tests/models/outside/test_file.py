import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import affront as api
from affront import AffrontError
from tests import toy

TRAIN = toy.no_signal(120, 0.5)
# With the same ids as the first training rows.
TEST = replace(toy.no_signal(40, 0.5, seed=1), name="test")
OPTIONS = {"members": ["word1-L2", "File"], "combiner": "greedy", "folds": 2, "workers": 1}


def guesses(rows):
    """Right but for every tenth row, and in another order."""
    labels = rows.labels["label"] ^ (np.arange(len(rows)) % 10 == 0)
    return pd.DataFrame({"id": rows.ids, "yes": 0.2 + 0.6 * labels})[::-1]


def right_answers(scores, split):
    (row,) = (row for row in scores if (row["system"], row["split"]) == ("File", split))
    return np.trace(row["confusion"]) / row["rows"]


@pytest.fixture
def files(affront):
    for name, rows in [("train", TRAIN), ("test", TEST)]:
        toy.write_table(Path(f"{name}.csv"), rows)
        guesses(rows).to_csv(f"llm-{name}.csv", index=False)


def test_each_file_is_joined_within_its_own_rows_and_new_texts_need_one(affront, files, recwarn):
    run = ["run", "--member", "File", "--member", "word1-L2", "--workers", "1", "--out", "run"]
    run += ["--train", "train.csv", "--test", "test.csv", "--set", "predictions=llm-train.csv"]
    assert "for each test set, test too" in affront(*run).err
    assert "use the same ids" in affront(*run, "--set", "test_predictions=llm-train.csv").err
    assert affront(*run, "--set", 'test_predictions={test = "llm-test.csv"}').status == 0
    scores = api.load("run").scores
    assert (right_answers(scores, "oof"), right_answers(scores, "test")) == (0.9, 0.9)

    assert (affront("ablate", "run").status, recwarn.list) == (0, [])

    submit = ["submit", "test.csv", "--task", "label", "--format", "offenseval", "--out", "a.csv"]
    for command in (["predict", "test.csv"], submit, ["explain", "hello"]):
        done = affront(*command, "--model", "run")
        assert (done.status, done.out) == (2, "")
        assert "cannot score new texts without a file" in done.err
    assert "Name another member" in affront("distill", "run").err
    affront(*submit, "--model", "run", "--predictions", "File=llm-test.csv")
    affront(
        "predict", "test.csv", "--model", "run", "--predictions", "llm-test.csv", "--out", "b.csv"
    )
    for file in ("a.csv", "b.csv"):
        assert api.score("test.csv", file)[0]["confusion"] == scores[-1]["confusion"]


def test_tables_in_memory_are_saved_beside_the_recipe(files):
    settings = {"predictions": guesses(TRAIN), "test_predictions": guesses(TEST).to_dict("list")}
    run = api.run("quick", "train.csv", "test.csv", settings=settings, out="run", **OPTIONS)
    (without,) = (r for r in api.ablate(run)["leave_one_out"] if r["first"] == "without File")
    assert without["ahead"] == "ensemble"
    assert api.run("run/recipe.toml", "train.csv", "test.csv", workers=1).scores == run.scores
    predicted = api.load("run").predict(Path("test.csv"), predictions=guesses(TEST))
    assert api.score("test.csv", predicted)[0]["confusion"] == run.scores[-1]["confusion"]


def test_a_missing_id_stops_the_run_before_any_training(files, tmp_path):
    settings = {"predictions": guesses(TRAIN).query("id != '17'")}
    with pytest.raises(AffrontError, match="lacks 1 of the 120 ids in train, such as '17'"):
        api.run("quick", "train.csv", settings=settings, store=tmp_path / "store", **OPTIONS)
    assert not (tmp_path / "store").exists()


def test_a_corpuss_own_test_is_left_out_with_a_warning(files, caplog):
    Path("corpus").mkdir()
    for name in ("train.csv", "test.csv"):
        shutil.copy(name, "corpus")
    run = api.run("File", Path("corpus"), settings={"predictions": "llm-train.csv"})
    assert "Left out the test sets" in caplog.text
    assert {row["split"] for row in run.scores} == {"oof"}


def test_a_recipe_notices_that_a_members_file_has_changed(files, caplog):
    api.run("File", "train.csv", settings={"predictions": "llm-train.csv"}, out="run")
    api.run("run/recipe.toml")
    assert "has changed" not in caplog.text
    guesses(TRAIN)[::-1].to_csv("llm-train.csv", index=False)
    api.run("run/recipe.toml")
    assert "llm-train.csv has changed" in caplog.text


def test_a_study_can_compare_it_but_not_vary_its_training_size(files):
    spec = {"train": "train.csv", "members": [{"notation": "File", "predictions": guesses(TRAIN)}]}
    assert api.study(spec)["cells"][0]["macro_f1"] == pytest.approx(0.9, abs=0.001)
    with pytest.raises(AffrontError, match="`sizes` cannot vary"):
        api.study(spec | {"sizes": [20]})
