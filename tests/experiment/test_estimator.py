import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from affront import AffrontClassifier, AffrontError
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
