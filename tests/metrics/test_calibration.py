import numpy as np
import pytest
from scipy.special import softmax

from affront.metrics.calibration import apply_scaling, fit_scaling


def test_recovers_the_temperature_and_shifts_that_made_the_labels():
    random = np.random.default_rng(0)
    scores = random.normal(size=(20_000, 3))
    truth = softmax(2 * scores + [0, 1, -1], axis=1)
    labels = (truth.cumsum(1) < random.random((len(scores), 1))).sum(1)
    scaling = fit_scaling(scores, labels)
    assert np.abs(apply_scaling(scores, scaling) - truth).max() < 0.03
    assert fit_scaling(scores, labels, shift=False)[1:].tolist() == [0, 0, 0]


def test_a_few_separable_rows_buy_no_certainty():
    scores = np.array([[1.0, -1], [1, -1], [-1, 1], [-1, 1]])
    scaling = fit_scaling(scores, np.array([0, 0, 1, 1]))
    assert apply_scaling(scores, scaling).max() == pytest.approx(0.75, abs=0.01)
