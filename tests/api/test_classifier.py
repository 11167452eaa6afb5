import json

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from affront import AffrontClassifier, AffrontError, predict
from tests import toy

ROWS = toy.hierarchy(60)
X, Y = ROWS.texts, np.array(["fine", "rude"])[ROWS.labels["a"]]


def test_a_clone_of_a_recipe_fits_in_a_pipeline():
    original = AffrontClassifier("quick", folds=2, settings={"trees": 10})
    lower = FunctionTransformer(lambda texts: [text.lower() for text in texts])
    pipeline = make_pipeline(lower, clone(original)).fit(X, Y)
    assert pipeline.predict(["SO NICE GOOD", "YOU STUPID IDIOT"]).tolist() == ["fine", "rude"]
    assert {row["system"] for row in pipeline[-1].scores_} >= {"RF+F", "ensemble"}
    with pytest.raises(NotFittedError):
        original.predict(X)


def test_grid_search_over_a_members_settings():
    grid = {"settings": [{"C": 0.1}, {"C": 1}], "regime": ["unb"]}
    search = GridSearchCV(AffrontClassifier("SVM", folds=2), grid, scoring="f1_macro", cv=2)
    assert search.fit(X, Y).best_score_ == 1


def test_columns_follow_the_classes_however_the_labels_sort_or_first_appear():
    model = AffrontClassifier("SVM", folds=2).fit(X, np.array([10, 9])[ROWS.labels["a"]])
    assert model.classes_.tolist() == [9, 10]
    assert model.predict_proba(["you stupid idiot", "nice good"]).argmax(1).tolist() == [0, 1]
    assert model.predict([]).shape == (0,)


@pytest.mark.parametrize(
    ("texts", "message"), [("one text", "list of strings"), ([None, *X[1:]], "row 0 is None")]
)
def test_other_input_than_strings_is_refused(texts, message):
    with pytest.raises(AffrontError, match=message):
        AffrontClassifier("SVM").fit(texts, Y)


@pytest.mark.parametrize("texts", [dict.fromkeys(X, 1), set(X), pd.DataFrame({"a": X, "b": X})])
def test_what_is_no_list_of_texts_is_refused(texts):
    for call in (predict, lambda texts: AffrontClassifier("SVM").fit(texts, Y)):
        with pytest.raises(AffrontError, match="list of strings, or one column"):
            call(texts)


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA, ""])
@pytest.mark.parametrize("container", [list, np.array, pd.Series])
def test_a_missing_label_is_no_class(gap, container):
    with pytest.raises(AffrontError, match="y has no label in row 55"):
        AffrontClassifier("SVM").fit(X, container([*Y[:55].tolist(), *[gap] * 5]))


def test_numpys_integers_and_single_columns_are_as_good_as_plain_ones():
    plain = AffrontClassifier("SVM", folds=2, seed=3).fit(X, Y)
    numbers = {"folds": np.int64(2), "seed": np.int32(3), "settings": {"min_texts": np.int64(2)}}
    other = AffrontClassifier("SVM", **numbers).fit(pd.DataFrame({"text": X}), pd.DataFrame(Y))
    assert np.array_equal(other.predict_proba(np.array(X)[:, None]), plain.predict_proba(X))
    assert predict(pd.DataFrame({"text": X[:2]})) == predict(X[:2])


def test_an_error_names_arguments_and_no_flag():
    with pytest.raises(AffrontError, match="set `folds` to 20") as error:
        AffrontClassifier("SVM", folds=30).fit(X, Y)
    assert "--" not in str(error.value)


@pytest.mark.parametrize("classes", [["fine", "rude"], [10, 9], [False, True], [0.0, 1.0]])
def test_it_is_saved_without_pickle_and_keeps_its_labels_types(classes, tmp_path):
    model = AffrontClassifier("SVM", folds=np.int64(2), settings={"C": 1})
    model.fit(X, np.array(classes)[ROWS.labels["a"]]).save(tmp_path / "saved")
    loaded = AffrontClassifier.load(tmp_path / "saved")
    assert loaded.predict(X).dtype == model.predict(X).dtype
    assert np.array_equal(loaded.predict(X), model.predict(X))
    assert np.array_equal(loaded.predict_proba(X), model.predict_proba(X))
    assert (loaded.get_params(), loaded.scores_) == (model.get_params(), model.scores_)
    assert predict(X, tmp_path / "saved") == predict(X, model)
    assert {file.suffix for file in tmp_path.rglob("*.*")} == {".json", ".safetensors"}


def test_swapped_classes_in_a_saved_classifier_are_noticed(tmp_path):
    file = AffrontClassifier("SVM", folds=2).fit(X, Y).save(tmp_path / "saved") / "classifier.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"classes": ["rude", "fine"]}))
    with pytest.raises(AffrontError, match="damaged"):
        AffrontClassifier.load(file.parent)


def test_groups_keep_an_authors_habits_from_flattering_the_score():
    authors = np.arange(240) // 6
    texts = [
        f"{text} by{n}" for text, n in zip(toy.no_signal(240, 0.5).texts, authors, strict=True)
    ]

    def score(groups):
        model = AffrontClassifier("word1-L2").fit(texts, authors % 2, groups)
        return model.scores_[-1]["macro_f1"]

    assert score(None) > 0.95
    assert score(pd.Series(authors).map("author {}".format)) < 0.65


@pytest.mark.parametrize(
    ("groups", "message"),
    [([1, 2], "list of 60 groups"), ([None] * 60, "no group in row 0"), (Y, "1 distinct group,")],
)
def test_groups_that_cannot_make_folds_are_refused(groups, message):
    with pytest.raises(AffrontError, match=message):
        AffrontClassifier("SVM").fit(X, Y, groups)
