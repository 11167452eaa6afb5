from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from affront import AffrontError, study
from affront._base.state import load_state
from affront.corpora.datasets import load_extra
from affront.features.texts import Texts
from affront.inference.saving import load_model, save_model
from affront.labels.known import OLID_TASKS
from affront.training.running import run_recipe, set_up
from tests import tiny, toy


@pytest.fixture(scope="module")
def member(tmp_path_factory):
    checkpoint = str(tiny.tiny_bert(tmp_path_factory.mktemp("bert")))
    return {"notation": "MT", "checkpoint": checkpoint, "batch_size": 8, "learning_rate": 5e-3}


def solid(folder, texts_and_scores):
    rows = [[row, text, score, 0.1] for row, (text, score) in enumerate(texts_and_scores)]
    return toy.write_rows(folder / "task_b_distant.csv", [["id", "text", "average", "std"], *rows])


def test_one_fit_per_fold_learns_every_task(member, store, tmp_path):
    corpus = toy.corpus(120)
    run = run_recipe(toy.recipe(member | {"folds": 1, "epochs": 20}, regime="sqrt"), corpus, store)
    assert run.trained == 1
    tested = [r for r in run.results if r.split == "test" and r.system.startswith("MT")]
    assert [(r.task.name, r.score.macro_f1 > 0.9) for r in tested] == [(t, True) for t in "abc"]
    save_model(run.model, tmp_path / "model")
    found = load_model(tmp_path / "model").decide(corpus.tests[0].texts)["c"]
    assert found.probabilities == pytest.approx(run.predictions[-1].ensemble.probabilities)


def test_a_study_shares_one_fit_between_the_tasks_and_with_a_run(member, store, spec):
    entry = ", ".join(f"{key} = {value!r}" for key, value in member.items())
    file = spec(f"members = [{{ {entry}, folds = 1, epochs = 1 }}]")
    assert [row["task"] for row in study(file, store=store.folder)["cells"]] == ["a", "b", "c"]
    assert len(list((store.folder / "fits").iterdir())) == 1
    corpus = replace(toy.corpus(120, noise=0.3), tests=())
    assert run_recipe(toy.recipe(member | {"folds": 1, "epochs": 1}), corpus, store).trained == 0


def test_the_folds_share_a_first_stage_that_learns_the_soft_labels(member, store, tmp_path):
    fillers = toy.no_signal(1200, 0.5).texts
    rows = [
        (f"{text[:6]} {'day' if n % 2 else 'fool'}", 0.8 if n % 2 else 0.4)
        for n, text in enumerate(fillers)
    ]
    entry = member | {"first_stage": [str(solid(tmp_path, rows))], "epochs": 1, "folds": 2}
    recipe, corpus = toy.recipe(entry, tasks=["b"], regime="unb"), toy.corpus(30)
    run = run_recipe(recipe, corpus, store)
    assert len(list((store.folder / "fits").iterdir())) == 3
    assert "SOLID" in run.findings[-1]
    records = [store.record(fit.name) for fit in (store.folder / "fits").iterdir()]
    assert run.members[0].seconds == pytest.approx(sum(record["seconds"] for record in records))

    job = set_up(recipe, corpus, store).fits[0].jobs[0]
    first, second = (load_state(store.fit_folder(each.key)) for each in (job.first_stage, job))
    taught = job.blueprint.build(first).predict_proba(Texts([text for text, _ in rows[:2]]))
    assert taught["b"][:, 1] == pytest.approx([0.4, 0.8], abs=0.07)
    before, after = (state["network"]["weights"]["heads.0.weight"] for state in (first, second))
    assert 0 < np.abs(after - before).max() < 0.02


def test_a_first_stage_holds_no_training_or_test_text(member, store, tmp_path):
    corpus = toy.corpus()
    copies = [corpus.train.texts[0].upper(), f"@USER {corpus.tests[0].texts[0]}"]
    file = solid(tmp_path, zip([*copies, "one", "two"], [0.2, 0.2, 0.3, 0.9], strict=True))
    recipe = toy.recipe(member | {"first_stage": [str(file)]})
    rows = set_up(recipe, corpus, store).fits[0].jobs[0].first_stage.train
    assert list(rows.texts) == ["one", "two"]
    assert rows.soft["b"] == pytest.approx(np.array([[0.7, 0.3], [0.1, 0.9]]))
    with pytest.raises(AffrontError, match="two classes for none"):
        set_up(recipe.model_copy(update={"tasks": ("a",)}), corpus, store)


def test_solid_loses_the_2020_test_texts_even_in_a_run_without_that_test(
    shared, monkeypatch, tmp_path
):
    monkeypatch.setenv("AFFRONT_DATA", str(shared / "data"))
    tested = (shared / "data/offenseval2020/test_b_tweets.tsv").read_text().splitlines()[1]
    file = solid(tmp_path, [(tested.split("\t")[1], 0.2), ("another", 0.7)])
    assert load_extra(file, OLID_TASKS).texts == ["another"]


def test_the_commonest_rows_take_turns_and_keep_their_weight(member, store, monkeypatch):
    from affront.models.neural.classifier import Classifier

    rows, seen, states = toy.no_signal(300, 0.1), [], Classifier.states
    monkeypatch.setattr(
        Classifier, "states", lambda net, own: seen.extend(own * net.training) or states(net, own)
    )
    rates = {"learning_rate": 1e-9, "head_learning_rate": 0.02}
    entry = member | {"folds": 1, "epochs": 4, "common_share": 0.25} | rates
    run = run_recipe(toy.recipe(entry, regime="unb"), toy.Corpus(rows), store)
    assert Counter(Counter(map(tuple, seen)).values()) == {1: 180, 4: 20}
    # Left unweighted, the share would be 20 in 65.
    assert 0.02 < np.nanmean(run.members[0].out_of_fold[:, 1]) < 0.14


def test_even_classes_are_not_thinned(member, store):
    corpus, entry = toy.Corpus(toy.no_signal(60, 0.5)), member | {"folds": 1, "epochs": 1}
    whole, thinned = (
        run_recipe(toy.recipe(entry | {"common_share": share}), corpus, store) for share in (1, 0.5)
    )
    assert np.array_equal(*(run.members[0].out_of_fold for run in (whole, thinned)), equal_nan=True)


def test_the_heads_have_their_own_rate(member, store):
    def weights(**rates):
        run = run_recipe(
            toy.recipe(member | {"folds": 1, "epochs": 1} | rates), toy.corpus(), store
        )
        return load_state(run.model.members[0].states[0])["network"]["weights"]

    still, moved = (
        weights(learning_rate=1e-12),
        weights(learning_rate=1e-12, head_learning_rate=0.01),
    )
    changed = {name for name in still if not np.allclose(still[name], moved[name], atol=1e-4)}
    assert changed == {name for name in still if name.startswith("heads.")}
