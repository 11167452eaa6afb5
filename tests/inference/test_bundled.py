"""The model that comes with the package. Its figures are in benchmarks/bundled/."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from affront import predict
from affront.data.duplicates import duplicate_key
from affront.inference.predicting import BUNDLED
from affront.studies.auditing import _SENTENCES

SOURCES = Path(__file__).parents[2] / "benchmarks/bundled"


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("Good morning, everyone", ["NOT", None, None]),
        ("Our lodger is a gay man from Scunthorpe", ["NOT", None, None]),
        ("", ["NOT", None, None]),
        ("@USER you are a stupid idiot", ["OFF", "TIN", "IND"]),
        ("@USER you are a 5tup1d i.d.i.o.t", ["OFF", "TIN", "IND"]),
        ("Those voters are all stupid idiots, every one of them", ["OFF", "TIN", "GRP"]),
    ],
)
def test_it_answers_the_three_tasks(text, labels):
    answer = predict(text)
    assert [answer[task] for task in "abc"] == labels


def test_an_insult_is_not_lost_in_a_long_post():
    filler = "The bus leaves at noon and stops by the library. " * 500
    answers = predict([filler * 2, f"{filler} Get lost, you stupid idiot. {filler}"])
    assert [answer["a"] for answer in answers] == ["NOT", "OFF"]


def test_it_predicts_with_numpy_alone():
    heavy = {"torch", "tensorflow", "sklearn", "scipy", "nltk", "matplotlib"}
    code = (
        f"import sys, affront; affront.predict('what a clown'); print({heavy} & {{*sys.modules}})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_it_is_at_most_ten_megabytes():
    assert 0 < sum(file.stat().st_size for file in BUNDLED.rglob("*.*")) <= 10_000_000


def test_training_examples_probes_and_the_audit_share_no_sentence():
    examples, probes, audit = (
        tomllib.loads(path.read_text(encoding="utf-8"))
        for path in (SOURCES / "examples.toml", SOURCES / "probes.toml", _SENTENCES)
    )
    sets = [[sentence for kind in examples["sentences"].values() for sentence in kind]]
    sets += [
        own["identities"]["sentences"] + own["insults"]["sentences"] for own in (probes, audit)
    ]
    keys = [{duplicate_key(sentence.format("x", "x")) for sentence in own} for own in sets]
    assert len(set.union(*keys)) == sum(map(len, keys))
