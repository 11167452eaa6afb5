import shutil
from dataclasses import replace

import numpy as np
import pytest

import affront
from affront import AffrontError
from affront.data.dataset import Corpus
from affront.encoders import hub
from affront.inference.saving import load_model, save_model
from affront.reports.run_folder import write_run
from affront.store.entries import Store
from affront.training.running import run_recipe, set_up
from tests import tiny, toy


@pytest.fixture(scope="module")
def head(tmp_path_factory):
    checkpoint = str(tiny.tiny_encoder(tmp_path_factory.mktemp("bert"), "bert"))
    sizes = {"layers": [1, 3], "width": 32, "batch_size": 8, "epochs": 8, "learning_rate": 5e-3}
    return {"notation": "Head", "checkpoint": checkpoint, "folds": 1, "bf16": False} | sizes


def test_it_learns_all_tasks_in_one_fit_and_its_saved_model_answers_alike(head, store, tmp_path):
    corpus = toy.corpus(240)
    run = run_recipe(toy.recipe(head), corpus, store)
    assert run.trained == 1
    tested = [each for each in run.predictions if each.split == "test"]
    for each in tested:
        known = each.gold >= 0
        assert (each.ensemble.labels == each.gold)[known].mean() > 0.7
    save_model(run.model, tmp_path / "model")
    shutil.rmtree(store.folder)
    model, texts = load_model(tmp_path / "model"), corpus.tests[0].texts
    together = model.decide(texts)["a"].probabilities
    assert together == pytest.approx(tested[0].ensemble.probabilities, abs=1e-4)
    beside_a_long_one = model.decide([texts[3], "what a day " * 30])["a"].probabilities[0]
    assert beside_a_long_one == pytest.approx(together[3], abs=1e-4)


def test_workers_give_the_same_numbers(head, tmp_path):
    recipe = toy.recipe(head | {"folds": 2, "epochs": 1})
    one, two = (run_recipe(recipe, toy.corpus(), Store(tmp_path / str(n)), n) for n in (1, 2))
    assert np.array_equal(one.members[0].tests[0], two.members[0].tests[0])


def test_a_second_run_loads_no_encoder(head, store, monkeypatch):
    run_recipe(toy.recipe(head | {"epochs": 1}), toy.corpus(), store)
    monkeypatch.delattr(hub, "load_network")
    assert run_recipe(toy.recipe(head | {"epochs": 1, "layers": 3}), toy.corpus(), store).trained


def test_it_tells_a_text_from_its_context(head, store):
    rows = toy.hierarchy(300)
    # Only the context says what the label is, and the text is another row's.
    rows = replace(rows, texts=rows.texts[::-1], contexts=rows.texts)
    run = run_recipe(toy.recipe(head | {"epochs": 15}, tasks=["a"]), Corpus(rows), store)
    assert run.results[-1].score.macro_f1 > 0.8


def test_the_regime_moves_its_probabilities(head, store):
    def mean_of_rare(regime):
        entry = head | {"regime": regime, "epochs": 1}
        run = run_recipe(toy.recipe(entry), Corpus(toy.no_signal(400, 0.1)), store)
        return np.nanmean(run.members[0].out_of_fold[:, 1])

    assert mean_of_rare("unb") < 0.25 < min(mean_of_rare("weighted"), mean_of_rare("full"))


def test_its_export_answers_alike_without_the_checkpoint(head, store, tmp_path):
    checkpoint = shutil.copytree(head["checkpoint"], tmp_path / "weights")
    entry = head | {
        "notation": "Head+F",
        "checkpoint": str(checkpoint),
        "folds": 2,
        "frozen_int8": False,
    }
    write_run(run_recipe(toy.recipe(entry), toy.corpus(), store), tmp_path / "run")
    found = affront.export(tmp_path / "run", tmp_path / "small")
    assert max(task["largest_difference"] for task in found) < 0.01
    expected = affront.predict("you stupid idiot", tmp_path / "run")["a_OFF"]
    shutil.rmtree(checkpoint)
    assert affront.predict("you stupid idiot", tmp_path / "small")["a_OFF"] == pytest.approx(
        expected, abs=0.01
    )


def test_heads_teach_a_student_from_one_pass(head, store, monkeypatch):
    members = [head | {"epochs": 3}, head | {"epochs": 3, "layers": 2, "name": "other"}]
    teacher = affront.run(members, store=store.folder, workers=1, tasks="a")
    loads, load = [], hub.load_network
    monkeypatch.setattr(hub, "load_network", lambda *given: loads.append(1) or load(*given))
    student = affront.distill(teacher, store=store.folder)
    assert len(loads) == 1
    assert student.scores[-1]["macro_f1"] > 0.5


def test_a_layer_that_the_checkpoint_lacks_is_refused(head, store):
    with pytest.raises(AffrontError, match="has 4 layers, and this member needs 5"):
        set_up(toy.recipe(head | {"layers": [2, 5]}), toy.corpus(), store)
