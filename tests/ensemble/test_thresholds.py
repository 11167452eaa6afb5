import numpy as np
import pytest
from sklearn.metrics import precision_score, recall_score

from affront.ensemble.offsets import decide
from affront.ensemble.thresholds import share_offsets, thresholds


@pytest.mark.parametrize("shares", [(0.58, 0.42), (1, 0), (0.2, 0.7, 0.1), (0.5, 0, 0.5)])
def test_each_class_gets_its_share(shares):
    probabilities = np.random.default_rng(0).dirichlet([5, 1, 1][: len(shares)], 1000)
    labels = decide(probabilities, share_offsets(probabilities, np.array(shares)))
    assert np.bincount(labels, minlength=len(shares)) / 1000 == pytest.approx(shares, abs=0.002)


def test_a_threshold_gives_the_precision_and_recall_that_it_states():
    random = np.random.default_rng(0)
    chances = random.random(200).round(1)
    probabilities, gold = np.c_[1 - chances, chances], (random.random(200) < chances).astype(int)
    found = thresholds(probabilities, gold, 1)
    assert len(found) >= 10
    for threshold in found:
        labels = threshold.decide(probabilities)
        assert threshold.precision == pytest.approx(precision_score(gold, labels))
        assert threshold.recall == pytest.approx(recall_score(gold, labels))
