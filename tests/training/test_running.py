"""What a run's numbers must be able to promise."""

import tomllib
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from affront._base.errors import AffrontError
from affront.data.dataset import ABSENT, Corpus, Task
from affront.models.base import Member, Settings
from affront.recipes.recipe import Recipe
from affront.training.running import conclude, run_recipe, set_up
from affront.training.workers import complete, on_this_machine
from tests import toy

FOREST = {"notation": "RF+F", "trees": 20}


def test_every_system_is_scored_on_every_task_and_split(toy_run):
    scores = {(r.system, r.task.name, r.split): r.score for r in toy_run.results}
    assert len(scores) == 4 * 3 * 2
    assert [scores["ensemble", task, "oof"].confusion.sum() for task in "abc"] == [120, 80, 60]
    for task in "abc":
        assert scores["ensemble", task, "oof"].low > scores["majority", task, "oof"].high


@pytest.mark.parametrize("regime", ["balanced", "full"])
def test_oversampled_noise_stays_noise(store, regime):
    recipe = toy.recipe("SVM+F", FOREST, "char3-L2", regime=regime, combiner="mSVM-L2")
    (oof,) = run_recipe(recipe, Corpus(toy.no_signal(600, 0.1)), store).predictions
    for probabilities in [*oof.votes[:, :, 1].T, oof.ensemble.probabilities[:, 1]]:
        assert roc_auc_score(oof.gold, probabilities) == pytest.approx(0.5, abs=0.12)


@pytest.mark.parametrize("combiner", ["vote", "mSVM-L1", "mSVM-L2"])
def test_balanced_training_does_not_inflate_the_ensembles_probabilities(store, combiner):
    run = run_recipe(
        toy.recipe("SVM", FOREST, combiner=combiner), Corpus(toy.no_signal(600, 0.05)), store
    )
    (unseen,) = run.model.decide(toy.no_signal(200, 0, seed=1).texts).values()
    assert run.predictions[0].ensemble.probabilities[:, 1].mean() == pytest.approx(0.05, abs=0.01)
    assert unseen.probabilities[:, 1].mean() == pytest.approx(0.05, abs=0.02)


def test_a_held_out_folds_labels_change_no_prediction_for_it(tmp_path, store):
    rows, folds = toy.hierarchy(120, noise=0.3), np.arange(120) // 40
    changed = {name: np.r_[np.roll(y[:40], 1), y[40:]] for name, y in rows.labels.items()}
    mined = {"notation": "SVM+F", "feature_groups": ["mined", "perplexity"]}
    recipe = toy.recipe(mined, FOREST, {"notation": "mSVM-L2", "tasks": ["b"]})
    runs = []
    for place, train in enumerate([rows, replace(rows, labels=changed)]):
        # A store each, so that the second run cannot pass by reading the first one's fits.
        own = type(store)(tmp_path / str(place))
        experiment = set_up(recipe, Corpus(train), own, folds)
        complete([job for fits in experiment.fits for job in fits.jobs], own, on_this_machine(1))
        runs.append(conclude(experiment, own).members)
    for first, second in zip(*runs, strict=True):
        assert np.array_equal(first.out_of_fold[:40], second.out_of_fold[:40])
    assert not np.array_equal(runs[0][0].out_of_fold[40:], runs[1][0].out_of_fold[40:])


def test_a_class_too_small_is_named_before_any_training(store):
    task = Task("mood", ("calm", "cross", "odd"))
    rows = toy.dataset([f"text {n}" for n in range(81)], [0] * 40 + [1] * 40 + [2], task)
    with pytest.raises(AffrontError, match=r"Class 'odd'.*too few for 5 folds"):
        run_recipe(toy.recipe(folds=5), Corpus(rows), store)
    assert not store.folder.exists()


def test_a_member_on_one_fold_limits_every_score_to_that_fold(store):
    recipe = toy.recipe("SVM", FOREST | {"folds": 1}, tasks=["a"])
    run = run_recipe(recipe, toy.corpus(90), store)
    assert run.trained == 3 + 1
    assert {r.score.confusion.sum() for r in run.results if r.split == "oof"} == {30}


