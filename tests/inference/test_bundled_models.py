"""The models that come with the package. Their figures are from benchmarks/ready/."""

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


@pytest.mark.parametrize(
    ("gold", "tasks"),
    [
        ({"label": ["NOT", "OFF", "OFF"]}, ["a"]),
        ({"label": [0, 1, 1]}, ["a"]),
        ({"label": ["NOT", "NOT", "HATE"]}, ["hate"]),
        ({"hate": [0, 0, 1]}, ["hate"]),
        ({"a": ["NOT", "OFF", "OFF"], "hate": [0, 0, 1]}, ["a", "hate"]),
        ({"a": ["NOT", "OFF", "OFF"], "hate": ["none", "none", "origin"]}, ["a"]),
    ],
)
def test_gold_labels_meet_the_task_that_they_are_for(gold, tasks):
    texts = ["Good morning", "you idiot", "Immigrants are all stupid and should be sent away"]
    posts = {"id": [1, 2, 3], "text": texts} | gold
    rows = affront.score(posts, predict(posts), labels=[*gold])
    assert [(row["task"], row["macro_f1"]) for row in rows] == [(task, 1.0) for task in tasks]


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


def test_a_users_own_model_called_fast_wins(toy_folder):
    Path("fast").mkdir()
    assert "hate" in predict("hello", "fast")
    shutil.copytree(toy_folder, "fast", dirs_exist_ok=True)
    assert predict("hello", "fast") == predict("hello", toy_folder)
    Path("fast/model/model.json").unlink()
    with pytest.raises(AffrontError, match="fast holds no model"):
        predict("hello", "fast")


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
