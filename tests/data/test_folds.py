from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from affront._base.errors import AffrontError
from affront.data.dataset import Corpus, Task
from affront.data.duplicates import duplicate_groups
from affront.data.folds import (
    assign_folds,
    check_class_sizes,
    draw_stratified,
    leaf_labels,
    set_aside,
)
from affront.training.splits import Splits, shared_folds
from tests import toy

ROWS = st.lists(st.tuples(st.integers(0, 2), st.integers(0, 25)), min_size=1, max_size=80)


def test_duplicates_agree_but_for_case_names_links_punctuation_and_spacing():
    texts = ["You clown!", "@USER you  CLOWN URL", "you, clown https://t.co/x", "you clowns", "🤡"]
    assert duplicate_groups(texts).tolist() == [0, 0, 0, 1, 2]


@given(ROWS, st.integers(2, 6))
def test_no_group_is_split(rows, n_folds):
    labels, groups = np.array(rows).T
    for side in (assign_folds(labels, groups, n_folds, 0), set_aside(labels, groups, 0)):
        assert all(len(set(side[groups == group])) == 1 for group in groups)


def test_every_leaf_is_spread_evenly_and_the_seed_decides():
    leaves, groups = leaf_labels(toy.hierarchy(200)), np.arange(200)
    folds = assign_folds(leaves, groups, 5, seed=1)
    assert len(set(leaves)) == 5
    assert all(np.ptp(np.bincount(folds[leaves == leaf], minlength=5)) <= 1 for leaf in set(leaves))
    assert np.array_equal(folds, assign_folds(leaves, groups, 5, seed=1))
    assert not np.array_equal(folds, assign_folds(leaves, groups, 5, seed=2))


def test_a_tenth_is_set_aside_but_never_a_whole_class():
    labels = np.repeat([0, 1, 2], [100, 2, 1])
    assert np.bincount(labels[set_aside(labels, np.arange(103), 0)]).tolist() == [10, 1]


def test_copies_do_not_make_a_class_large_enough():
    texts = [f"text {n}" for n in range(9)] + ["rare", "Rare!", "RARE", "rare."]
    rows = toy.dataset(texts, [0] * 9 + [1] * 4, Task("mood", ("calm", "cross")))
    with pytest.raises(AffrontError, match="'cross' of task 'mood' has 1 distinct text,"):
        check_class_sizes(rows, 3)


def test_a_draw_keeps_the_shares_and_every_class_and_lies_within_a_larger_one():
    labels = np.repeat([0, 1, 2], [800, 190, 10])
    small, large = (draw_stratified(labels, size, seed=0) for size in (10, 100))
    assert np.bincount(labels[large]).tolist() == [80, 19, 1]
    assert set(labels[small]) == {0, 1, 2}
    assert set(small) < set(large)


@pytest.mark.parametrize(("n_tasks", "n_classes"), [(8, 2), (30, 2), (1, 80)])
def test_many_tasks_or_classes_still_set_a_tenth_aside(n_tasks, n_classes):
    random = np.random.default_rng(0)
    tasks = tuple(Task(f"t{n}", tuple(map(str, range(n_classes)))) for n in range(n_tasks))
    labels = {task.name: random.permutation(np.arange(500) % n_classes) for task in tasks}
    rows = replace(toy.no_signal(500, 0.5), tasks=tasks, labels=labels)
    splits = Splits(
        Corpus(rows), shared_folds(rows, toy.recipe(folds=5)), rows.take(np.arange(0)), 0
    )
    assert 36 <= len(splits.split(0, with_dev=True).dev.texts) <= 45


def test_a_duplicate_joins_the_groups_of_its_two_authors():
    texts = ["one", "Two!", "two", "three", "four"]
    rows = replace(toy.dataset(texts, [0] * 5), together=np.array([0, 0, 1, 1, 2]))
    assert rows.groups.tolist() == [0, 0, 0, 0, 1]
    assert rows.take(np.array([0, 3, 2])).groups.tolist() == [0, 1, 1]
