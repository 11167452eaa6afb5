"""Every neural member trains, resumes, saves and predicts on a device. `pytest -m cuda` for a GPU.

The same checks run on the CPU, so that a failure on a GPU is the GPU's.
"""

from itertools import count

import pytest

import affront
from affront.recipes.notation import parse_notation
from affront.reports.run_folder import write_run
from affront.store.entries import Store
from affront.training.running import run_recipe
from tests import toy
from tests.models.test_members import WEIGHTS

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)]
# A GPU adds in no fixed order, and trains in bfloat16.
TOLERANCE = {"cpu": 1e-6, "cuda": 0.02}
TRAINED = {
    "T+EL+F": {},
    "LSTM+CTX+S": {},
    "GPT": {},
    "BERT+Twd": {},
    "BERT": {"frozen_layers": 1},
    "MT": {},
    "MT+Tkn": {"frozen_layers": 1, "frozen_bf16": True},
}
TEXTS = ["you stupid idiot he", "", "nice good day " * 40]


class Killed(BaseException):
    pass


@pytest.fixture(params=DEVICES)
def device(request, monkeypatch):
    monkeypatch.setenv("AFFRONT_DEVICE", request.param)
    return request.param


def trained(member, weights, store, **settings):
    (notation,) = parse_notation(member)
    parts = {notation.kind, *notation.parts}
    entry = {key: weights(build) for key, part, build in WEIGHTS if part in parts}
    recipe = toy.recipe(entry | settings | {"notation": member, "folds": 1}, tasks=["a"])
    return run_recipe(recipe, toy.corpus(60), store, workers=1)


def scores(folder):
    return [answer["a_OFF"] for answer in affront.load(folder).predict(TEXTS)]


@pytest.mark.parametrize("member", TRAINED)
def test_a_killed_fit_resumes_to_the_same_scores(member, device, weights, tmp_path, monkeypatch):
    from affront.models.neural import loop

    def fit(store, dies_at=None):
        """Returns the run, and the number of steps that it took."""
        steps, update = count(), loop._update

        def counted(*arguments):
            if next(steps) == dies_at:
                raise Killed
            update(*arguments)

        with monkeypatch.context() as patch:
            patch.setattr(loop, "_update", counted)
            patch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", 0)
            settings = {"epochs": 2, "batch_size": 16, "learning_rate": 1e-3} | TRAINED[member]
            return trained(member, weights, Store(tmp_path / store), **settings), next(steps)

    unbroken, steps = fit("unbroken")
    with pytest.raises(Killed):
        fit("broken", dies_at=steps - 2)
    resumed, steps_left = fit("broken")
    assert steps_left == 2
    (ours,), (theirs,) = resumed.members, unbroken.members
    assert ours.records[0]["device"] == device
    assert ours.tests[0] == pytest.approx(theirs.tests[0], abs=TOLERANCE[device])
    assert_predicts_alike_on_the_cpu(resumed, tmp_path, monkeypatch)


@pytest.mark.parametrize("member", ["HF", "SVM+S"])
def test_a_frozen_encoder_predicts_alike_on_the_cpu(member, device, weights, tmp_path, monkeypatch):
    run = trained(member, weights, Store(tmp_path / "store"))
    assert_predicts_alike_on_the_cpu(run, tmp_path, monkeypatch)


def assert_predicts_alike_on_the_cpu(run, folder, monkeypatch):
    write_run(run, folder / "run")
    on_device = scores(folder / "run")
    monkeypatch.setenv("AFFRONT_DEVICE", "cpu")
    assert scores(folder / "run") == pytest.approx(on_device, abs=TOLERANCE["cuda"])
