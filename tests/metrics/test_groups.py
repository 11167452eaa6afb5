import numpy as np
import pytest

from affront.metrics.multilabel import micro_and_macro_f1
from affront.metrics.paired import paired_difference
from affront.metrics.pooled import pooled_difference, pooled_score
from affront.metrics.probabilities import auc, mean_of
from affront.metrics.scores import score, share_of

RANDOM = np.random.default_rng(0)
GOLD = RANDOM.integers(2, size=80)
FIRST, SECOND = (GOLD ^ (RANDOM.random(80) < wrong) for wrong in (0.2, 0.3))
GIVEN = RANDOM.dirichlet([1, 1], 80)


def figures(rows, groups):
    gold, first, second = GOLD[rows], FIRST[rows], SECOND[rows]
    seeds = np.stack([first, second])
    paired = paired_difference(gold, first, second, 2, groups=groups)
    pooled = pooled_difference(gold, seeds, seeds[[1, 1]], 2, groups)
    found = [
        score(gold, first, 2, groups=groups),
        paired,
        pooled,
        share_of(gold == first, groups),
        auc(gold, GIVEN[rows], groups),
        mean_of(GIVEN[rows, 0], groups)[0],
        *micro_and_macro_f1(np.c_[gold, second] == 1, np.c_[first, gold] == 1, groups),
    ]
    bounds = [bound for each in found for bound in (each.low, each.high)]
    return [*bounds, paired.p, *vars(pooled_score(gold, seeds, 2, groups)).values()]


def test_copies_within_a_group_add_no_certainty():
    once, copies = np.arange(80), np.arange(80).repeat(10)
    assert figures(copies, copies) == pytest.approx(figures(once, None), abs=0.02)
    assert figures(copies, None) != pytest.approx(figures(once, None), abs=0.02)


def test_equal_systems_seldom_differ_when_groups_are_swapped_whole():
    def p_values(seed):
        random, groups = np.random.default_rng(seed), np.arange(30).repeat(8)
        gold = random.integers(2, size=240)
        first, second = (gold ^ (random.random(240) < random.random(30)[groups] ** 2) for _ in "12")
        return [paired_difference(gold, first, second, 2, groups=own).p for own in (groups, None)]

    by_group, by_row = (np.array([p_values(seed) for seed in range(40)]) < 0.05).mean(0)
    assert by_group <= 0.1 < by_row
