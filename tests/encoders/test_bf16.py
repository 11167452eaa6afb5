import numpy as np
import pytest

from affront.encoders import bf16
from affront.encoders.passes import batches_by_length
from affront.encoders.trunk import Trunk
from affront.training.running import run_recipe
from tests import tiny, toy

# More rows than one product takes, in many lengths.
TEXTS = [*toy.hierarchy(80).texts, "you fool " * 20, "day"]


@pytest.fixture
def hardware(monkeypatch):
    """torch emulates bfloat16 where the processor lacks it."""
    monkeypatch.setenv("AFFRONT_DEVICE", "cpu")
    return lambda present: monkeypatch.setattr(bf16, "has_bf16", lambda _: present)


def states_of(trunk, texts):
    return [own for (own,) in tiny.outputs(trunk, trunk.encode(texts, 64))]


@pytest.mark.parametrize("model_type", ["bert", "roberta", "xlm-roberta", "modernbert"])
def test_a_trunks_states_are_near_float32s_and_ignore_the_batch(model_type, tmp_path, hardware):
    hardware(True)
    checkpoint = str(tiny.tiny_encoder(tmp_path, model_type))
    rounded = states_of(Trunk.of(checkpoint, [2], "bfloat16"), TEXTS)
    exact = np.concatenate(states_of(Trunk.of(checkpoint, [2]), TEXTS))
    assert 0 < abs(np.concatenate(rounded) - exact).max() < 0.02 * abs(exact).max()
    apart = states_of(Trunk.of(checkpoint, [2], "bfloat16"), TEXTS[::-7])
    assert np.concatenate(apart) == pytest.approx(np.concatenate(rounded[::-7]), abs=2e-3)


def test_without_the_hardware_nothing_changes(tmp_path, hardware):
    hardware(False)
    folder = str(tiny.tiny_classifier(tmp_path))
    asked, plain = (
        states_of(Trunk.of(folder, "logits", p), TEXTS) for p in ("bfloat16", "float32")
    )
    assert np.array_equal(asked, plain)


@pytest.mark.parametrize("notation", ["MT", "HF"])
def test_the_store_keeps_the_precisions_apart(notation, tmp_path, store, hardware):
    hardware(True)
    entry = {"notation": notation, "checkpoint": str(tiny.tiny_classifier(tmp_path)), "folds": 1}
    entry |= {"frozen_layers": 1, "epochs": 1, "bf16": False} if notation == "MT" else {}
    found = [
        run_recipe(toy.recipe(entry | own, tasks=["a"]), toy.corpus(), store).members[0].tests[0]
        for own in ({}, {"frozen_bf16": True}, {"frozen_int8": True})
    ]
    assert len({each.tobytes() for each in found}) == 3


def test_unpadded_batches_hold_texts_of_one_length():
    batches = batches_by_length([3, 5, 3, 3, 5, 1], tokens=7, unpadded=True)
    assert list(batches) == [[1], [4], [0, 2], [3], [5]]
