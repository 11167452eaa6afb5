"""What users stored in each numbered format still opens. These fixtures are never made again."""

import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from affront import AffrontClassifier, AffrontError, ablate, compare, load
from affront import run as api_run
from affront._base.folders import check_replaceable
from affront.inference.saving import load_model
from affront.labels.known import OLID_TASKS
from affront.metrics.scores import macro_f1
from affront.models.finetuning.multitask import MultiTaskSettings
from affront.models.registry import load_plugin
from affront.recipes.plan import make_plan
from affront.recipes.recipe import load_recipe
from affront.studies.grid_cells import list_cells
from affront.studies.spec import load_spec
from affront.training.evaluation import combiner_folds
from affront.training.saved_predictions import load_predictions

FORMAT_1 = Path(__file__).parent / "formats/1"
FORMAT_2 = Path(__file__).parent / "formats/2"
FORMAT_3 = Path(__file__).parent / "formats/3"
FORMAT_4 = Path(__file__).parent / "formats/4"
FORMAT_5 = Path(__file__).parent / "formats/5"
FORMAT_6 = Path(__file__).parent / "formats/6"
FORMAT_7 = Path(__file__).parent / "formats/7"
FORMAT_8 = Path(__file__).parent / "formats/8"
FORMAT_9 = Path(__file__).parent / "formats/9"
RUNS = [FORMAT_1 / "run", FORMAT_1 / "multitask", FORMAT_2 / "run"]


@pytest.mark.parametrize(("run", "tasks"), list(zip(RUNS, [2, 3, 1], strict=True)))
def test_a_model_gives_the_answers_that_it_gave_when_it_was_saved(run, tasks):
    model, recorded = load_model(run), load_predictions(run)
    tests = [each for each in recorded.predictions if each.split == "test"]
    assert len(tests) == tasks
    for test in tests:
        found = model.decide(test.rows.texts, [test.task])[test.task.name]
        assert found.probabilities == pytest.approx(test.ensemble.probabilities, abs=1e-4)
        assert np.array_equal(found.labels, test.ensemble.labels)


@pytest.mark.parametrize("run", RUNS)
def test_a_run_folder_can_be_ablated_and_is_known_as_ours(run, tmp_path):
    scores = json.loads((run / "scores.json").read_text())
    (saved,) = (
        r for r in scores if (r["system"], r["task"], r["split"]) == ("ensemble", "a", "oof")
    )
    assert ablate(run)["alone"][0]["second_f1"] == pytest.approx(saved["macro_f1"])
    check_replaceable(shutil.copytree(run, tmp_path / "run"), "run")


@pytest.mark.parametrize("run", RUNS)
def test_every_saved_score_follows_from_the_saved_predictions(run):
    by_place = {(p.task.name, p.split): p for p in load_predictions(run).predictions}
    for row in json.loads((run / "scores.json").read_text()):
        own = by_place[row["task"], row["split"]]
        # Format 1 scored a member by its likeliest class.
        labels = own.labels | ({} if "raw" in row else own.raw_labels)
        if row["system"] != "majority":
            known = own.gold >= 0
            found = macro_f1(own.gold[known], labels[row["system"]][known], len(own.task.classes))
            assert found == pytest.approx(row["macro_f1"])


def test_an_old_runs_members_are_decided_as_its_ensemble_was():
    recorded = load_predictions(FORMAT_1 / "multitask")
    oof = recorded.predictions[0]
    rule, folds = recorded.rules["a"], combiner_folds(oof.rows, oof.task)
    assert np.array_equal(rule.cross_fit(oof.votes, oof.gold, folds).labels, oof.ensemble.labels)
    alone = rule.cross_fit(oof.votes[:, :1], oof.gold, folds).labels
    assert np.array_equal(oof.labels[oof.members[0]], alone)


def test_swapped_classes_show_in_an_old_model_too(tmp_path):
    file = shutil.copytree(FORMAT_1 / "multitask/model", tmp_path / "model") / "model.json"
    manifest = json.loads(file.read_text())
    manifest["tasks"][0]["classes"].reverse()
    file.write_text(json.dumps(manifest))
    with pytest.raises(AffrontError, match="damaged"):
        load_model(file.parent)


@pytest.mark.parametrize(("recipe", "run"), [("recipe", "run"), ("multitask", "multitask")])
def test_a_recipe_means_what_it_meant(recipe, run):
    written, filled = (
        make_plan(load_recipe(FORMAT_1 / name), OLID_TASKS).members
        for name in (f"{recipe}.toml", f"{run}/recipe.toml")
    )
    assert [vars(member) for member in written] == [vars(member) for member in filled]


