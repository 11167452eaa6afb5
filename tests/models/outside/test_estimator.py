import argparse
import os
from functools import partial
from typing import ClassVar

import numpy as np
import pytest
import skops.io
from imblearn.pipeline import make_pipeline as with_sampler
from imblearn.under_sampling import RandomUnderSampler
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

import affront
from affront import AffrontError
from affront.data.dataset import Corpus
from affront.inference.saving import load_model, save_model
from affront.models.outside.estimator_state import estimator_from
from affront.models.registry import find_plugin
from affront.training.running import run_recipe
from tests import toy


def words(*steps, **options):
    return make_pipeline(TfidfVectorizer(**options), *steps)


def cut(text, length):
    return text[:length]


ESTIMATORS = {
    "margins": words(LinearSVC()),
    "unseeded": words(SGDClassifier()),
    "trees": words(SelectKBest(chi2, k=12), RandomForestClassifier(10)),
    "no weights": words(KNeighborsClassifier(3)),
    "calibrated": CalibratedClassifierCV(words(LinearSVC()), cv=2),
    "voting": VotingClassifier([("one", words(LinearSVC())), ("two", words(LinearSVC(C=3)))]),
    "sampler": with_sampler(TfidfVectorizer(), RandomUnderSampler(), LinearSVC()),
    "functions": make_pipeline(
        FunctionTransformer(lambda texts: [text.upper() for text in texts]),
        make_union(
            CountVectorizer(preprocessor=lambda text: text.lower()),
            CountVectorizer(preprocessor=partial(cut, length=80)),
            CountVectorizer(preprocessor=str.lower, tokenizer=str.split, token_pattern=None),
        ),
        MultinomialNB(),
    ),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ESTIMATORS)
def test_it_learns_and_is_saved_and_is_seeded(name, store, tmp_path):
    affront.register("mine", ESTIMATORS[name])
    recipe, corpus = toy.recipe("mine", tasks=["a", "c"], regime="weighted"), toy.corpus(120)
    run = run_recipe(recipe, corpus, store)
    assert min(row["macro_f1"] for row in run.scores if row["system"] == "mine") > 0.7
    save_model(run.model, tmp_path / "model")
    found = load_model(tmp_path / "model").votes(corpus.tests[0].texts)["c"]["mine"]
    assert found == pytest.approx(run.predictions[-1].votes[:, 0])
    again = run_recipe(recipe, corpus, type(store)(tmp_path / "other"))
    assert np.array_equal(again.predictions[0].votes, run.predictions[0].votes)


def test_its_predictions_are_scikit_learns_own_on_the_runs_folds(store):
    affront.register("mine", words(LogisticRegression()))
    rows = toy.hierarchy(90, noise=0.3)
    entry = {"notation": "mine", "tfidfvectorizer__ngram_range": [1, 2], "regime": "weighted"}
    run = run_recipe(toy.recipe(entry, tasks=["a"]), Corpus(rows), store)
    held, texts = run.folds.of_rows == 0, np.array(rows.texts)
    plain = words(LogisticRegression(class_weight="balanced"), ngram_range=(1, 2))
    expected = plain.fit(texts[~held], rows.labels["a"][~held]).predict_proba(texts[held])
    assert run.predictions[0].votes[held, 0] == pytest.approx(expected)


class Shares(ClassifierMixin, BaseEstimator):
    """It takes no weights, and lists its classes backwards."""

    def fit(self, X, y):
        self.classes_, self.shares_ = np.unique(y)[::-1], (np.bincount(y) / len(y))[::-1]
        return self

    def predict_proba(self, X):
        return np.tile(self.shares_, (len(X), 1))


@pytest.mark.parametrize(
    ("regime", "share"), [("unb", 1 / 8), ("full", 0.5), ("weighted", 0.5), ("sqrt", 0.274)]
)
def test_a_regime_reaches_one_without_weights_as_copies(regime, share, store):
    affront.register("mine", Shares())
    run = run_recipe(toy.recipe("mine", regime=regime), Corpus(toy.rare_class()), store)
    assert run.predictions[0].votes[:, 0, 1] == pytest.approx(share, abs=0.01)


class Holder(affront.Member):
    def fit(self, training):
        sample = training.samples["a"]
        self.model_ = words(MultinomialNB()).fit(training.texts.take(sample.rows), sample.labels)

    def predict_proba(self, texts):
        return {"a": self.model_.predict_proba(list(texts))}


def test_a_member_subclass_may_hold_one_too(store, tmp_path):
    affront.register("mine", Holder)
    save_model(
        run_recipe(toy.recipe("mine", tasks=["a"]), toy.corpus(), store).model, tmp_path / "m"
    )
    assert affront.predict("stupid idiot", tmp_path / "m")["a"] == "OFF"


class Rule(BaseEstimator):
    answers: ClassVar = ["NOT", "OFF"]

    def fit(self, X, y):
        return self

    def predict(self, X):
        return [self.answers["stupid" in text] for text in X]


def test_a_rule_may_answer_with_the_names_of_the_classes(store, monkeypatch):
    affront.register("rule", Rule())
    run = run_recipe(toy.recipe("rule", tasks=["a"]), toy.corpus(), store)
    assert run.scores[-1]["macro_f1"] == 1
    monkeypatch.setattr(Rule, "answers", ["fine", "rude"])
    with pytest.raises(AffrontError, match=r"rule failed in predict_proba.*answered (fine|rude)"):
        run_recipe(toy.recipe("rule", tasks=["a"]), toy.corpus(), store)


def test_an_unknown_parameter_is_refused_before_training():
    affront.register("mine", words(LogisticRegression()))
    with pytest.raises(AffrontError, match="Did you mean 'logisticregression__C'"):
        affront.run("mine", settings={"logisticregression_C": 3})


@pytest.mark.parametrize("claimed_as_own", [False, True])
@pytest.mark.parametrize("function", [os.system, eval, open, np.load, np.memmap])
def test_a_strangers_estimator_cannot_bring_a_function(function, claimed_as_own):
    affront.register("mine", ESTIMATORS["functions"])
    saved = skops.io.dumps(make_pipeline(FunctionTransformer(function), MultinomialNB()))
    own = skops.io.get_untrusted_types(data=saved) if claimed_as_own else []
    with pytest.raises(AffrontError, match=function.__name__):
        estimator_from({"skops": np.frombuffer(saved, np.uint8), "own": own}, find_plugin("mine"))


class Noting(Shares):
    def fit(self, X, y):
        self.log_ = argparse.Namespace(fitted=True)
        return super().fit(X, y)


def test_another_librarys_type_needs_the_users_word(store):
    recipe = toy.recipe("mine", tasks=["a"])
    affront.register("mine", Noting())
    with pytest.raises(AffrontError, match=r"holds argparse.Namespace.*trusted="):
        run_recipe(recipe, toy.corpus(), store)
    affront.register("mine", Noting(), trusted=["argparse.Namespace"])
    assert run_recipe(recipe, toy.corpus(), store).trained == 3
