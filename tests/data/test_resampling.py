import numpy as np
import pytest

from affront import AffrontError
from affront.data.dataset import ABSENT
from affront.data.resampling import resample

LABELS = np.repeat([0, 1, 2, ABSENT], [100, 20, 5, 7])


@pytest.mark.parametrize(
    ("regime", "rows", "distinct", "weight"),
    [
        ("unb", [100, 20, 5], [100, 20, 5], [100, 20, 5]),
        ("full", [100, 100, 100], [100, 20, 5], [100, 100, 100]),
        ("balanced", [40, 40, 40], [40, 20, 5], [40, 40, 40]),
        ("weighted", [100, 20, 5], [100, 20, 5], [125 / 3] * 3),
    ],
)
def test_regimes(regime, rows, distinct, weight):
    sample = resample(LABELS, regime, seed=0)
    assert np.array_equal(LABELS[sample.rows], sample.labels)
    assert np.bincount(sample.labels).tolist() == rows
    assert np.bincount(sample.merged().labels).tolist() == distinct
    assert sample.class_weights(3) == pytest.approx(weight)
    assert sample.merged().class_weights(3) == pytest.approx(weight)


def test_the_seed_decides_the_draw():
    first, again, other = (resample(LABELS, "balanced", seed).rows.tolist() for seed in (0, 0, 1))
    assert first == again != other


def test_sqrt_weighs_a_class_by_the_inverse_root_of_its_size():
    sample = resample(np.repeat([0, 1], [90, 10]), "sqrt", seed=0)
    assert sample.weights[-1] / sample.weights[0] == pytest.approx(3)
    assert sample.weights.mean() == pytest.approx(1)


def test_an_unknown_regime_is_an_error():
    with pytest.raises(AffrontError, match="Did you mean 'weighted'"):
        resample(np.array([0, 1]), "weigted", 0)


@pytest.mark.parametrize("regime", ["balanced", "full", "unb", "weighted", "sqrt"])
def test_copies_give_each_class_the_share_that_weights_would(regime):
    sample = resample(np.repeat([0, 1, 2], [70, 23, 7]), regime, 0).merged()
    copies = sample.as_copies(0)
    assert set(copies.rows) == set(sample.rows)
    shares = sample.class_weights(3) / sample.weights.sum()
    assert np.bincount(copies.labels) / len(copies.rows) == pytest.approx(shares, abs=0.01)


@pytest.mark.parametrize("regime", ["balanced", "full"])
def test_a_lone_class_is_left_as_it_is(regime):
    assert resample(np.array([1, -1, 1]), regime, seed=0).rows.tolist() == [0, 2]
