import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import f1_score, precision_recall_fscore_support

from affront.metrics.scores import class_scores, confusion_matrix, macro_f1, score

PAIRS = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=40)


@given(PAIRS)
def test_figures_agree_with_scikit_learn(pairs):
    gold, predicted = np.array(pairs).T
    assert macro_f1(gold, predicted, 4) == pytest.approx(f1_score(gold, predicted, average="macro"))
    theirs = precision_recall_fscore_support(gold, predicted, labels=range(4), zero_division=0)
    assert np.allclose(class_scores(confusion_matrix(gold, predicted, 4)), theirs[:3])


def test_no_answer_is_a_miss_and_no_class_of_its_own():
    assert macro_f1(np.array([0, 0, 1]), np.array([0, -1, 1]), 2) == pytest.approx((2 / 3 + 1) / 2)


def test_the_interval_agrees_with_scipys_bootstrap_over_rows():
    random = np.random.default_rng(0)
    gold = random.choice(3, 300, p=[0.6, 0.3, 0.1])
    predicted = np.where(random.random(300) < 0.6, gold, random.choice(3, 300))
    theirs = stats.bootstrap(
        (gold, predicted), lambda g, p: macro_f1(g, p, 3), paired=True, method="percentile", rng=0
    )
    ours = score(gold, predicted, 3)
    assert (ours.low, ours.high) == pytest.approx(theirs.confidence_interval, abs=0.004)
