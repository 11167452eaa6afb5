"""What users stored in each numbered format still opens. These fixtures are never made again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from affront import ablate
from affront._base.folders import check_replaceable
from affront.data.tables import NO_OPTIONS
from affront.data.tasks import OLID_TASKS
from affront.experiment.plan import make_plan
from affront.experiment.recipe import load_recipe
from affront.experiment.recorded import load_predictions
from affront.experiment.saving import load_model
from affront.studies.cells import list_cells
from affront.studies.spec import load_spec

FORMAT_1 = Path(__file__).parent / "formats/1"


@pytest.mark.parametrize(("run", "tasks"), [("run", 2), ("multitask", 3)])
def test_a_model_gives_the_answers_that_it_gave_when_it_was_saved(run, tasks):
    model, recorded = load_model(FORMAT_1 / run), load_predictions(FORMAT_1 / run)
    tests = [each for each in recorded.predictions if each.split == "test"]
    assert len(tests) == tasks
    for test in tests:
        found = model.decide(test.rows.texts, [test.task])[test.task.name]
        assert found.probabilities == pytest.approx(test.ensemble.probabilities, abs=1e-4)
        assert np.array_equal(found.labels, test.ensemble.labels)


@pytest.mark.parametrize("run", ["run", "multitask"])
def test_a_run_folder_can_be_ablated_and_is_known_as_ours(run, tmp_path):
    scores = json.loads((FORMAT_1 / run / "scores.json").read_text())
    (saved,) = (
        r for r in scores if (r["system"], r["task"], r["split"]) == ("ensemble", "a", "oof")
    )
    assert ablate(FORMAT_1 / run)["alone"][0]["second_f1"] == pytest.approx(saved["macro_f1"])
    check_replaceable(shutil.copytree(FORMAT_1 / run, tmp_path / "run"), "run")


@pytest.mark.parametrize(("recipe", "run"), [("recipe", "run"), ("multitask", "multitask")])
def test_a_recipe_means_what_it_meant(recipe, run):
    written, filled = (
        make_plan(load_recipe(FORMAT_1 / name), OLID_TASKS).members
        for name in (f"{recipe}.toml", f"{run}/recipe.toml")
    )
    assert [vars(member) for member in written] == [vars(member) for member in filled]


def test_a_spec_has_its_cells():
    assert len(list_cells(load_spec(FORMAT_1 / "study.toml"), NO_OPTIONS)) == 8
