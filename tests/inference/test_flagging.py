import json
from dataclasses import replace

import numpy as np
import pytest

from affront import AffrontError
from affront.data.dataset import ABSENT, Corpus
from affront.ensemble.decider import Decisions
from affront.inference.flagging import match_shares, wanted_shares
from affront.inference.model import applicable_labels
from affront.labels.known import OLID_TASKS
from affront.reports.run_folder import write_run
from affront.training.running import run_recipe
from tests import toy

USUAL = {"a": np.array([2, 1]), "b": np.array([9, 1]), "c": np.array([3, 6, 1])}


def test_unstated_classes_divide_the_rest_as_in_training():
    shares = wanted_shares(OLID_TASKS, USUAL, {"off": 0.5, "c.OTH": 0.4})
    assert np.concatenate([*shares.values()]) == pytest.approx([0.5, 0.5, 0.9, 0.1, 0.2, 0.4, 0.4])


@pytest.mark.parametrize(
    "stated", [{"OFF": 42}, {"OFF": -0.1}, {"OFF": 0.3, "NOT": 0.3}, {"OF": 1}]
)
def test_impossible_shares_are_refused(stated):
    with pytest.raises(AffrontError, match=r"add up to 1|Choose from"):
        wanted_shares(OLID_TASKS, USUAL, stated)


def test_a_child_is_matched_among_the_rows_that_its_parent_leaves_it():
    random = np.random.default_rng(0)
    tasks = OLID_TASKS[:2]
    decisions = {
        t.name: Decisions(random.dirichlet([1, 1], 300), np.zeros(300, int)) for t in tasks
    }
    matched = match_shares(tasks, decisions, wanted_shares(tasks, USUAL, {}))
    labels = applicable_labels(tasks, matched)["b"]
    assert [np.sum(labels == label) for label in (ABSENT, 0, 1)] == [200, 90, 10]


def test_matched_scores_stand_beside_the_plain_ones_and_read_no_test_label(store, tmp_path):
    corpus = toy.corpus(noise=0.2)
    recipe = toy.recipe(tasks=["a"], shares={"OFF": 0.2})
    run = run_recipe(recipe, corpus, store)
    write_run(run, tmp_path / "run")
    scores = json.loads((tmp_path / "run/scores.json").read_text())
    flagged = {s["system"]: np.sum(s["confusion"], 0)[1] for s in scores if s["split"] == "test"}
    assert flagged["ensemble, shares matched"] == 6 < flagged["ensemble"]
    names = sorted(path.name for path in (tmp_path / "run/submissions").iterdir())
    assert names == ["held_a.zip", "held_a_matched.zip"]

    blind = replace(corpus.tests[0], labels={t.name: np.full(30, ABSENT) for t in OLID_TASKS})
    again = run_recipe(recipe, Corpus(corpus.train, (blind,)), store)
    assert np.array_equal(again.predictions[1].matched.labels, run.predictions[1].matched.labels)


def test_submit_matches_a_stated_share(affront, toy_folder, tmp_path):
    file = toy.write_table(tmp_path / "test.csv", toy.hierarchy(40, seed=2))
    options = ["--model", toy_folder, "--task", "a", "--format", "tweeteval", "--out", "a.txt"]
    assert affront("submit", file, *options, "--share", "OFF=0.25").status == 0
    assert (tmp_path / "a.txt").read_text().count("1") == 10
