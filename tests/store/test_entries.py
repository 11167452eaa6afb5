"""What the store reuses, and what it must not."""

from dataclasses import replace

import numpy as np
import pytest

from affront.data.dataset import Corpus
from affront.features.normalised import Normaliser
from affront.lexicons.lexicon import load_lexicon
from affront.models.blueprint import Blueprint
from affront.recipes.plan import make_plan
from affront.store import entries as storing
from affront.store.entries import Store
from affront.training import workers
from affront.training.keys import member_inputs
from affront.training.leaks import without_leaks
from affront.training.running import run_recipe
from tests import toy

# A test that repeats a training text would change the training rows.
CORPUS = without_leaks(toy.corpus(noise=0.3), toy.recipe())[0]
FOUR = [{"notation": "SVM", "name": f"C={C}", "C": C} for C in (0.01, 0.1, 1, 10)]


def trained(store, *members, corpus=CORPUS, **keys):
    return run_recipe(toy.recipe(*members, **{"tasks": ["a"], **keys}), corpus, store).trained


def test_the_combiner_names_other_members_and_new_test_sets_need_no_training(store):
    assert trained(store, "SVM", "word1-L2") == 6
    assert trained(store, "SVM", "word1-L2", combiner="mSVM-L1") == 0
    assert trained(store, {"notation": "svm", "name": "mine", "C": 0.1}) == 0
    elsewhere = Corpus(replace(CORPUS.train, name="moved"), (toy.hierarchy(12, seed=5),))
    assert trained(store, "SVM", corpus=elsewhere) == 0
    assert trained(store, "SVM", tasks=["a", "b"]) == 3


def test_stored_fits_read_only_the_new_test_texts_and_answer_alike(store, tmp_path, monkeypatch):
    recipe = toy.recipe("SVM+F", "SVM", tasks=["a"])
    corpus = Corpus(CORPUS.train, (*CORPUS.tests, toy.hierarchy(12, seed=5)))
    fresh = run_recipe(recipe, corpus, Store(tmp_path / "other"))
    run_recipe(recipe, Corpus(CORPUS.train), store)
    read, normalise = set(), Normaliser._normalise
    monkeypatch.setattr(Normaliser, "_normalise", lambda self, t: read.add(t) or normalise(self, t))
    again = run_recipe(recipe, corpus, store)
    assert read == {text for test in corpus.tests for text in test.texts}
    for first, second in zip(fresh.members, again.members, strict=True):
        assert np.vstack(second.tests) == pytest.approx(np.vstack(first.tests), abs=1e-6)


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"regime": "unb"},
        {"normaliser": "guir"},
        {"lexicon": {"builtin": False}},
        {"lexicon": {"language": "da"}},
    ],
)
def test_whatever_shapes_a_fit_is_in_its_key(store, change):
    trained(store)
    assert trained(store, **change) == 3


def test_two_edited_rows_give_new_scores(store):
    before = run_recipe(toy.recipe(tasks=["a"]), CORPUS, store)
    train = replace(CORPUS.train, texts=["stupid idiot", "stupid stupid", *CORPUS.train.texts[2:]])
    after = run_recipe(toy.recipe(tasks=["a"]), Corpus(train), store)
    assert after.trained
    assert (after.predictions[0].votes[:2, 0, 1] > before.predictions[0].votes[:2, 0, 1]).all()


def test_an_edited_word_list_is_noticed(store, tmp_path):
    words = tmp_path / "mine.txt"
    for content in ("weather\n", "company\n"):
        words.write_text(content)
        assert trained(store, "SVM+F", lexicon={"lists": [str(words)]}) == 3


def test_a_run_killed_after_two_of_four_members_trains_the_other_two(store, tmp_path, monkeypatch):
    recipe, run_job, done = toy.recipe(*FOUR, tasks=["a"]), workers.run_job, []

    def dying(*arguments):
        if len(done) == 2 * 3:
            raise KeyboardInterrupt
        done.append(run_job(*arguments))
        return done[-1]

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(workers, "run_job", dying)
        run_recipe(recipe, CORPUS, store)
    resumed = run_recipe(recipe, CORPUS, store)
    unbroken = run_recipe(recipe, CORPUS, Store(tmp_path / "other"))
    assert (resumed.trained, unbroken.trained) == (2 * 3, 4 * 3)
    assert [r.to_json() for r in resumed.results] == [r.to_json() for r in unbroken.results]


@pytest.mark.parametrize(("pattern", "refits"), [("*/arrays.*", 1), ("*/*/arrays.*", 0)])
def test_a_damaged_entry_is_made_again(store, caplog, pattern, refits):
    before = run_recipe(toy.recipe(tasks=["a"]), CORPUS, store)
    file = next((store.folder / "fits").glob(pattern))
    file.write_bytes(file.read_bytes()[:-9])
    after = run_recipe(toy.recipe(tasks=["a"]), CORPUS, store)
    assert after.trained == refits
    assert "damaged" in caplog.text
    assert np.array_equal(before.predictions[0].votes, after.predictions[0].votes)


def test_of_two_runs_that_store_one_fit_the_later_leaves_the_earlier_alone(store, monkeypatch):
    def overtaken(state, folder):
        monkeypatch.undo()
        store.put_fit("key", {"by": "earlier"}, {})
        store.put_predictions("key", "texts", {"a": np.ones(1)})
        storing.save_state(state, folder)

    monkeypatch.setattr(storing, "save_state", overtaken)
    store.put_fit("key", {"by": "later"}, {})
    assert store.predictions("key", "texts")["a"] == 1


@pytest.mark.parametrize(
    ("member", "reads_words", "reads_language"),
    [
        ({"notation": "MT"}, False, False),
        ({"notation": "BERT+Tkn"}, False, True),
        ({"notation": "GPT"}, True, True),
        ({"notation": "SVM", "normaliser": "none"}, False, False),
        ({"notation": "mSVM-L2", "normaliser": "guir"}, False, True),
        ({"notation": "RF+F", "normaliser": "none"}, True, True),
        (
            {"notation": "RF+F", "normaliser": "none", "feature_groups": ["graphemics"]},
            False,
            False,
        ),
        ({"notation": "T+FT+F", "normaliser": "none"}, True, True),
        ({"notation": "Student"}, True, True),
    ],
    ids=str,
)
def test_the_lexicon_is_in_a_key_as_far_as_it_is_read(member, reads_words, reads_language):
    (planned,) = make_plan(toy.recipe(member), (toy.TASK,)).members

    def inputs(**changes):
        lexicon = replace(load_lexicon(), **changes)
        return member_inputs(
            Blueprint(planned.notation.kind, planned.settings, (toy.TASK,), lexicon)
        )

    assert (inputs() != inputs(entries=load_lexicon().entries[1:])) == reads_words
    assert (inputs() != inputs(language="da")) == reads_language


def test_a_setting_without_effect_is_in_no_key(store):
    trained(store, "SVM")
    assert (
        trained(store, {"notation": "SVM", "feature_weight": 3, "feature_groups": ["mined"]}) == 0
    )
    trained(store, "SVM+F")
    assert trained(store, {"notation": "SVM+F", "feature_weight": 3}) == 3
