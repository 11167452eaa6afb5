import numpy as np
import pytest
from sklearn import metrics

from affront.metrics.probabilities import auc, cross_entropies
from affront.metrics.scores import class_f1


def rows(n_classes, seed=0, size=200):
    """Probabilities with many ties, and labels drawn from them."""
    random = np.random.default_rng(seed)
    given = random.integers(1, 6, (size, n_classes)) ** 3.0
    given /= given.sum(1, keepdims=True)
    return random.multinomial(1, given).argmax(1), given


@pytest.mark.parametrize("n_classes", [2, 4])
def test_against_scikit_learn(n_classes):
    gold, given = rows(n_classes)
    expected = metrics.roc_auc_score(
        gold, given if n_classes > 2 else given[:, 1], multi_class="ovr"
    )
    assert auc(gold, given, None).value == pytest.approx(expected)
    losses = cross_entropies(np.eye(n_classes)[gold], given)
    assert losses.mean() == pytest.approx(metrics.log_loss(gold, given))
    found = class_f1(gold, given.argmax(1), n_classes, 1, None).value
    assert found == pytest.approx(metrics.f1_score(gold, given.argmax(1), average=None)[1])


def test_the_interval_of_auc_covers():
    truth = auc(*rows(2, size=200_000), None).value
    found = [auc(*rows(2, seed), None) for seed in range(1, 400)]
    assert np.mean([each.low < truth < each.high for each in found]) == pytest.approx(
        0.95, abs=0.03
    )


def test_one_class_has_no_auc():
    assert auc(np.zeros(5, int), np.full((5, 2), 0.5), None) is None
