from types import SimpleNamespace

import pytest

torch = pytest.importorskip("torch")

from affront.encoders import kernels  # noqa: E402
from affront.encoders.kernels import fast_kernels  # noqa: E402
from affront.models.neural.loop import seeded  # noqa: E402

CPU = torch.device("cpu")
LAYERS = {
    "linear": lambda x, w, b: torch.nn.functional.linear(x, w, b),
    "first tokens, no bias": lambda x, w, b: torch.nn.functional.linear(x[:, :1], w) * b,
    "no rows": lambda x, w, b: torch.nn.functional.linear(x[:0], w, b),
    "GPT's": lambda x, w, b: torch.addmm(b, x.flatten(0, 1), w.T.contiguous()),
}


@pytest.fixture(autouse=True)
def _untried_operator():
    kernels._product_works.cache_clear()
    yield
    kernels._product_works.cache_clear()


def pretend(monkeypatch, processor, capability):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: capability)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"cpu_name": processor}, False)


@pytest.mark.parametrize("layer", LAYERS.values(), ids=LAYERS)
def test_linear_layers_give_torchs_values_and_gradients(layer, monkeypatch):
    pretend(monkeypatch, "AMD EPYC", "AVX512")
    with seeded(0):
        inputs = [torch.randn(shape, requires_grad=True) for shape in [(3, 5, 7), (4, 7), (4,)]]
    expected = layer(*inputs)
    with fast_kernels(CPU):
        found = layer(*inputs)
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(
        *(torch.autograd.grad(y.sin().sum(), inputs) for y in (found, expected))
    )


@pytest.mark.skipif(not torch.backends.mkl.is_available(), reason="torch is built without MKL")
@pytest.mark.parametrize(
    ("processor", "capability", "rerouted"),
    [("AMD EPYC", "AVX512", True), ("AMD EPYC", "AVX2", False), ("Intel Xeon", "AVX512", False)],
)
def test_linear_layers_leave_mkl_only_where_it_ignores_avx512(
    processor, capability, rerouted, monkeypatch
):
    pretend(monkeypatch, processor, capability)
    with torch.profiler.profile() as profile, fast_kernels(CPU):
        torch.nn.Linear(7, 4)(torch.ones(3, 7))
    assert any(event.name.startswith("mkldnn::") for event in profile.events()) == rerouted


@pytest.mark.parametrize(
    "operators",
    [{}, {"_linear_pointwise": lambda rows: rows}, {"_linear_pointwise": lambda x, w, *_: x @ w}],
    ids=["gone", "other arguments", "other meaning"],
)
def test_a_changed_private_operator_leaves_torchs_own_route(operators, monkeypatch):
    pretend(monkeypatch, "AMD EPYC", "AVX512")
    monkeypatch.setattr(torch.ops, "mkldnn", SimpleNamespace(**operators))
    layer, rows = torch.nn.Linear(4, 4), torch.ones(3, 4)
    with fast_kernels(CPU):
        found = layer(rows)
    assert torch.equal(found, layer(rows))


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_dropout_drops_its_share_and_keeps_the_mean(rate):
    ones, dropout = torch.ones(301, 333), torch.nn.Dropout(rate)
    with seeded(0), fast_kernels(CPU):
        dropped = dropout(ones)
        assert torch.equal(dropout.eval()(ones), ones)
    assert dropped.unique().tolist() == pytest.approx([0, 1 / (1 - rate)])
    # Every quarter of a 64-bit draw must be uniform, the one with the sign bit too.
    for quarter in range(4):
        assert (dropped.flatten()[quarter::4] == 0).float().mean() == pytest.approx(rate, abs=0.01)
