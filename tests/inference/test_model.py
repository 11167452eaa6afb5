import pickle

import numpy as np
import pytest

import affront
from affront.inference.model import TrainedMember
from affront.models.registry import own_registrations
from affront.training.saved_predictions import load_predictions
from tests import toy


@pytest.fixture
def builds(monkeypatch):
    """The names of the members whose folds have been built, once for each time."""
    names, folds = [], TrainedMember.folds
    monkeypatch.setattr(TrainedMember, "folds", lambda m: names.append(m.name) or folds(m))
    return names


def test_folds_stay_loaded_between_calls(toy_folder, builds):
    model = affront.load(toy_folder)
    first = model.predict("you idiot")
    assert len(builds) == 6
    assert (model.predict("you idiot"), len(builds)) == (first, 6)
    assert pickle.loads(pickle.dumps(model)).predict("you idiot") == first


def test_members_past_the_limit_are_built_for_each_call(toy_folder, builds, monkeypatch):
    expected = affront.load(toy_folder).predict("you idiot")
    saved = sum(file.stat().st_size for file in toy_folder.glob("model/members/*/*/*"))
    monkeypatch.setattr("affront.inference.model.KEPT_BYTES", saved)
    model = affront.load(toy_folder)
    model.predict("you idiot")
    builds.clear()
    assert model.predict("you idiot") == expected
    assert 0 < len(builds) < 6


class Noise(affront.Member):
    def fit(self, training):
        self.seen_ = len(training.texts)

    def predict_proba(self, texts):
        return {self.tasks[0].name: np.full((len(texts), 2), 0.5)}


@pytest.mark.parametrize("combiner", ["greedy", "mSVM-L1"])
def test_a_member_without_weight_is_not_saved_and_changes_no_answer(combiner, tmp_path):
    rows, folder = toy.hierarchy(700, noise=0.02), tmp_path / "run"
    table = {"text": rows.texts, "label": rows.labels["a"].tolist()}
    with own_registrations():
        affront.register("noise", Noise)
        test = {"text": ["you fool, friend", "a fine idiot day"]}
        affront.run(["noise", "word1-L2"], table, test, combiner=combiner, folds=2, out=folder)
    run = affront.load(folder)
    assert [member.name for member in run.trained.members] == ["word1-L2"]
    scored = load_predictions(folder).predictions[-1].ensemble.probabilities[:, 1]
    assert [row["label_1"] for row in run.predict(test)] == pytest.approx(scored)
    assert [row["first"] for row in affront.ablate(run)["alone"]] == ["noise", "word1-L2"]
    assert affront.distill(run).predict("you idiot")["label"] == "1"
    with pytest.raises(affront.AffrontError, match="noise got no weight"):
        affront.distill(run, member="noise")
