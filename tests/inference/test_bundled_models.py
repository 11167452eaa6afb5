"""The models that come with the package. Their figures are from benchmarks/ready/."""

import json
import pickle
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import affront
from affront import AffrontError, predict
from affront.data.duplicates import duplicate_key
from affront.inference.bundled_models import BUNDLED
from affront.studies.auditing import _SENTENCES
from tests import toy

SOURCES = Path(__file__).parents[2] / "benchmarks/ready"
both = pytest.mark.parametrize("model", [None, "fast"])


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@both
@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("Good morning, everyone", ["NOT", None, None, "NOT"]),
        ("", ["NOT", None, None, "NOT"]),
        ("@USER you are a stupid idiot", ["OFF", "TIN", "IND", "NOT"]),
        ("@USER you are a 5tup1d i.d.i.o.t", ["OFF", "TIN", "IND", "NOT"]),
        ("Immigrants are all stupid and should be sent away", ["OFF", "TIN", "GRP", "HATE"]),
    ],
)
def test_they_answer_the_four_tasks(text, labels, model):
    answer = predict(text, model)
    assert [answer[task] for task in ("a", "b", "c", "hate")] == labels


def test_the_default_tells_a_threat_from_a_grim_word():
    texts = ["I will find you and kill you", "She took sick leave", "This deadline is killing me"]
    assert [answer["a"] for answer in predict(texts)] == ["OFF", "NOT", "NOT"]


def test_the_default_lets_an_identity_pass():
    answer = predict("Our lodger is a gay man from Scunthorpe")
    assert (answer["a"], answer["hate"]) == ("NOT", "NOT")


TEXTS = ["Good morning", "you idiot", "Immigrants are all stupid and should be sent away"]


@pytest.mark.parametrize(
    ("gold", "tasks"),
    [
        ({"label": ["NOT", "OFF", "OFF"]}, ["a"]),
        ({"hate": [False, False, True]}, ["hate"]),
        ({"label": ["NOT", "NOT", "HATE"]}, ["hate"]),
        ({"hate": [0, 0, 1]}, ["hate"]),
        ({"a": ["NOT", "OFF", "OFF"], "hate": [0, 0, 1]}, ["a", "hate"]),
        ({"a": ["NOT", "OFF", "OFF"], "hate": ["none", "none", "origin"]}, ["a"]),
    ],
)
def test_gold_labels_meet_the_task_that_they_are_for(gold, tasks):
    posts = {"id": [1, 2, 3], "text": TEXTS} | gold
    rows = affront.score(posts, predict(posts), labels=[*gold])
    assert [(row["task"], row["macro_f1"]) for row in rows] == [(task, 1.0) for task in tasks]


@pytest.mark.parametrize("column", ["label", "is_hate", "HS"])
def test_flags_that_fit_two_tasks_are_asked_about(column):
    posts = {"id": [1, 2, 3], "text": TEXTS, column: [0, 0, 1]}
    with pytest.raises(AffrontError, match=r"any of a, hate .* with `task`"):
        affront.score(posts, predict(posts), labels=column)
    (hate,), (offence,) = (
        affront.score(posts, predict(posts), labels=column, task=task) for task in ("hate", "a")
    )
    assert (hate["task"], hate["confusion"]) == ("hate", [[1, 0], [0, 2]])
    assert (offence["task"], offence["confusion"]) == ("a", [[1, 1], [0, 1]])


def test_a_kept_gold_column_is_scored_against_the_task_of_its_name(affront):
    rows = [["id", "text", "hate", "hate_target"], *zip("123", TEXTS, "001", "xyz", strict=True)]
    gold = toy.write_rows(Path("gold.csv"), rows)
    affront("predict", gold, "--keep", "--out", "kept.csv")
    done = affront("score", gold, "kept.csv", "--label-column", "hate", "--json")
    assert [(row["task"], row["macro_f1"]) for row in json.loads(done.out)] == [("hate", 1)]


@both
def test_an_insult_is_not_lost_in_a_long_post(model):
    filler = "The bus leaves at noon and stops by the library. " * 500
    answers = predict([filler * 2, f"{filler} Get lost, you stupid idiot. {filler}"], model)
    assert [answer["a"] for answer in answers] == ["NOT", "OFF"]


@both
def test_they_predict_without_the_training_libraries(model):
    heavy = {"torch", "transformers", "tensorflow", "sklearn", "scipy", "nltk", "matplotlib"}
    code = f"import sys, affront; affront.predict('a clown', {model!r})"
    code += f"; print({heavy} & {{*sys.modules}})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@both
def test_they_can_be_sent_to_another_process(model):
    opened = affront.load(model)
    assert pickle.loads(pickle.dumps(opened)).predict("a clown") == opened.predict("a clown")


@pytest.mark.parametrize(("name", "megabytes"), [("default", 30), ("fast", 10)])
def test_their_sizes(name, megabytes):
    assert 0 < sum(f.stat().st_size for f in (BUNDLED / name).rglob("*.*")) <= megabytes * 10**6


def test_the_name_fast_wins_over_a_folder_that_is_called_so(toy_folder):
    shutil.copytree(toy_folder, "fast")
    assert "hate" in predict("hello", "fast")
    assert "hate" in affront.load("fast").predict("hello")
    assert predict("hello", "./fast") == predict("hello", toy_folder)


@pytest.mark.parametrize("folder", ["./fast", Path("fast")])
def test_a_path_is_never_the_bundled_one(folder):
    with pytest.raises(AffrontError, match="fast holds no model"):
        affront.load(folder)


def test_training_sentences_probes_and_the_audit_share_no_sentence():
    training, probes, audit = (
        tomllib.loads(path.read_text(encoding="utf-8"))
        for path in (SOURCES / "sentences.toml", SOURCES / "probes.toml", _SENTENCES)
    )
    sets = [[each for kinds in training.values() for own in kinds.values() for each in own]]
    sets += [
        own["identities"]["sentences"] + own["insults"]["sentences"] for own in (probes, audit)
    ]
    keys = [{duplicate_key(re.sub(r"\[?{\w*}]?", "x", each)) for each in own} for own in sets]
    assert len(set.union(*keys)) == sum(map(len, keys))
