import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests import toy
from tests.tiny import tiny_bert

FAST = ["--member", "SVM", "--folds", "2", "--workers", "1"]


def test_run_without_arguments_beats_the_baseline_on_the_sample_without_torch(tmp_path):
    code = """
import sys
from affront.cli.app import main
try:
    main(["run", "--workers", "1", "--folds", "2"])
finally:
    assert not {"torch", "tensorflow", "transformers"} & set(sys.modules)
"""
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "ensemble" in done.stdout
    scores = json.loads((tmp_path / "runs/quick-sample/scores.json").read_text())
    a = {row["system"]: row for row in scores if (row["task"], row["split"]) == ("a", "oof")}
    assert a["ensemble"]["low"] > a["majority"]["high"] + 0.3


def test_help_imports_nothing_heavy():
    code = "import sys, affront.cli.app; sys.exit(bool({'sklearn', 'numpy'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_from_a_users_table_to_a_scored_submission(affront):
    rows = toy.hierarchy(60)
    moods = [["calm", "cross"][label] for label in rows.labels["a"]]
    toy.write_rows(
        Path("posts.csv"),
        [["key", "reply", "mood"], *zip(rows.ids, rows.texts, moods, strict=True)],
    )
    columns = ["--text-column", "reply", "--id-column", "key"]
    assert (
        affront("run", "--train", "posts.csv", *columns, "--label-column", "mood", *FAST).status
        == 0
    )
    options = ["--model", "runs/members-posts", "--task", "mood", "--format", "offenseval"]
    assert affront("submit", "posts.csv", *options, *columns, "--out", "up.zip").status == 0
    scored = affront(
        "score", "posts.csv", "up.zip", *columns[2:], "--label-column", "mood", "--json"
    )
    assert json.loads(scored.out)[0]["macro_f1"] == 1


def test_the_filled_in_recipe_repeats_the_run_without_training(affront):
    toy.write_table(Path("toy.csv"), toy.hierarchy(noise=0.3))
    first = affront("run", "--train", "toy.csv", *FAST, "--set", "C=3", "--out", "one")
    again = affront("run", "one/recipe.toml", "--train", "toy.csv", "--out", "two")
    assert "0 to train" in again.err
    assert first.out == again.out


def test_predict_gives_a_row_for_each_row(affront, toy_folder):
    texts = ["so nice good", "", 'he is "a"\nstupid idiot he']
    toy.write_rows(Path("new.csv"), [["id", "text"], *zip(["007", "NA", "9"], texts, strict=True)])
    done = affront("predict", "new.csv", "--model", toy_folder)
    rows = list(csv.DictReader(io.StringIO(done.out)))
    assert list(rows[0])[:7] == ["id", "a", "a_NOT", "a_OFF", "b", "b_TIN", "b_UNT"]
    assert [row["id"] for row in rows] == ["007", "NA", "9"]
    assert [[row[task] for task in "abc"] for row in rows[::2]] == [
        ["NOT", "", ""],
        ["OFF", "TIN", "IND"],
    ]
    affront("predict", "new.csv", "--model", toy_folder / "model", "--out", "out.csv")
    assert Path("out.csv").read_text() == done.out


def test_a_submission_for_c_labels_even_a_harmless_row(affront, toy_folder):
    Path("new.txt").write_text("so nice good\n")
    options = ["--task", "c", "--format", "offenseval", "--out", "c.csv"]
    affront("submit", "new.txt", "--model", toy_folder, *options)
    assert Path("c.csv").read_text() in ("1,GRP\n", "1,IND\n", "1,OTH\n")


def test_an_adapted_checkpoint_serves_twd(affront):
    tiny_bert(Path("bert"))
    toy.write_table(Path("toy.csv"), toy.hierarchy())
    assert affront("adapt", "toy.csv", "--checkpoint", "bert", "--out", "tuned").status == 0
    settings = ["--set", "adapted=tuned", "--set", "epochs=1", "--set", "folds=1"]
    done = affront("run", "--train", "toy.csv", "--task", "a", "--member", "BERT+Twd", *settings)
    assert done.status == 0
    assert "BERT+Twd" in done.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run quik", "Did you mean 'quick'?"),
        ("run --member XGB", "Unknown member 'XGB'"),
        ("run --train oild", "Did you mean 'olid'?"),
        ("run --train absent.csv", "absent.csv"),
        ("run --train toy.csv --text-column body", "body"),
        ("run --train toy.csv --folds 50", "too few for 50 folds"),
        ("run --train toy.csv --test wrong.csv", "MAYBE"),
        ("run --train toy.csv --out toy.csv", "is a file"),
        ("run --set trees", "KEY=VALUE"),
        ("run --folds many", "--folds"),
        ("run --menber RF", "--member"),
        ("predict toy.csv --model nowhere", "holds no model"),
        ("predict toy.csv --model nowhere --out toy.csv", "would be lost"),
        ("submit toy.csv --model m --task a --format kagle --out x", "kaggle"),
        ("score toy.csv", "redictions"),
        ("run --train toy.csv --train=wrong.csv", "--train takes one value"),
        ("run --set C=1 --set C=2", "--set gives C both 1 and 2"),
        ("run --share OFF=0.2 --share a.OFF=0.3", "two shares"),
        ("compare toy.csv toy.csv", "with --gold"),
    ],
)
def test_a_mistake_is_a_line_or_two_and_status_2_before_any_training(affront, arguments, message):
    toy.write_table(Path("toy.csv"), toy.hierarchy())
    Path("wrong.csv").write_text("id,text,subtask_a\n1,hello,MAYBE\n")
    done = affront(*arguments.split())
    assert (done.status, done.out) == (2, "")
    assert message.lower() in done.err.lower()
    assert len(done.err.splitlines()) <= 2
    assert "to train" not in done.err


def test_a_run_says_what_it_read_and_what_it_left_out(affront):
    rows = toy.hierarchy(60)
    cells = [
        (text, a, n % 2, "test" if n > 47 else "train")
        for n, (text, a) in enumerate(zip(rows.texts, rows.labels["a"], strict=True))
    ]
    Path("data").mkdir()
    toy.write_rows(Path("data/train.csv"), [("comment", "insult", "threat", "split"), *cells])
    Path("data/more.csv").write_text("text,label\n")
    done = affront("run", "--train", "data", *FAST, "--folds", "2")
    said = f"Read 48 training rows from {Path('data/train.csv')} (text 'comment'; labels 'insult'; "
    assert f"{said}not read 'threat')." in done.err
    assert "'split' marks 12 rows as test rows" in done.err
    assert "did not read more.csv" in done.err
    scores = json.loads(Path("runs/members-data/scores.json").read_text())
    assert {(row["split"], row["rows"]) for row in scores} == {("oof", 48), ("test", 12)}


def test_emoji_do_not_stop_a_console_that_lacks_them():
    command = [sys.executable, "-m", "affront", "explain", "you clown 🤡"]
    done = subprocess.run(
        command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert done.returncode == 0, done.stderr
    assert rb"you clown \U0001f921" in done.stdout


def test_importing_and_reading_change_no_global_setting():
    code = """
import csv, logging, os, sys
import numpy, sklearn
def settings():
    return csv.field_size_limit(), dict(os.environ), logging.root.handlers[:], sys.stdout.errors
before = settings()
from affront import *
from affront.corpora.datasets import load_corpus
load_corpus("sample")
assert settings() == before
"""
    subprocess.run([sys.executable, "-c", code], check=True)
