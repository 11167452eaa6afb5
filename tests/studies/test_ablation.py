import pytest

from affront import AffrontError, ablate
from affront.experiment.run import run_recipe
from affront.metrics.scores import macro_f1
from affront.reports.run_folder import write_run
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
        macro_f1(oof.gold, oof.votes.mean(1).argmax(1), 2) - majority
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
