import pytest
import torch

from affront import AffrontError
from affront.encoders import hub
from affront.encoders.layers import _STACKS, keep_upper, layers_of, require_stack
from affront.encoders.passes import load_encoder
from affront.encoders.tokenising import model_inputs
from affront.encoders.trunk import Trunk
from tests import tiny

TEXTS = ["you are the so stupid fool , what a day", "nice"]


@pytest.mark.parametrize("model_type", _STACKS)
@pytest.mark.parametrize(("frozen", "trained"), [(1, None), (2, 1)])
@torch.no_grad()
def test_the_two_parts_compute_what_the_uncut_layers_do(model_type, frozen, trained, tmp_path):
    checkpoint = str(tiny.tiny_encoder(tmp_path, model_type))
    trunk = Trunk.of(checkpoint, [frozen])
    rows = trunk.encode(TEXTS, 32, contexts=["what", "so good"])
    states = [own for (own,) in tiny.outputs(trunk, rows)]
    whole, top = load_encoder(checkpoint).eval(), load_encoder(checkpoint).eval()
    del layers_of(whole)[frozen + (trained or 9) :]
    keep_upper(top, frozen, trained)
    for ids, own in zip(rows, states, strict=True):
        expected = whole(**model_inputs(whole.config, [ids], "cpu")).last_hidden_state
        found = top(inputs_embeds=torch.tensor(own)[None].float()).last_hidden_state
        assert own.dtype == "float16"
        assert found.numpy() == pytest.approx(expected.numpy(), abs=0.02)
    assert not [name for name in top.state_dict() if name.startswith("embeddings")]


@pytest.mark.parametrize(
    ("build", "layers", "message"),
    [
        (tiny.tiny_gpt, 2, "plain stack of layers.*openai-gpt.*modernbert"),
        (lambda folder: tiny.tiny_encoder(folder, "albert"), 1, "of the type albert"),
        (tiny.tiny_bert, 3, "has 2 layers, and this member needs 3"),
    ],
)
def test_what_cannot_be_cut_is_refused(build, layers, message, tmp_path):
    config = hub.load_config(str(build(tmp_path)))
    with pytest.raises(AffrontError, match=message):
        require_stack("mine", config, layers)


@pytest.mark.parametrize("model_type", _STACKS)
def test_one_pass_gives_each_layer_as_a_pass_of_its_own_would(model_type, tmp_path):
    checkpoint = str(tiny.tiny_encoder(tmp_path, model_type))
    both = Trunk.of(checkpoint, [1, 4])
    rows = both.encode(TEXTS, 32)
    for column, layer in enumerate(both.outputs):
        alone = tiny.outputs(Trunk.of(checkpoint, [layer]), rows)
        for together, (own,) in zip(tiny.outputs(both, rows), alone, strict=True):
            assert together[column] == pytest.approx(own, abs=1e-3)
