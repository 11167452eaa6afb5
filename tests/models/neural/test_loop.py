from dataclasses import replace

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from affront._base.errors import AffrontError  # noqa: E402
from affront.models.neural import loop  # noqa: E402
from affront.models.neural.loop import LossStopping, Schedule, seeded, train  # noqa: E402

ROWS = 40
# Five steps an epoch.
SCHEDULE = Schedule(epochs=6, batch_size=8, learning_rate=0.05, bf16=False)


class Killed(Exception):
    pass


class Toy:
    """Points to separate by the sign of their first coordinate, with dropout in the network."""

    def __init__(self, scratch, dies_after=None):
        with seeded(0):
            self.points = torch.randn(ROWS, 4)
            self.network = torch.nn.Sequential(
                torch.nn.Linear(4, 16), torch.nn.Dropout(0.2), torch.nn.Linear(16, 2)
            )
        self.labels = (self.points[:, 0] > 0).long()
        self.scratch, self.dies_after, self.steps = scratch, dies_after, 0

    def loss(self, batch):
        if self.steps == self.dies_after:
            raise Killed
        self.steps += 1
        logits = self.network(self.points[batch])
        self.dtype = logits.dtype
        return torch.nn.functional.cross_entropy(logits, self.labels[batch])

    def accuracy(self):
        return (self.network(self.points).argmax(1) == self.labels).float().mean().item()

    def weights(self):
        return torch.nn.utils.parameters_to_vector(self.network.parameters()).detach()

    def fit(self, schedule=SCHEDULE, score=None, seed=1, loss=None):
        lengths = np.arange(ROWS) % 7 + 1
        where = {"seed": seed, "scratch": self.scratch, "description": "toy"}
        return train(self.network, lengths, loss or self.loss, score, schedule, **where)


@pytest.fixture
def every_step_saved(monkeypatch):
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", 0)


def test_learns_and_ends_in_evaluation_mode(tmp_path):
    toy = Toy(tmp_path / "scratch")
    assert toy.fit() == {"epochs trained": 6}
    assert toy.accuracy() >= 0.95
    assert not toy.network.training
    assert not toy.scratch.exists()


def test_the_seed_decides_the_result_and_spares_the_callers_generator(tmp_path):
    toys = [Toy(tmp_path) for _ in range(3)]
    before = torch.get_rng_state()
    for toy, seed in zip(toys, [1, 1, 2], strict=True):
        toy.fit(seed=seed)
    assert torch.equal(toys[0].weights(), toys[1].weights())
    assert not torch.equal(toys[0].weights(), toys[2].weights())
    assert torch.equal(before, torch.get_rng_state())


def test_the_callers_generator_on_an_apple_gpu_is_spared_too(monkeypatch):
    generator = {"state": "the caller's"}
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch.mps, "device_count", lambda: 1)
    monkeypatch.setattr(torch.mps, "manual_seed", lambda seed: generator.update(state=seed))
    monkeypatch.setattr(torch.mps, "get_rng_state", lambda _: generator["state"])
    monkeypatch.setattr(torch.mps, "set_rng_state", lambda state, _: generator.update(state=state))
    with seeded(7):
        assert generator["state"] == 7
    assert generator["state"] == "the caller's"


def test_keeps_the_best_epoch_and_runs_out_of_patience(tmp_path):
    toy, seen = Toy(tmp_path), []

    def score():
        assert not toy.network.training
        seen.append(toy.weights())
        return [0.5, 0.9, 0.6, 0.7, 1.0][len(seen) - 1]

    notes = toy.fit(replace(SCHEDULE, patience=2), score)
    assert notes == {"epochs trained": 4, "best epoch": 2, "development macro-F1": 0.9}
    assert torch.equal(toy.weights(), seen[1])


@pytest.mark.parametrize("grace", [{"warmup": 0.5}, {"min_steps": 15}])
def test_a_flat_score_early_on_costs_no_patience(tmp_path, grace):
    notes = Toy(tmp_path).fit(replace(SCHEDULE, patience=1, **grace), lambda: 0.4)
    assert (notes["epochs trained"], notes["best epoch"]) == (4, 4)