def test_a_spec_has_its_cells():
    assert len(list_cells(load_spec(FORMAT_1 / "study.toml"))) == 8


@pytest.mark.parametrize("folder", [FORMAT_1, FORMAT_2, FORMAT_6])
def test_a_pickled_classifier_opens_in_a_process_that_has_imported_nothing(folder):
    expected = json.loads((folder / "classifier.json").read_text())
    code = f"""
import json, pickle, sys
model, texts = pickle.load(sys.stdin.buffer), {expected["texts"]}
print(json.dumps([model.predict(texts).tolist(), model.predict_proba(texts).tolist()]))
"""
    pickled = (folder / "classifier.pickle").read_bytes()
    labels, probabilities = json.loads(
        subprocess.check_output([sys.executable, "-c", code], input=pickled)
    )
    assert labels == expected["labels"]
    assert np.array(probabilities) == pytest.approx(np.array(expected["probabilities"]), abs=1e-6)


def test_a_model_with_members_from_outside_gives_the_answers_that_it_gave():
    load_plugin(FORMAT_3 / "plugin.py")
    run, tested = load(FORMAT_3 / "run"), load_predictions(FORMAT_3 / "run").predictions[-1]
    (file,) = (FORMAT_3 / "run/tables").glob("test_predictions-*.json")
    answers = run.predict({"id": tested.rows.ids, "text": tested.rows.texts}, predictions=file)
    expected = tested.ensemble.probabilities[:, 1]
    assert [row["a_OFF"] for row in answers] == pytest.approx(expected, abs=1e-6)
    assert ablate(run)["alone"][0]["second_f1"] == pytest.approx(run.scores[4]["macro_f1"])


def test_a_saved_classifier_gives_the_answers_that_it_gave():
    model, texts = (
        AffrontClassifier.load(FORMAT_3 / "classifier"),
        ["you stupid idiot", "nice good"],
    )
    assert model.predict(texts).tolist() == [9, 10]
    assert model.predict_proba(texts)[:, 0] == pytest.approx([0.972296, 0.012923], abs=1e-5)


def test_a_model_of_declared_tasks_gives_the_answers_that_it_gave(tmp_path):
    run, saved = load(FORMAT_4 / "run"), load_predictions(FORMAT_4 / "run").predictions
    posts = FORMAT_4 / "posts.csv"
    answers = {row["id"]: row for row in run.predict(posts)}
    for tested in (each for each in saved if each.split == "test"):
        task, own = tested.task, [answers[id_] for id_ in tested.rows.ids]
        given = [[row[f"{task.name}_{name}"] for name in task.classes] for row in own]
        assert given == pytest.approx(tested.ensemble.probabilities, abs=1e-6)
        for row, label in zip(own, tested.ensemble.labels, strict=True):
            assert row[task.name] in (None, task.classes[label])
    (row,) = compare(run, (run, "word1-L2"), task="rude")
    assert (row["measure"], "cross_entropy" in row) == ("F1 of rude", True)
    again = api_run(FORMAT_4 / "run/recipe.toml", posts, workers=1)
    assert again.tasks == run.tasks


def test_a_spec_that_declares_its_data_has_its_cells():
    assert len(list_cells(load_spec(FORMAT_4 / "study.toml"))) == 4


def test_a_model_on_a_trunk_gives_the_answers_that_it_gave(monkeypatch):
    # The fixture names its checkpoint by a relative path.
    monkeypatch.chdir(FORMAT_5)
    tested = load_predictions(FORMAT_5 / "run").predictions[-1]
    found = load_model(FORMAT_5 / "run").decide(tested.rows.texts)["a"]
    assert found.probabilities == pytest.approx(tested.ensemble.probabilities, abs=2e-3)


def test_an_export_in_int8_answers_as_the_run_that_it_came_from():
    tested = load_predictions(FORMAT_5 / "run").predictions[-1]
    found = load_model(FORMAT_6 / "export").decide(tested.rows.texts)["a"]
    assert found.probabilities == pytest.approx(tested.ensemble.probabilities, abs=0.03)


def test_a_token_head_marks_the_word_that_it_marked():
    tested = load_predictions(FORMAT_6 / "run").predictions[-1]
    found = load_model(FORMAT_6 / "run").decide(tested.rows.texts)["a"]
    assert found.probabilities == pytest.approx(tested.ensemble.probabilities, abs=2e-3)
    answer = load(FORMAT_6 / "run").predict("so is 1d10t day are stupid weather", spans=True)
    assert answer["spans"] == [[6, 11]]
    (member,) = make_plan(load_recipe(FORMAT_6 / "recipe.toml"), OLID_TASKS).members
    assert (member.settings.passage_length, len(member.settings.spans)) == (44, 1)


