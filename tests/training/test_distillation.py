import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from affront import predict
from affront._base.errors import AffrontError
from affront.data.dataset import Dataset
from affront.inference.model import TrainedMember
from affront.inference.saving import load_model, save_model
from affront.reports.run_folder import write_run
from affront.training import running
from affront.training.distillation import distill
from affront.training.saved_predictions import load_predictions
from affront.training.teacher import Teacher, deciders_from
from tests import toy


def unlabelled(texts):
    return [Dataset("more", [""] * len(texts), list(texts))]


def test_unlabelled_texts_bring_a_student_closer_to_its_teacher(toy_run, toy_folder, store):
    texts = [f"{word} {n}" for word in ("moron", "clown", "damn", "tea") for n in range(30)]

    def distance(texts_to_label):
        model = distill(toy_folder, unlabelled(texts_to_label), store).model
        return np.abs(model.votes(texts)["a"]["Student"] - taught).mean()

    own_texts = toy_run.corpus.train.take(toy_run.folds.training_rows(0)).texts
    deciders = deciders_from(load_predictions(toy_folder), set(own_texts))
    taught = Teacher(load_model(toy_folder), None, deciders).label([texts], store)["a"]
    assert distance(texts) < distance([]) / 2


def test_a_student_is_an_ordinary_run(affront, toy_folder):
    Path("more.txt").write_text("hello\nyou clown\n")
    done = affront("distill", toy_folder, "--unlabelled", "more.txt", "--set", "C=10")
    assert done.status == 0, done.err
    assert predict("you stupid idiot he", "runs/student-toy")["c"] == "IND"
    scores = json.loads(Path("runs/student-toy/scores.json").read_text())
    assert {(row["task"], row["split"]) for row in scores} == {
        (task, split) for task in "abc" for split in ("oof", "test")
    }
    assert "Distilled from the ensemble" in Path("runs/student-toy/report.html").read_text()
    assert affront("compare", toy_folder, "runs/student-toy").status == 0


def test_an_encoder_can_be_the_student(affront, toy_folder, bert):
    Path("more.txt").write_text("".join(f"stupid idiot {n}\nnice good {n}\n" for n in range(40)))
    options = ["--student", "encoder", "--set", f"checkpoint={bert}", "--set", "learning_rate=3e-3"]
    done = affront("distill", toy_folder, "--unlabelled", "more.txt", *options)
    assert done.status == 0, done.err
    assert [m.blueprint.kind for m in load_model(Path("runs/student-toy")).members] == ["MT"]
    answers = predict(["stupid idiot 77", "nice good 77"], "runs/student-toy")
    assert [row["a"] for row in answers] == ["OFF", "NOT"]
    assert "linear, encoder" in affront("distill", toy_folder, "--student", "forest").err


def test_no_held_out_or_test_text_teaches(toy_run, toy_folder, store, monkeypatch):
    jobs, complete = [], running.complete
    monkeypatch.setattr(
        running,
        "complete",
        lambda own, *rest, **more: jobs.extend(own) or complete(own, *rest, **more),
    )
    train, (test,) = toy_run.corpus.train, toy_run.corpus.tests
    held_out = train.take(np.flatnonzero(toy_run.folds.of_rows == 0)).texts
    copies = [text.upper() for text in held_out + test.texts]
    student = distill(toy_folder, unlabelled([*copies, "a new one"]), store)
    (job,) = jobs
    assert set(job.train.texts) == set(train.texts) - set(held_out) | {"a new one"}
    assert student.predictions[0].rows.texts == held_out


def test_the_teacher_is_the_model_that_predicted_the_first_fold(toy_run, toy_folder, store):
    rows = np.flatnonzero(toy_run.folds.of_rows == 0)
    labels = Teacher(load_model(toy_folder), "RF").label(
        [toy_run.corpus.train.take(rows).texts], store
    )
    (forest,) = (m for m in toy_run.members if (m.member.name, m.task.name) == ("RF", "a"))
    assert labels["a"] == pytest.approx(forest.out_of_fold[rows])


def test_labels_are_stored(toy_folder, store, monkeypatch):
    first = distill(toy_folder, unlabelled(["one more"]), store)
    monkeypatch.delattr(TrainedMember, "predict_proba")
    assert (first.trained, distill(toy_folder, unlabelled(["one more"]), store).trained) == (1, 0)


def test_a_run_of_one_child_task_can_teach(store, tmp_path):
    corpus = replace(toy.corpus(), tests=())
    write_run(running.run_recipe(toy.recipe(tasks=["c"]), corpus, store), tmp_path / "run")
    student = distill(tmp_path / "run", unlabelled(["they they"]), store)
    assert student.results[-1].score.macro_f1 == 1


def test_mistakes(affront, toy_folder, store):
    with pytest.raises(AffrontError, match="Choose from: SVM"):
        distill(toy_folder, [], store, "GPT")
    assert "would be lost" in affront("distill", toy_folder, "--out", toy_folder).err
    assert "is not a run" in affront("distill", toy_folder / "model").err


def test_a_fine_tuned_teacher_labels_as_it_predicts_but_for_rounding(store, tmp_path):
    pytest.importorskip("torch")
    from tests.tiny import tiny_roberta

    member = {"notation": "MT", "checkpoint": str(tiny_roberta(tmp_path / "tiny")), "folds": 1}
    recipe = toy.recipe(member | {"epochs": 2, "learning_rate": 0.005})
    save_model(running.run_recipe(recipe, toy.corpus(), store).model, tmp_path / "model")
    model, texts = load_model(tmp_path / "model"), ["you stupid idiot", "a lovely day", ""]
    labels = Teacher(model, model.members[0].name).label([texts], store)
    for task, votes in model.votes(texts).items():
        assert labels[task] == pytest.approx(*votes.values(), abs=0.02)


@pytest.mark.parametrize("folds", [1, 3])
def test_the_labels_that_judge_a_student_do_not_shape_its_teacher(
    store, tmp_path, monkeypatch, folds
):
    corpus, pinned = replace(toy.corpus(noise=0.3), tests=()), np.arange(90) // 30
    recipe = toy.recipe({"notation": "SVM", "folds": folds}, tasks=["a"], combiner="mSVM-L2")
    experiment = running.set_up(recipe, corpus, store, pinned)
    write_run(running.carry_out(experiment, store), tmp_path / "true")
    # The same fits, combined under other labels in the first fold.
    labels = {**corpus.train.labels, "a": np.where(pinned, 0, 1) ^ corpus.train.labels["a"]}
    flipped = replace(
        experiment, corpus=replace(corpus, train=replace(corpus.train, labels=labels))
    )
    write_run(running.conclude(flipped, store), tmp_path / "flipped")
    taught, label = [], Teacher.label
    monkeypatch.setattr(Teacher, "label", lambda *own: taught.append(label(*own)) or taught[-1])
    for name in ("true", "flipped"):
        distill(tmp_path / name, unlabelled(["you idiot"]), store)
    assert np.array_equal(taught[0]["a"], taught[1]["a"])
