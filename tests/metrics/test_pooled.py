from dataclasses import astuple

import numpy as np
import pytest

from affront.metrics import resampling
from affront.metrics.paired import holm, paired_difference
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
    assert astuple(pooled_score(GOLD, np.array([one] * 5), 2)) == pytest.approx(expected, abs=0.003)
    found = pooled_difference(GOLD, np.array([one] * 5), np.array([other] * 5), 2)
    assert vars(found) == pytest.approx(vars(paired_difference(GOLD, one, other, 2)), abs=0.02)


def test_seeds_that_disagree_widen_the_interval():
    predicted = answers([0.6, 0.9, 0.6, 0.9])
    mean, low, high = astuple(pooled_score(GOLD, predicted, 2))
    assert mean == pytest.approx(np.mean([macro_f1(GOLD, own, 2) for own in predicted]))
    assert high - low > 0.25


def test_one_lucky_seed_puts_no_system_ahead():
    others = answers([0.7] * 3)
    lucky = np.vstack([GOLD, others[1:]])
    assert pooled_difference(GOLD, lucky, others, 2).p > 0.05
    assert pooled_difference(GOLD, answers([0.95] * 3, seed=1), others, 2).p < 0.01


def test_a_seed_counts_only_the_rows_that_it_scored():
    predicted = np.where([np.arange(400) < 200, np.arange(400) >= 200], GOLD, -1)
    assert astuple(pooled_score(GOLD, predicted, 2)) == (1, 1, 1)


def test_the_interval_covers_the_mean_of_all_seeds(monkeypatch):
    monkeypatch.setattr(resampling, "RESAMPLES", 500)
    random = np.random.default_rng(0)
    trials = (answers(random.normal(0.75, 0.03, 5), seed) for seed in range(100))
    intervals = [astuple(pooled_score(GOLD, predicted, 2))[1:] for predicted in trials]
    assert np.mean([low < 0.75 < high for low, high in intervals]) >= 0.9


@pytest.fixture
def verdicts(monkeypatch):
    """The share of trials on 3,000 rows in which two systems are told apart.

    All fits find the same rows hard, so the seeds' luck does not drown in that of the rows.
    """
    monkeypatch.setattr(resampling, "RESAMPLES", 500)
    random, gold = np.random.default_rng(0), np.arange(3000) % 2

    def told_apart(seeds, deviation, gap):
        hardness = random.random(len(gold))
        skills = random.normal([[[0.75 + gap]], [[0.75]]], deviation, (2, seeds, 1))
        return pooled_difference(gold, *np.where(hardness < skills, gold, 1 - gold), 2).p < 0.05

    return lambda trials, *conditions: np.mean([told_apart(*conditions) for _ in range(trials)])


@pytest.mark.parametrize(("seeds", "deviation"), [(2, 0.01), (2, 0.02), (3, 0.01), (3, 0.02)])
def test_equal_systems_are_seldom_told_apart(verdicts, seeds, deviation):
    assert verdicts(400, seeds, deviation, 0) <= 0.07


def test_five_seeds_find_a_real_gap(verdicts):
    assert verdicts(50, 5, 0.01, 0.05) >= 0.8


@pytest.mark.parametrize("seeds", [1, 2, 3])
def test_a_wide_gap_survives_any_number_of_contrasts(seeds):
    gold = np.arange(3000) % 2
    luck = np.random.default_rng(0).random((2, seeds, len(gold)))
    first, second = np.where(luck < np.array([0.87, 0.6])[:, None, None], gold, 1 - gold)
    assert holm([pooled_difference(gold, first, second, 2).p] * 1000)[0] < 0.05
