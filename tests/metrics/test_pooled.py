import numpy as np
import pytest

from affront.metrics import resampling
from affront.metrics.paired import paired_difference
from affront.metrics.pooled import pooled_difference, pooled_score
from affront.metrics.scores import macro_f1, score

GOLD = np.arange(400) % 2


def answers(accuracies, seed=0):
    right = np.random.default_rng(seed).random((len(accuracies), len(GOLD)))
    return np.where(right < np.array(accuracies)[:, None], GOLD, 1 - GOLD)


def test_seeds_that_agree_on_every_row_add_no_certainty():
    one, other = answers([0.8, 0.75])
    alone = score(GOLD, one, 2)
    expected = (alone.macro_f1, alone.low, alone.high)
    assert pooled_score(GOLD, np.array([one] * 5), 2) == pytest.approx(expected, abs=0.003)
    found = pooled_difference(GOLD, np.array([one] * 5), np.array([other] * 5), 2)
    assert vars(found) == pytest.approx(vars(paired_difference(GOLD, one, other, 2)), abs=0.02)


def test_seeds_that_disagree_widen_the_interval():
    predicted = answers([0.6, 0.9, 0.6, 0.9])
    mean, low, high = pooled_score(GOLD, predicted, 2)
    assert mean == pytest.approx(np.mean([macro_f1(GOLD, own, 2) for own in predicted]))
    assert high - low > 0.25


def test_one_lucky_seed_puts_no_system_ahead():
    others = answers([0.7] * 3)
    lucky = np.vstack([GOLD, others[1:]])
    assert pooled_difference(GOLD, lucky, others, 2).p > 0.05
    assert pooled_difference(GOLD, answers([0.8] * 3, seed=1), others, 2).p < 0.01


def test_a_seed_counts_only_the_rows_that_it_scored():
    predicted = np.where([np.arange(400) < 200, np.arange(400) >= 200], GOLD, -1)
    assert pooled_score(GOLD, predicted, 2) == (1, 1, 1)


def test_the_interval_covers_the_mean_of_all_seeds(monkeypatch):
    monkeypatch.setattr(resampling, "RESAMPLES", 500)
    random = np.random.default_rng(0)
    trials = (answers(random.normal(0.75, 0.03, 5), seed) for seed in range(100))
    intervals = [pooled_score(GOLD, predicted, 2)[1:] for predicted in trials]
    assert np.mean([low < 0.75 < high for low, high in intervals]) >= 0.9