def test_the_rate_rises_and_then_falls_linearly(tmp_path):
    toy, biases = Toy(tmp_path), []
    bias = toy.network[0].bias

    def constant_slope(batch):
        biases.append(bias[0].item())
        return bias[0] * 1.0

    # Under a constant gradient Adam moves by exactly the rate. A bias does not decay.
    schedule = replace(SCHEDULE, epochs=1, learning_rate=0.6, warmup=0.4, weight_decay=0.5)
    toy.fit(schedule, loss=constant_slope)
    assert -np.diff([*biases, bias[0].item()]) == pytest.approx([0.3, 0.6, 0.6, 0.4, 0.2], abs=1e-5)


def test_loss_stopping_scores_only_while_the_loss_is_in_range(tmp_path):
    toy, scored_at = Toy(tmp_path), []
    losses = [0.9, 0.7, 0.5, 0.3, 0.3, 0.3, 0.2, 0.1, 0.1, 0.1]

    def score():
        scored_at.append(toy.steps)
        return float(toy.steps == 6)

    schedule = replace(SCHEDULE, epochs=2, loss_stopping=LossStopping(steps=2))
    notes = toy.fit(schedule, score, loss=lambda batch: 0 * toy.loss(batch) + losses[toy.steps - 1])
    assert scored_at == [4, 5, 6, 10]
    assert (notes["best epoch"], notes["checks in the loss range"]) == (1.2, 2)


def test_loss_stopping_says_when_it_never_applied(tmp_path, caplog):
    toy = Toy(tmp_path)
    notes = toy.fit(replace(SCHEDULE, loss_stopping=LossStopping(8, 9, 2)), toy.accuracy)
    assert notes["checks in the loss range"] == 0
    assert "+Lt changed nothing" in caplog.text


@pytest.mark.parametrize("steps", [3, 10, 13])
def test_a_killed_fit_resumes_to_the_same_result(tmp_path, every_step_saved, steps):
    schedule = replace(SCHEDULE, patience=2, loss_stopping=LossStopping(0, 0.6, 4))
    unbroken = Toy(tmp_path / "unbroken")
    expected = unbroken.fit(schedule, unbroken.accuracy)

    killed = Toy(tmp_path / "broken", dies_after=steps)
    with pytest.raises(Killed):
        killed.fit(schedule, killed.accuracy)
    resumed = Toy(tmp_path / "broken")
    assert resumed.fit(schedule, resumed.accuracy) == expected
    assert resumed.steps == unbroken.steps - steps
    assert torch.equal(resumed.weights(), unbroken.weights())


def test_another_fits_checkpoint_is_not_continued(tmp_path, every_step_saved, caplog):
    Toy(tmp_path).fit(seed=1)
    other = Toy(tmp_path)
    other.fit(seed=2)
    assert other.steps == 30
    assert "other settings or rows" in caplog.text


def test_a_damaged_checkpoint_is_not_continued(tmp_path, caplog):
    (tmp_path / "checkpoint.safetensors").write_bytes(b"cut short")
    assert Toy(tmp_path).fit() == {"epochs trained": 6}
    assert "damaged" in caplog.text


@pytest.mark.parametrize(("asked", "present"), [(True, True), (True, False), (False, True)])
def test_bf16_needs_both_the_wish_and_the_hardware(tmp_path, monkeypatch, asked, present):
    monkeypatch.setattr(loop, "has_bf16", lambda device: present)
    toy = Toy(tmp_path)
    toy.fit(replace(SCHEDULE, epochs=1, bf16=asked))
    assert toy.dtype == (torch.bfloat16 if asked and present else torch.float32)


def test_a_batch_computed_in_parts_gives_the_same_step(tmp_path):
    whole, in_parts = Toy(tmp_path), Toy(tmp_path)
    whole.network[1].p = in_parts.network[1].p = 0
    whole.fit()
    in_parts.fit(replace(SCHEDULE, tokens_at_once=15))
    assert in_parts.steps > 2 * whole.steps
    torch.testing.assert_close(in_parts.weights(), whole.weights(), atol=1e-4, rtol=0)


def test_divergence_is_reported(tmp_path):
    toy = Toy(tmp_path)
    with pytest.raises(AffrontError, match="Lower its learning_rate"):
        toy.fit(loss=lambda batch: toy.loss(batch) * float("nan"))
