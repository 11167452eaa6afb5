import time
from dataclasses import replace

import pytest
from scipy.special import softmax

from affront import AffrontError, ablate, compare
from affront.data.dataset import Corpus
from affront.encoders.trunk import Trunk
from affront.metrics.scores import macro_f1
from affront.reports.run_folder import write_run
from affront.studies.ablation import ablation_tables
from affront.training.running import run_recipe
from affront.training.saved_predictions import load_predictions
from tests import toy


def ablated(store, tmp_path, *members):
    run = run_recipe(toy.recipe(*members, tasks=["a"]), toy.corpus(120, noise=0.1), store)
    write_run(run, tmp_path / "run")
    return run, ablate(tmp_path / "run")


def test_a_useless_member_is_found_out(store, tmp_path):
    # No five words recur, so that view knows nothing.
    run, tables = ablated(store, tmp_path, "word5-L2", "SVM")
    oof, majority = run.predictions[0], run.results[0].score.macro_f1
    useless, useful = (row["value"] for row in tables["shapley"])
    assert useless + useful == pytest.approx(
        macro_f1(oof.gold, softmax(oof.alone, axis=2).mean(1).argmax(1), 2) - majority
    )
    assert useful > useless + 0.3
    assert [row["ahead"] for row in tables["leave_one_out"]] == ["cannot tell", "ensemble"]
    assert [row["ahead"] for row in tables["alone"]] == ["ensemble", "cannot tell"]
    assert [row["members"] for row in tables["best_subsets"]] == ["SVM", "word5-L2, SVM"]
    assert tables["agreement"][0]["kappa"] < 0.3
    assert [row["first"] for row in tables["combiners"]] == ["mSVM-L1", "mSVM-L2", "greedy"]
    costs = [row["seconds"] for row in tables["cost"]]
    assert costs == sorted(costs)


def test_one_member_has_nothing_to_leave_out(store, tmp_path):
    _, tables = ablated(store, tmp_path, "SVM")
    assert (tables["leave_one_out"], tables["agreement"]) == ([], [])
    assert tables["alone"][0]["difference"] == 0


def test_past_twelve_members_subsets_are_left_out_with_a_warning(store, tmp_path, caplog):
    _, tables = ablated(store, tmp_path, *({"notation": "SVM", "name": str(n)} for n in range(13)))
    assert (len(tables["leave_one_out"]), tables["shapley"]) == (13, [])
    assert "up to 12" in caplog.text


def test_a_folder_that_is_no_run_is_refused(tmp_path):
    with pytest.raises(AffrontError, match="is not a run"):
        ablate(tmp_path)


@pytest.mark.parametrize("combiner", ["vote", "mSVM-L2", "greedy"])
def test_an_ensemble_of_one_is_its_member(store, combiner):
    corpus = Corpus(toy.rare_class(), (toy.rare_class(seed=1),))
    run = run_recipe(toy.recipe(regime="unb", combiner=combiner), corpus, store)
    for split in ("oof", "test"):
        _, member, ensemble = (r.to_json() for r in run.results if r.split == split)
        assert member["confusion"] == ensemble["confusion"]
        assert member["raw"]["macro_f1"] < member["macro_f1"]


def test_run_compare_and_ablate_agree(store, tmp_path):
    recipe = toy.recipe("SVM", "word1-L2", regime="unb", combiner="mSVM-L2")
    run = run_recipe(recipe, Corpus(toy.rare_class()), store)
    write_run(run, folder := tmp_path / "run")
    scores, tables = {r.system: r.score.macro_f1 for r in run.results}, ablate(folder)
    for alone in tables["alone"]:
        (compared,) = compare(f"{folder}:{alone['first']}", folder)
        assert alone["first_f1"] == pytest.approx(scores[alone["first"]])
        for key in ("first_f1", "second_f1", "low", "high", "p"):
            assert compared[key] == pytest.approx(alone[key])
    best = tables["best_subsets"][0]
    assert best["when_chosen"] == pytest.approx(max(scores["SVM"], scores["word1-L2"]))


def test_a_frozen_pass_counts_once_towards_the_cost(bert, store, monkeypatch):
    body = Trunk.body
    monkeypatch.setattr(Trunk, "body", lambda own: time.sleep(1) or body(own))
    members = [
        {"notation": "SVM+S", "sentence_encoder": bert, "name": f"C={c}", "C": c} for c in (1, 2)
    ]
    recipe, corpus = toy.recipe(*members, tasks=["a"]), toy.corpus()
    # The second run has the pass from the store, and the third the fits too.
    run_recipe(toy.recipe(members[0] | {"C": 3}, tasks=["a"]), corpus, store)
    for _ in range(2):
        run = run_recipe(recipe, corpus, store)
        one, both = (
            row["seconds"] for row in ablation_tables(load_predictions(run))["best_subsets"]
        )
        fits = [member.seconds for member in run.members]
        assert one > min(fits) + 1
        assert min(fits) - 0.01 < both - one < max(fits) + 0.01


def test_subsets_are_chosen_by_the_f1_that_the_task_serves(store):
    rows = toy.rare_class()
    rows = replace(rows, tasks=(replace(toy.TASK, f1_of="OFF"),))
    run = run_recipe(toy.recipe("SVM", "word1-L2"), Corpus(rows), store)
    best = ablation_tables(load_predictions(run))["best_subsets"][0]
    alone = [row["class_f1"]["value"] for row in run.scores if "raw" in row]
    assert best["when_chosen"] == pytest.approx(max(alone))
