import numpy as np
import pytest
from scipy.special import softmax

from affront import AffrontError
from affront._base.state import load_state, save_state
from affront.ensemble.decider import Decider
from affront.ensemble.offsets import decide, fit_offsets
from affront.metrics.probabilities import cross_entropies
from affront.metrics.scores import macro_f1

COMBINERS = ["vote", "mSVM-L1", "mSVM-L2", "greedy"]


def votes(skills, rows=1500, shares=(0.7, 0.2, 0.1), seed=0):
    """Members that know nothing of the class shares, as after balanced training."""
    random = np.random.default_rng(seed)
    labels = random.choice(len(shares), rows, p=shares)
    signal = np.eye(len(shares))[labels][:, None] * np.array(skills)[:, None]
    return softmax(signal + random.normal(size=signal.shape), axis=2), labels


def cross_fitted(combiner, probabilities, labels):
    return Decider(combiner).cross_fit(probabilities, labels, np.arange(len(labels)) % 5)


@pytest.mark.parametrize("combiner", COMBINERS)
def test_independent_members_combine_to_a_better_calibrated_one(combiner):
    probabilities, labels = votes([1, 1, 1])
    decisions = cross_fitted(combiner, probabilities, labels)
    alone = max(macro_f1(labels, member, 3) for member in probabilities.argmax(2).T)
    assert macro_f1(labels, decisions.labels, 3) > alone + 0.1
    assert decisions.probabilities.mean(0) == pytest.approx(np.bincount(labels) / 1500, abs=0.01)


@pytest.mark.parametrize("combiner", COMBINERS[1:])
def test_a_learned_combiner_ignores_useless_members_and_a_vote_cannot(combiner):
    probabilities, labels = votes([2, 0, 0, 0, 0])
    learned, voted = (
        cross_fitted(name, probabilities, labels).labels for name in (combiner, "vote")
    )
    assert macro_f1(labels, learned, 3) > macro_f1(labels, voted, 3) + 0.1


@pytest.mark.parametrize("combiner", COMBINERS)
def test_a_fold_is_decided_without_its_own_labels(combiner):
    probabilities, labels = votes([1, 1], rows=200)
    changed = labels.copy()
    changed[::5] = (changed[::5] + 1) % 3
    first, second = (cross_fitted(combiner, probabilities, y) for y in (labels, changed))
    assert np.array_equal(first.probabilities[::5], second.probabilities[::5])
    assert np.array_equal(first.labels[::5], second.labels[::5])
    assert not np.array_equal(first.probabilities, second.probabilities)


@pytest.mark.parametrize("combiner", COMBINERS)
def test_saves_and_loads_even_if_a_class_was_never_seen(combiner, tmp_path):
    probabilities, labels = votes([2, 1], rows=60, shares=(0.5, 0, 0.5))
    fitted, loaded = Decider(combiner).fit(probabilities, labels), Decider(combiner)
    save_state(fitted.get_state(), tmp_path)
    loaded.set_state(load_state(tmp_path))
    before, after = fitted.decide(probabilities), loaded.decide(probabilities)
    assert np.array_equal(before.probabilities, after.probabilities)
    assert np.array_equal(before.labels, after.labels)


def test_offsets_come_close_to_the_best_threshold_for_a_rare_class():
    probabilities, labels = votes([1], rows=5000, shares=(0.95, 0.05))
    calibrated = Decider("vote").fit(probabilities, labels).decide(probabilities).probabilities
    best = max(macro_f1(labels, calibrated[:, 1] > t, 2) for t in np.linspace(0, 1, 201))
    reached = macro_f1(labels, decide(calibrated, fit_offsets(calibrated, labels)), 2)
    assert reached > best - 0.01
    assert reached > macro_f1(labels, calibrated.argmax(1), 2) + 0.05


def test_greedy_voting_sees_through_a_members_confidence_and_class_shares():
    probabilities, labels = votes([2, 2, 0.3])
    distorted = probabilities.copy()
    distorted[:, 0] = softmax(0.2 * np.log(probabilities[:, 0]) + [0, 2, 1], axis=1)
    plain, found = (Decider("greedy").fit(p, labels).combiner_ for p in (probabilities, distorted))
    assert found.weights_ == pytest.approx(plain.weights_, abs=0.03)
    assert min(found.weights_[:2]) > 0.25 > 0.05 > found.weights_[2]


def test_a_class_of_a_few_rows_gets_steadier_and_better_offsets():
    probabilities, labels = votes([1.5], rows=6000, shares=(0.9, 0.1))
    calibrated = Decider("vote").fit(probabilities, labels).decide(probabilities).probabilities
    scores = {"shares": [], "none": []}
    for rows in np.arange(6000).reshape(-1, 60):
        for fallback, own in scores.items():
            offsets = fit_offsets(calibrated[rows], labels[rows], fallback)
            own.append(macro_f1(labels, decide(calibrated, offsets), 2))
    assert np.mean(scores["shares"]) > np.mean(scores["none"]) + 0.01
    assert np.std(scores["shares"]) < np.std(scores["none"]) / 2
    assert np.array_equal(*(fit_offsets(calibrated, labels, fallback) for fallback in scores))


@pytest.mark.parametrize("combiner", ["mSVM-L1", "mSVM-L2"])
def test_on_few_rows_a_learned_combiner_is_as_good_as_the_plain_vote(combiner):
    probabilities, labels = votes([1] * 5, rows=6000, shares=[1 / 6] * 6)
    found = [
        macro_f1(
            labels,
            Decider(combiner).fit(probabilities[r], labels[r]).decide(probabilities).labels,
            6,
        )
        for r in np.arange(1200).reshape(-1, 120)
    ]
    assert np.mean(found) > macro_f1(labels, probabilities.mean(1).argmax(1), 6) - 0.02


def test_a_member_that_gives_only_labels_keeps_them():
    labels = (np.arange(100) < 30).astype(int)
    # It flags fewer rows than there are, and all others are equally sure.
    said = np.eye(2)[(np.arange(100) < 20).astype(int)][:, None]
    assert np.array_equal(Decider("vote").fit(said, labels).decide(said).labels, said[:, 0, 1])


@pytest.mark.parametrize("combiner", COMBINERS)
def test_calibration_aims_at_the_raters_where_there_are_any(combiner):
    random = np.random.default_rng(0)
    truth = random.beta(1, 1, 1000)
    raters = random.binomial(5, truth) / 5
    raters, labels = np.c_[1 - raters, raters], (raters > 0.5).astype(int)
    said = np.c_[1 - truth, truth]
    found = Decider(combiner).cross_fit(said[:, None], labels, np.arange(1000) % 5, None, raters)
    before, after = (cross_entropies(raters, own).mean() for own in (said, found.probabilities))
    assert after < before + 0.002


def test_an_unknown_combiner_is_an_error():
    with pytest.raises(AffrontError, match="Unknown combiner 'mSVM'"):
        Decider("mSVM").fit(np.full((4, 1, 2), 0.5), np.array([0, 1, 0, 1]))


def test_a_member_that_hardly_tells_rows_apart_still_answers_each_class():
    for seed in range(10):
        probabilities, labels = votes([0], rows=60, shares=(0.7, 0.3), seed=seed)
        answers = Decider("vote").fit(probabilities, labels).decide(probabilities).labels
        assert answers.mean() == pytest.approx(labels.mean(), abs=0.15)
