import logging

import pytest
from sklearn.dummy import DummyClassifier

import affront
from affront.training.forecast import side_by_side
from affront.training.running import run_recipe, set_up
from affront.training.workers import Workload, on_this_machine
from tests import toy


def seconds(store, member, rows=300, cores=1):
    jobs = set_up(toy.recipe(member), toy.corpus(rows), store).jobs
    return Workload(jobs, store, on_this_machine(cores)).seconds


def test_more_work_takes_longer_and_stored_work_takes_nothing(store):
    forest = {"notation": "RF", "trees": 10}
    assert 0 < seconds(store, forest) < seconds(store, forest, rows=3000)
    assert seconds(store, forest) < seconds(store, forest | {"trees": 1000})
    run_recipe(toy.recipe(forest), toy.corpus(300), store)
    assert seconds(store, forest) == 0


def test_a_run_says_how_long_it_will_take_and_whose_time_it_cannot_know(store, caplog):
    affront.register("mine", DummyClassifier())
    with caplog.at_level(logging.INFO, "affront"):
        run_recipe(toy.recipe("SVM", "mine"), toy.corpus(), store)
    (line,) = (each for each in caplog.messages if each.startswith("This will take"))
    assert line.endswith("seconds, and the time of mine.")


@pytest.mark.parametrize(("cores", "expected"), [(1, 12), (2, 6), (8, 5)])
def test_jobs_share_the_cores(cores, expected):
    assert side_by_side([1, 5, 3, 3], cores) == expected
