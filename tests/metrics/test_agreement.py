import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from affront.metrics.agreement import cohen_kappa, fleiss_interval, fleiss_kappa
from affront.metrics.scores import confusion_matrix


def test_fleiss_kappa_by_hand():
    # The raters agree in 2/3 of the pairs, and would in 1/2 by chance.
    assert fleiss_kappa(np.array([[3, 0], [0, 3], [2, 1], [1, 2]])) == pytest.approx(1 / 3)
    assert fleiss_kappa(np.array([[2, 0], [0, 9]])) == 1
    assert np.isnan(fleiss_kappa(np.array([[3, 0], [3, 0]])))


def test_random_raters_of_any_number_agree_only_by_chance():
    random = np.random.default_rng(0)
    low, high = fleiss_interval(random.multinomial(random.integers(2, 7, 3000), [0.7, 0.2, 0.1]))
    assert -0.04 < low < 0 < high < 0.04


def test_cohens_kappa_is_scikit_learns():
    first, second = np.random.default_rng(0).choice(3, (2, 50), p=[0.6, 0.3, 0.1])
    found = cohen_kappa(confusion_matrix(first, second, 3))
    assert found == pytest.approx(cohen_kappa_score(first, second))
