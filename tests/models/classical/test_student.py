import numpy as np
import pytest
from scipy.sparse.linalg import aslinearoperator
from sklearn.linear_model import LogisticRegression

from affront.models.classical.student import _probabilities, _solve
from affront.training.running import run_recipe
from tests import toy


def test_the_solver_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    features = random.normal(size=(200, 4))
    labels = (features[:, :3] + random.normal(size=(200, 3))).argmax(1)
    weights = _solve(aslinearoperator(features), np.eye(3)[labels], C=0.5)
    theirs = LogisticRegression(C=0.5, tol=1e-8).fit(features, labels).predict_proba(features)
    assert _probabilities(features @ weights[:-1] + weights[-1]) == pytest.approx(theirs, abs=5e-3)


def test_a_long_text_is_as_offensive_as_its_worst_stretch(store):
    model = run_recipe(toy.recipe("Student"), toy.corpus(), store).model
    filler, rude = "nice good " * 2000, "stupid idiot he " * 43
    decided = model.decide([filler, filler + rude, rude + filler])
    assert decided["a"].labels.tolist() == [0, 1, 1]
    assert decided["c"].labels[1:].tolist() == [1, 1]


def test_processes_that_share_a_large_input_give_the_same_answers(store, monkeypatch):
    model = run_recipe(toy.recipe("Student"), toy.corpus(), store).model
    texts = [*toy.corpus().train.texts[:20], "", "nice good " * 200 + "stupid idiot"]
    alone = model.decide(texts)
    monkeypatch.setattr("affront.models.classical.student._CHARACTERS_TO_SHARE", 0)
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)
    for task, shared in model.decide(texts).items():
        assert shared.probabilities == pytest.approx(alone[task].probabilities, abs=1e-12)
