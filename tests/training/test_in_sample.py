import numpy as np
import pytest

import affront as api
from affront import AffrontError
from tests import toy

TRAIN, TEST = toy.rare_class(800), toy.rare_class(840, seed=1)


def table(rows):
    return {"id": rows.ids, "text": rows.texts, "label": rows.labels["a"]}


def guesses(rows, wrong):
    """The gold labels, but that so many of each class are swapped."""
    labels = rows.labels["a"].copy()
    labels[np.r_[np.flatnonzero(labels)[:wrong], np.flatnonzero(1 - labels)[:wrong]]] ^= 1
    return {"id": rows.ids, "label": labels}


def run(wrong, wrong_on_test=None, others=("word1-L2",), **keys):
    member = {"notation": "File", "predictions": guesses(TRAIN, wrong), **keys}
    test = None
    if wrong_on_test is not None:
        test, member["test_predictions"] = table(TEST), guesses(TEST, wrong_on_test)
    return api.run([member, *others], table(TRAIN), test, folds=2, workers=1)


@pytest.mark.parametrize("arguments", [(5,), (5, 60), (30, 70), (0, 0), (2, None, ())], ids=str)
def test_a_file_that_is_too_good_stops_the_run(arguments):
    with pytest.raises(AffrontError, match=r"too good to be out of fold.*out_of_fold = true"):
        run(*arguments)


@pytest.mark.parametrize(
    ("arguments", "keys"), [((35,), {}), ((5, 7), {}), ((5,), {"out_of_fold": True})]
)
def test_a_file_is_taken_if_it_is_credible_borne_out_or_vouched_for(arguments, keys):
    member = next(row for row in run(*arguments, **keys).scores if row["system"] == "File")
    assert np.trace(member["confusion"]) == len(TRAIN) - 2 * arguments[0]


def test_a_study_stops_too():
    spec = {"members": [{"notation": "File", "predictions": guesses(TRAIN, 1)}]}
    with pytest.raises(AffrontError, match="too good"):
        api.study(spec, train=table(TRAIN))
