import numpy as np
import pytest
import torch

from affront.encoders.layers import _STACKS
from affront.encoders.quantised import int8_linear
from affront.encoders.trunk import Trunk
from tests import tiny, toy

TEXTS = [*toy.hierarchy(60).texts, "you fool " * 20, "day"]


@pytest.fixture(autouse=True)
def on_the_cpu(monkeypatch):
    monkeypatch.setenv("AFFRONT_DEVICE", "cpu")


def states_of(trunk, texts):
    return np.concatenate([own for (own,) in tiny.outputs(trunk, trunk.encode(texts, 64))])


@pytest.mark.parametrize("model_type", _STACKS)
def test_a_trunks_states_are_near_float32s(model_type, tmp_path):
    checkpoint = str(tiny.tiny_encoder(tmp_path, model_type))
    rounded, exact = (states_of(Trunk.of(checkpoint, [3], p), TEXTS) for p in ("int8", "float32"))
    assert 0 < abs(rounded - exact).mean() < 0.05 * abs(exact).mean()


@pytest.mark.parametrize("model_type", ["roberta", "modernbert"])
def test_a_texts_states_ignore_its_batch_its_corpus_and_the_cores(model_type, tmp_path):
    trunk = Trunk.of(str(tiny.tiny_encoder(tmp_path, model_type)), [3], "int8")
    alone, before = states_of(trunk, TEXTS[:1]), torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        assert np.array_equal(states_of(trunk, TEXTS)[: len(alone)], alone)
        assert torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(before)


def test_huge_channels_and_huge_tokens_leave_the_others_their_levels():
    generator = torch.Generator().manual_seed(0)
    weight, typical, rows = (torch.randn(n, 64, generator=generator) for n in (32, 200, 50))
    typical[:, 0] += 500
    rows[:, 0] += 500
    rows[0] *= 100
    found = int8_linear(weight, torch.ones(32), typical)(rows)
    assert (found - (rows @ weight.T + 1))[1:].abs().max() < 0.5
