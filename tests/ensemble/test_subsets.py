from itertools import permutations

import numpy as np
import pytest
from scipy.special import softmax

from affront.ensemble.subsets import choose_subset, membership, shapley_values, subset_confusions
from affront.metrics.scores import confusion_f1, confusion_matrix


def noise(rows, members, seed=0):
    random = np.random.default_rng(seed)
    votes = softmax(random.normal(size=(rows, members, 2)), axis=2)
    return votes, random.integers(2, size=rows), np.arange(rows) % 5


def test_each_subset_is_the_soft_vote_of_its_members():
    votes, gold, folds = noise(100, 4)
    confusions = subset_confusions(votes, gold, folds)
    for inside, by_fold in list(zip(membership(4), confusions, strict=True))[1:]:
        voted = votes[:, inside].mean(1).argmax(1)
        assert np.array_equal(by_fold[2], confusion_matrix(gold[2::5], voted[2::5], 2))
    assert confusions[0].sum((0, 1)).max() == 100


def test_shapley_values_are_the_mean_gain_over_all_orders():
    worth, expected = np.random.default_rng(0).random(16), np.zeros(4)
    for order in permutations(range(4)):
        joined = np.cumsum([0, *(2**member for member in order)])
        expected[list(order)] += np.diff(worth[joined]) / 24
    assert shapley_values(worth) == pytest.approx(expected)


def test_choosing_among_noise_earns_nothing():
    flattered, earned = [], []
    for seed in range(20):
        confusions = subset_confusions(*noise(200, 7, seed))
        subset, by_fold = choose_subset(confusions, np.arange(1, 128))
        confusion = confusions[by_fold, np.arange(len(by_fold))].sum(0)
        flattered.append(confusion_f1(confusions[subset].sum(0)))
        earned.append(confusion_f1(confusion))
    assert np.mean(flattered) > 0.55
    assert np.mean(earned) == pytest.approx(0.5, abs=0.025)