def test_a_members_seed_refits_it_on_the_same_folds(store):
    corpus = Corpus(toy.no_signal(200, 0.4))
    (alone,) = run_recipe(toy.recipe(FOREST, folds=2), corpus, store).predictions
    recipe = toy.recipe(FOREST, FOREST | {"seed": 1}, folds=2)
    run = run_recipe(recipe, corpus, store)
    (both,) = run.predictions
    assert (both.members, run.trained) == (["RF+F", "RF+F (seed 1)"], 2)
    assert np.array_equal(both.votes[:, 0], alone.votes[:, 0])
    assert not np.allclose(both.votes[:, 0], both.votes[:, 1])
    first, second = (fits.jobs[0] for fits in set_up(recipe, corpus, store).fits)
    assert first.targets.keys() == second.targets.keys()
    written = Recipe.model_validate(tomllib.loads(run.plan.to_toml()))
    assert run_recipe(written, corpus, store).trained == 0


def test_extra_rows_train_but_are_never_scored_and_lose_their_duplicates(store, tmp_path):
    corpus = toy.corpus()
    copies = [corpus.train.texts[0].upper(), f"@USER {corpus.tests[0].texts[0]}"]
    extra = toy.write_table(tmp_path / "more.csv", toy.dataset([*copies, "a new clown"], [1, 1, 1]))
    experiment = set_up(toy.recipe(tasks=["a"], extra=[str(extra)]), corpus, store)
    for job in experiment.fits[0].jobs:
        assert set(job.train.texts) - set(corpus.train.texts) == {"a new clown"}
        assert "a new clown" not in {
            t for rows in (job.dev.texts, *job.targets.values()) for t in rows
        }


def test_a_fit_predicts_only_the_test_sets_of_its_own_task(store):
    train, tests = toy.corpus().train, {}
    for seed, task in enumerate(train.tasks[:2], 1):
        rows = toy.hierarchy(30, seed=seed, name=f"of_{task.name}")
        tests[task.name] = replace(rows, tasks=(task,), labels={task.name: rows.labels[task.name]})
    recipe, corpus = toy.recipe(tasks=["a", "b"]), Corpus(train, tuple(tests.values()))
    for fits in set_up(recipe, corpus, store).fits:
        _, *predicted = map(list, fits.jobs[0].targets.values())
        assert predicted == [list(tests[fits.blueprint.tasks[0].name].texts)]
    run = run_recipe(recipe, corpus, store)
    for each in (each for each in run.predictions if each.split == "test"):
        decided = run.model.decide(each.rows.texts)[each.task.name]
        assert np.allclose(each.ensemble.probabilities, decided.probabilities)


def test_two_processes_give_the_numbers_of_one(tmp_path, store):
    recipe, corpus = toy.recipe("SVM+F", FOREST, tasks=["b"]), toy.corpus(noise=0.3)
    alone = run_recipe(recipe, corpus, store, workers=1)
    together = run_recipe(recipe, corpus, type(store)(tmp_path / "other"), workers=2)
    assert np.array_equal(alone.predictions[0].votes, together.predictions[0].votes)


class Prior(Member):
    """Predicts the class shares of its training rows, for all its tasks from one fit."""

    settings_type = Settings
    multi_task = True

    def fit(self, training):
        counts = {name: np.bincount(y[y != ABSENT]) for name, y in training.labels.items()}
        self.shares_ = {name: count / count.sum() for name, count in counts.items()}

    def predict_proba(self, texts):
        return {name: np.tile(shares, (len(texts), 1)) for name, shares in self.shares_.items()}

    def get_state(self):
        return self.shares_

    def set_state(self, state):
        self.shares_ = state


def test_a_multi_task_member_fits_once_per_fold_and_one_class_is_flagged(store, monkeypatch):
    monkeypatch.setattr("affront.models.classical.forest.Forest", Prior)
    run = run_recipe(toy.recipe("RF", "SVM"), toy.corpus(), store)
    assert run.trained == 3 + 3 * 3
    flagged = {r.system for r in run.results if r.task.name == "a" and r.score.predicts_one_class}
    assert flagged == {"majority", "RF"}
    assert list(run.model.decide(["you idiot"])) == ["a", "b", "c"]
