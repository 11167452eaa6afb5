import logging

import numpy as np
import pytest

import affront
from affront import AffrontError
from affront._base.state import load_state
from affront.training.running import run_recipe, set_up
from tests import toy


@pytest.fixture(scope="module")
def member(bert):
    return {"notation": "MT", "checkpoint": bert, "folds": 1, "batch_size": 8, "bf16": False}


def other(folder, rows, header=("text", "label")):
    return str(toy.write_rows(folder / "other.csv", [header, *rows]))


def moods(count):
    fillers = toy.no_signal(count, 0.5).texts
    return [
        (f"{text[:4]} {('idiot', 'fool', 'nice', 'good')[n % 4]}", "angry" if n % 4 < 2 else "calm")
        for n, text in enumerate(fillers)
    ]


def test_what_another_corpus_teaches_carries_over_and_its_head_is_not_kept(member, store, tmp_path):
    fillers = toy.no_signal(90, 0.5, seed=3).texts
    labels = np.arange(90) % 2
    texts = [
        f"{text[:4]} {('nice', 'idiot')[own]}" for text, own in zip(fillers, labels, strict=True)
    ]
    entry = member | {
        "auxiliary": [other(tmp_path, moods(300))],
        "learning_rate": 3e-3,
        "epochs": 6,
    }
    run = run_recipe(toy.recipe(entry), toy.Corpus(toy.dataset(texts, labels)), store)
    # Only the other corpus has these two words.
    unseen = [f"{text[:4]} {word}" for text in fillers[:10] for word in ("good", "fool")]
    assert run.model.decide(unseen)["a"].labels.tolist() == [0, 1] * 10
    weights = load_state(run.model.members[0].states[0])["network"]["weights"]
    assert {name for name in weights if "heads" in name} == {"heads.0.weight", "heads.0.bias"}


def test_its_rows_are_new_and_are_in_the_key(member, store, tmp_path):
    corpus = toy.corpus()
    copies = [(corpus.train.texts[0].upper(), "calm"), (corpus.tests[0].texts[0], "angry")]

    def job(rows, **settings):
        entry = member | {"auxiliary": [other(tmp_path, rows)], **settings}
        return set_up(toy.recipe(entry), toy.corpus(), store).fits[0].jobs[0]

    first = job([*copies, *moods(40)])
    assert list(first.auxiliary[0].texts) == [text for text, _ in moods(40)]
    assert job(moods(40), auxiliary_rows=99).key == first.key
    assert len(job(moods(40), auxiliary_rows=20).auxiliary[0].texts) == 20
    relabelled = [(moods(40)[0][0], "calm"), *moods(40)[1:]]
    plain = set_up(toy.recipe(member), corpus, store).fits[0].jobs[0]
    assert len({first.key, job(relabelled).key, plain.key}) == 3
    with pytest.raises(AffrontError, match="two classes for none"):
        job([copies[0], *((text, "angry") for text, _ in moods(20))])


def test_a_named_corpus_brings_its_own_tasks_onto_a_trunk(member, store, tmp_path):
    rows = [(text, mood, n % 3) for n, (text, mood) in enumerate(moods(60))]
    forum = {"train": other(tmp_path, rows, ("post", "mood", "kind")), "text": "post"}
    forum |= {"task": {"mood": {}, "kind": {}}, "max_rows": 30}
    entry = member | {"auxiliary": ["forum"], "frozen_layers": 1, "epochs": 1}
    recipe = {"members": [entry], "corpus": {"forum": forum}, "folds": 3}
    train = toy.write_table(tmp_path / "train.csv", toy.hierarchy())
    run = affront.run(recipe, train, store=store.folder)
    assert [task.name for task in run.tasks] == ["a", "b", "c"]
    kept = sum(
        len(store.record(f"../trunks/{lot.name}")["texts"]) for lot in store.folder.glob("trunks/*")
    )
    assert kept == len(set(toy.hierarchy().texts)) + 30
    run.save(tmp_path / "run")
    assert affront.run(tmp_path / "run/recipe.toml", store=store.folder).scores == run.scores


def test_one_sided_extra_rows_get_a_warning(store, tmp_path, spec, caplog):
    rows = [("what a fool", "OFF", "TIN"), ("fool again", "OFF", "UNT")]
    file = other(tmp_path, rows, ("text", "subtask_a", "subtask_b"))
    (finding,) = (
        each
        for each in set_up(toy.recipe(extra=[file]), toy.corpus(), store).findings
        if "one-sided" in each
    )
    assert "they have only OFF for a. " in finding
    assert "`auxiliary`" in finding
    only_b = set_up(toy.recipe(extra=[file], tasks=["b"]), toy.corpus(), store)
    assert not [each for each in only_b.findings if "one-sided" in each]
    caplog.clear()
    with caplog.at_level(logging.WARNING, "affront"):
        affront.study(spec('members = ["SVM"]\nextras = [["other.csv"]]'), workers=1)
    assert caplog.text.count("one-sided") == 1


def test_so_do_those_of_a_first_stage(member, store, tmp_path, caplog):
    rows = [("what a fool", "OFF", "TIN"), ("fool again", "OFF", "UNT")]
    file = other(tmp_path, rows, ("text", "subtask_a", "subtask_b"))
    with caplog.at_level(logging.WARNING, "affront"):
        set_up(toy.recipe(member | {"first_stage": [file]}), toy.corpus(), store)
    assert caplog.text.count("they have only OFF for a. ") == 1


def test_solid_is_no_auxiliary_corpus(member, store, tmp_path):
    rows = [(n, text, (0.2, 0.8)[n % 2], 0.1) for n, (text, _) in enumerate(moods(20))]
    file = toy.write_rows(tmp_path / "task_b.csv", [("id", "text", "average", "std"), *rows])
    with pytest.raises(AffrontError, match="first_stage"):
        set_up(toy.recipe(member | {"auxiliary": [str(file)]}), toy.corpus(), store)
