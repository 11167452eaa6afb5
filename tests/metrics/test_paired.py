import numpy as np
import pytest
from scipy import stats

from affront.metrics import resampling
from affront.metrics.paired import holm, paired_difference
from affront.metrics.scores import macro_f1, score


def answers(random, rows, *skills):
    """Gold labels, and for each skill a system. They tend to fail on the same rows."""
    gold, ease = random.choice(3, rows, p=[0.6, 0.28, 0.12]), random.random(rows)
    return gold, *(
        np.where(ease + random.normal(0, 0.2, rows) < skill, gold, random.choice(3, rows))
        for skill in skills
    )


@pytest.fixture
def fewer_resamples(monkeypatch):
    monkeypatch.setattr(resampling, "RESAMPLES", 1000)


def test_agrees_with_scipy():
    gold, first, second = answers(np.random.default_rng(0), 250, 0.65, 0.55)

    def gap(gold, first, second):
        return macro_f1(gold, first, 3) - macro_f1(gold, second, 3)

    ours = paired_difference(gold, first, second, 3)
    drawn = stats.bootstrap((gold, first, second), gap, paired=True, method="percentile", rng=0)
    permuted = stats.permutation_test(
        (first, second), lambda a, b: gap(gold, a, b), permutation_type="samples", rng=0
    )
    assert ours.first - ours.second == pytest.approx(gap(gold, first, second))
    assert (ours.low, ours.high) == pytest.approx(drawn.confidence_interval, abs=0.005)
    assert 0.01 < ours.p == pytest.approx(permuted.pvalue, abs=0.015)


def test_equal_systems_differ_about_one_time_in_twenty(fewer_resamples):
    random = np.random.default_rng(1)
    p = [paired_difference(*answers(random, 300, 0.6, 0.6), 3, seed).p for seed in range(800)]
    assert np.mean(np.array(p) < 0.05) == pytest.approx(0.05, abs=0.02)


def test_95_percent_intervals_cover(fewer_resamples):
    random = np.random.default_rng(2)
    gold, *systems = answers(random, 1_000_000, 0.7, 0.6)
    first, second = (macro_f1(gold, system, 3) for system in systems)
    covered = []
    for seed in range(300):
        sample = answers(random, 300, 0.7, 0.6)
        both, one = paired_difference(*sample, 3, seed), score(*sample[:2], 3, seed)
        covered.append([both.low <= first - second <= both.high, one.low <= first <= one.high])
    assert np.mean(covered, axis=0) == pytest.approx(0.95, abs=0.03)


def test_a_system_does_not_differ_from_itself_even_with_rows_unanswered():
    gold, predicted = np.array([0, 1, 1, 0]), np.array([0, -1, 1, 1])
    found = paired_difference(gold, predicted, predicted, 2)
    assert (found.low, found.high, found.p) == (0, 0, 1)
    assert found.first == pytest.approx(macro_f1(gold, predicted, 2))


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.9, 0.6]) == [1, 1]
    assert holm([]) == []
