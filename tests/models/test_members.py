"""One suite for every kind of member, and for every part that the notation can add."""

from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest

from affront._base.state import load_state, save_state
from affront.features.texts import Texts
from affront.models.registry import KINDS
from affront.recipes.notation import parse_notation
from affront.store.entries import Store
from affront.training.jobs import run_job
from affront.training.running import set_up
from tests import tiny, toy

MEMBERS = [
    *("RF", "RF+F", "RF+S", "SVM", "SVM+F", "SVM+U", "word1-L2", "char3-L1", "mSVM-L1", "mSVM-L2"),
    *("T+FT+F", "T+CO", "T+EL", "LSTM+FT", "LSTM+CTX+S", "GPT", "BERT+Tkn+Lt", "MT"),
    *("Student", "HF", "Head+F"),
]
# Each setting that names weights, the parts that read it, and how to make tiny ones.
WEIGHTS = [
    ("sentence_encoder", "S", tiny.tiny_bert),
    ("token_encoder", "CTX", tiny.tiny_bert),
    ("use_model", "U", tiny.tiny_use),
    ("vectors", "CO", tiny.tiny_vectors),
    ("elmo", "EL", tiny.tiny_elmo),
    ("checkpoint", "GPT", tiny.tiny_gpt),
    ("checkpoint", "BERT", tiny.tiny_bert),
    ("checkpoint", "MT", tiny.tiny_roberta),
    ("checkpoint", "Head", tiny.tiny_bert),
    ("checkpoint", "HF", tiny.tiny_classifier),
]
SCRATCH = {"epochs": 30, "batch_size": 8, "learning_rate": 5e-3, "fasttext_width": 16}
TUNED = {"epochs": 10, "batch_size": 8, "learning_rate": 5e-3}
QUICK = {"RF": {"trees": 30}, "SVM": {"C": 10}, "T": SCRATCH, "LSTM": SCRATCH}
QUICK |= {"GPT": TUNED, "BERT": TUNED, "MT": TUNED, "Head": TUNED | {"layers": 1, "width": 32}}
AWKWARD = [
    "",
    " ",
    "😂" * 280,
    "bye <|endoftext|> [SEP] </s> clown",
    "nice day " * 300,
    "you idiot",
]


@pytest.fixture(scope="module", params=MEMBERS)
def fitted(request, weights, tmp_path_factory):
    """The first fold's job, the state that it trained, and its predictions for the test set."""
    (notation,) = parse_notation(request.param)
    parts = {notation.kind, *notation.parts}
    if "U" in parts and not find_spec("tensorflow_hub"):
        pytest.skip("the extra `use` is not installed")
    entry = {key: weights(build) for key, part, build in WEIGHTS if part in parts}
    entry |= {"notation": request.param, **QUICK.get(notation.kind, {})}
    folder = tmp_path_factory.mktemp("member")
    experiment = set_up(toy.recipe(entry, tasks=["a"]), toy.corpus(120), Store(folder))
    job = experiment.fits[0].jobs[0]
    _, test = job.targets.values()
    job = replace(job, targets={"test": test, "awkward": Texts(AWKWARD)})
    outcome = run_job(job, None, folder / "scratch")
    return job, outcome.fit[0], {name: each["a"] for name, each in outcome.predictions.items()}


def test_the_suite_covers_every_kind_that_trains():
    assert {parse_notation(member)[0].kind for member in MEMBERS} == set(KINDS) - {"File"}


def test_learns_a_separable_task(fitted):
    *_, predictions = fitted
    assert np.mean(predictions["test"].argmax(1) == toy.corpus().tests[0].labels["a"]) >= 0.9
    assert predictions["awkward"].sum(1) == pytest.approx(1, abs=1e-5)
    assert predictions["awkward"].min() >= 0


def test_saves_and_loads_to_the_same_output(fitted, tmp_path):
    job, state, predictions = fitted
    save_state(state, tmp_path)
    loaded = job.blueprint.build(load_state(tmp_path))
    assert np.array_equal(loaded.predict_proba(Texts(AWKWARD))["a"], predictions["awkward"])


def test_a_text_scores_the_same_alone_or_among_long_ones(fitted):
    job, state, predictions = fitted
    alone = job.blueprint.build(state).predict_proba(Texts(AWKWARD[-1:]))["a"]
    assert alone == pytest.approx(predictions["awkward"][-1:], abs=1e-4)