def test_a_recipe_and_a_spec_with_a_trunk_mean_what_they_meant():
    (member,) = make_plan(load_recipe(FORMAT_5 / "recipe.toml"), OLID_TASKS).members
    (saved,) = load_model(FORMAT_5 / "run").members
    paths = set(member.settings.locations)
    assert member.settings.model_dump(exclude=paths) == saved.blueprint.settings.model_dump(
        exclude=paths
    )
    assert len(list_cells(load_spec(FORMAT_5 / "study.toml"))) == 4


def test_settings_that_were_pickled_before_a_setting_existed_get_its_default():
    old = MultiTaskSettings(epochs=7)
    del vars(old)["frozen_layers"]
    assert pickle.loads(pickle.dumps(old)) == MultiTaskSettings(epochs=7)


def test_a_model_that_falls_back_on_the_vote_gives_the_answers_that_it_gave():
    load_plugin(FORMAT_3 / "plugin.py")
    folder = FORMAT_7 / "run"
    run, (oof, tested) = load(folder), load_predictions(folder).predictions
    (given,) = folder.glob("tables/test_predictions-*.json")
    found = run.predict({"id": tested.rows.ids, "text": tested.rows.texts}, predictions=given)
    assert [row["a_OFF"] for row in found] == pytest.approx(tested.ensemble.probabilities[:, 1])
    # The ablation decides anew by the run's own rule.
    tables = ablate(run)
    assert tables["combiners"][1]["first_f1"] == macro_f1(oof.gold, oof.ensemble.labels, 2)
    assert load_recipe(folder / "recipe.toml").data.shared_groups


def test_a_spec_with_a_recipes_keys_has_its_cells():
    cells = list_cells(load_spec(FORMAT_7 / "study.toml"))
    assert [(cell.label["regime"], cell.label["seed"]) for cell in cells] == [("sqrt", 3)] * 2


@pytest.mark.parametrize("folder", [FORMAT_2, FORMAT_3, FORMAT_4], ids=lambda path: path.name)
def test_an_old_runs_variants_are_decided_by_its_own_rule(folder):
    recorded = load_predictions(folder / "run")
    oof = recorded.predictions[0]
    folds = combiner_folds(oof.rows, oof.task)
    found = recorded.rules[oof.task.name].cross_fit(oof.votes, oof.gold, folds, None, oof.raters)
    assert np.array_equal(found.labels, oof.ensemble.labels)


def test_an_old_run_with_an_untimed_pass_is_ablated_without_costs(caplog):
    tables = ablate(FORMAT_5 / "run")
    assert (tables["cost"], tables["best_subsets"][0]["seconds"]) == ([], None)
    assert "no table of costs" in caplog.text


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="another Python has other bytecode")
def test_a_model_that_knows_its_lambdas_by_their_code_gives_the_answers_that_it_gave():
    load_plugin(FORMAT_6 / "plugin.py")
    found = load(FORMAT_6 / "lambdas").predict(["you stupid idiot he", "so nice good"])
    assert [row["label_OFF"] for row in found] == pytest.approx([0.908933, 0.122518], abs=1e-5)


def test_a_model_without_its_weightless_member_gives_the_answers_that_it_gave():
    load_plugin(FORMAT_6 / "plugin.py")
    model = load(FORMAT_8 / "model")
    found = model.predict({"title": ["you", "so"], "body": ["stupid idiot he", "nice good"]})
    assert [row["label_1"] for row in found] == pytest.approx([0.996022, 0.032565], abs=1e-5)
    again = api_run(FORMAT_8 / "recipe.toml", workers=1)
    assert (len(again.folds), again.trained.left_out) == (232, model.trained.left_out)


@pytest.mark.parametrize("folder", ["model", "export"])
def test_a_head_on_a_trunk_in_int8_gives_the_answers_that_it_gave(folder, monkeypatch):
    # The fixture names its checkpoint by a relative path.
    monkeypatch.chdir(FORMAT_9)
    found = load(FORMAT_9 / folder).predict(["you stupid idiot", "nice good day"])
    assert [row["a_OFF"] for row in found] == pytest.approx([0.970, 0.021], abs=0.01)
    (member,) = make_plan(load_recipe(FORMAT_9 / "recipe.toml"), OLID_TASKS).members
    assert (member.settings.layers, member.settings.precision) == ((1, 2), "int8")
