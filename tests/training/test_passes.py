import json
import logging
import os
import pickle
import shutil
from contextlib import contextmanager
from dataclasses import replace
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest

import affront
from affront import AffrontError
from affront._base.state import load_state
from affront.data.dataset import Corpus
from affront.encoders import trunk
from affront.encoders.trunk import Trunk
from affront.encoders.trunk_reader import TrunkReader
from affront.features.normalised import Normaliser
from affront.features.texts import Texts
from affront.inference import model as inference
from affront.inference.saving import load_model, save_model
from affront.lexicons.lexicon import Lexicon
from affront.reports.run_folder import write_run
from affront.store import lots
from affront.store.entries import Store
from affront.training.costs import shared_seconds
from affront.training.passes import Passes
from affront.training.running import run_recipe, set_up
from tests import tiny, toy


@pytest.fixture(scope="module")
def member(tmp_path_factory):
    checkpoint = str(tiny.tiny_encoder(tmp_path_factory.mktemp("bert"), "bert"))
    cut = {"frozen_layers": 2, "trained_layers": 1}
    return {"notation": "MT", "checkpoint": checkpoint, "epochs": 1, "bf16": False} | cut


@pytest.fixture
def seen(monkeypatch):
    """The rows that any trunk runs on."""
    rows, loaded = [], Trunk.loaded

    @contextmanager
    def watched(self):
        with loaded(self) as run:
            yield lambda own: rows.extend(own) or run(own)

    monkeypatch.setattr(Trunk, "loaded", watched)
    return rows


def as_typed():
    return Normaliser("none", Lexicon((), ()))


def through(store, need_of, texts):
    """A pool of the texts, after the store has been made to hold their pass."""
    pool = Texts(texts)
    passes = Passes([need_of(pool)], store)
    for gap in passes.missing:
        passes.run(*gap)
    need = need_of(pool)
    for output in need.frozen.outputs:
        need.remembered(output).update(
            lots.find(store, need.frozen.key(output), need.inputs.keys())
        )
    return pool


def distinct(corpus):
    return {text for rows in (corpus.train, *corpus.tests) for text in rows.texts}


@pytest.mark.parametrize("model_type", ["bert", "roberta", "xlm-roberta", "modernbert"])
@pytest.mark.parametrize("notation", ["MT", "BERT"])
def test_the_top_learns_and_its_saved_model_answers_alike(
    model_type, notation, member, store, tmp_path
):
    entry = member | {"checkpoint": str(tiny.tiny_encoder(tmp_path / "weights", model_type))}
    entry |= {"notation": notation, "folds": 1, "epochs": 10, "batch_size": 8, "frozen_layers": 1}
    rates = {"learning_rate": 3e-3, "head_learning_rate": 1e-2}
    corpus = toy.corpus(150)
    run = run_recipe(toy.recipe(entry | rates, tasks=["a"]), corpus, store)
    assert run.results[-1].score.macro_f1 > 0.75
    save_model(run.model, tmp_path / "model")
    shutil.rmtree(store.folder)
    model, texts = load_model(tmp_path / "model"), corpus.tests[0].texts
    together = model.decide(texts)["a"].probabilities
    assert together == pytest.approx(run.predictions[-1].ensemble.probabilities, abs=1e-3)
    beside_a_long_one = model.decide([texts[3], "what a day " * 30])["a"].probabilities[0]
    assert beside_a_long_one == pytest.approx(together[3], abs=1e-3)


def test_all_folds_seeds_regimes_and_members_share_one_pass(member, store, seen):
    corpus = toy.corpus(60)
    others = [member | {"seed": 1, "trained_layers": 2}, member | {"notation": "BERT", "folds": 1}]
    run = run_recipe(toy.recipe(member, *others), corpus, store)
    assert len(seen) == len(distinct(corpus))
    seen.clear()
    assert run_recipe(toy.recipe(member, regime="unb", seed=1), corpus, store).trained == 3
    assert not seen
    run.model.decide(["you fool", "what a day", "you fool"])
    assert len(seen) == 2


def test_with_nothing_frozen_or_dropped_it_is_the_plain_member(member, store):
    plain = {key: value for key, value in member.items() if not key.endswith("_layers")}
    recipes = [plain, plain | {"frozen_layers": 0}, plain | {"trained_layers": 4}]
    runs = [run_recipe(toy.recipe(own | {"folds": 1}), toy.corpus(), store) for own in recipes]
    assert [run.trained for run in runs] == [1, 0, 1]
    assert np.array_equal(runs[0].members[0].tests[0], runs[2].members[0].tests[0])
    assert not (store.folder / "trunks").exists()


def test_layers_can_be_dropped_with_none_frozen(member, store):
    run = run_recipe(toy.recipe(member | {"frozen_layers": 0, "folds": 1}), toy.corpus(), store)
    (fitted,) = run.model.members
    names = load_state(fitted.states[0])["network"]["weights"]
    assert {name.split(".")[3] for name in names if ".layer." in name} == {"0"}
    assert fitted.frozen == {}
    assert run.model.decide(["you fool"])["a"].probabilities.shape == (1, 2)


def test_a_model_holds_only_its_top_and_knows_its_trunk(member, store, tmp_path):
    checkpoint = shutil.copytree(member["checkpoint"], tmp_path / "weights")
    entry = member | {"checkpoint": str(checkpoint), "folds": 1}
    write_run(run_recipe(toy.recipe(entry), toy.corpus(), store), tmp_path / "run")
    saved = load_state(tmp_path / "run/model/members/0/fold-0")["network"]
    assert saved.keys() == {"config", "weights"}
    assert all(name.startswith(("body.encoder.layer.0.", "heads.")) for name in saved["weights"])
    assert json.loads((tmp_path / "run/fits.json").read_text())[0]["trunk_seconds"] > 0

    tiny.tiny_encoder(checkpoint, "bert", layers=5)
    with pytest.raises(AffrontError, match="trunk weights are not those"):
        affront.predict("you fool", tmp_path / "run")


def test_many_texts_are_predicted_in_parts(member, store, monkeypatch, seen):
    model = run_recipe(toy.recipe(member | {"folds": 1}, "SVM"), toy.corpus(), store).model
    texts = ["you fool " * 20, *toy.hierarchy(20).texts, "you fool " * 20]
    at_once = model.decide(texts)["c"].probabilities
    monkeypatch.setattr(inference, "_CHARACTERS_AT_ONCE", 100)
    seen.clear()
    assert model.decide(texts)["c"].probabilities == pytest.approx(at_once, abs=1e-3)
    assert len(seen) > len(set(texts))
    assert model.decide([])["c"].probabilities.shape == (0, 3)


def test_a_text_under_another_context_has_other_states(member, store, seen):
    rows = toy.hierarchy(60)
    rows = replace(rows, texts=[text[:6] for text in rows.texts], contexts=rows.texts)
    entry = member | {"epochs": 1, "folds": 1}
    run_recipe(toy.recipe(entry, tasks=["a"], folds=2), Corpus(rows), store)
    assert len(seen) == len(set(zip(rows.texts, rows.contexts, strict=True)))


def test_a_killed_pass_resumes_and_a_damaged_lot_is_made_again(member, store, monkeypatch, seen):
    monkeypatch.setattr(trunk, "TOKENS_PER_LOT", 8)
    reader = TrunkReader(member["checkpoint"], (2,), "float32", as_typed(), 16)
    texts = [" ".join(words) for words in product(["you", "day", "so", "good"], ["fool", "nice"])]
    expected = [row.arrays()[0] for row in reader.rows(Texts(texts))]
    need, write, written = reader.need(Texts(texts)), lots.write_entry, []
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(
            lots,
            "write_entry",
            lambda *entry: 1 / 0 if len(written) == 3 else written.append(write(*entry)),
        )
        passes = Passes([need], store)
        passes.run(*passes.missing[0])
    os.truncate(next(store.folder.glob("trunks/*/arrays.safetensors")), 50)
    seen.clear()
    pool = through(store, reader.need, texts)
    assert len(seen) == 4
    assert np.array([row.arrays()[0] for row in reader.rows(pool)]) == pytest.approx(
        np.array(expected), abs=0.01
    )
    assert len(seen) == 4


def test_states_stay_on_disk_and_a_removed_lot_is_an_error(member, store):
    reader = TrunkReader(member["checkpoint"], (2,), "float32", as_typed(), 16)
    (row,) = reader.rows(through(store, reader.need, ["you fool"]))
    assert pickle.loads(pickle.dumps(row)).arrays()[0].shape[0] == len(row) == 4
    shutil.rmtree(store.folder)
    with pytest.raises(AffrontError, match="removed during the run"):
        row.arrays()


def test_heads_and_tops_on_other_layers_share_one_pass_in_training_and_predicting(
    member, store, seen
):
    head = {"notation": "Head", "checkpoint": member["checkpoint"], "epochs": 1}
    members = [
        head | {"layers": 1},
        head | {"layers": [1, 3], "name": "two"},
        member | {"frozen_int8": True},
    ]
    run = run_recipe(toy.recipe(*members), corpus := toy.corpus(60), store)
    assert len(seen) == len(distinct(corpus))
    shallow, deep = (sum(run.members[place].passes.values()) for place in (0, 3))
    assert shallow == pytest.approx(deep / 3)
    assert shared_seconds(each.passes for each in run.members) == pytest.approx(deep)
    seen.clear()
    run.model.decide(["you fool", "what a day"])
    assert len(seen) == 2


def test_a_run_says_what_disk_it_needs_and_refuses_without_it(member, store, monkeypatch, caplog):
    recipe, corpus = toy.recipe("SVM", member | {"folds": 1}), toy.corpus(60)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=2000))
    with pytest.raises(AffrontError, match=r"need \d+\.\d kB, .* has 2.0 kB free"):
        run_recipe(recipe, corpus, store)
    assert not store.folder.exists()

    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**9))
    with caplog.at_level(logging.INFO, "affront"):
        run_recipe(recipe, corpus, store)
    size = sum(load_state(lot)["states"].nbytes for lot in store.folder.glob("trunks/*"))
    assert f"{len(distinct(corpus))} texts, which takes {size / 1000:.1f} kB" in caplog.text

    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    assert run_recipe(toy.recipe(member | {"folds": 1, "seed": 1}), corpus, store).trained


def test_a_stored_fit_runs_the_trunk_on_new_tests_alone(member, store, seen):
    corpus, recipe = toy.corpus(60), toy.recipe(member | {"folds": 1})
    run_recipe(recipe, Corpus(corpus.train), store)
    shutil.rmtree(store.folder / "trunks")
    seen.clear()
    assert run_recipe(recipe, corpus, store).trained == 0
    assert len(seen) == len(set(corpus.tests[0].texts))


def test_a_checkpoint_that_cannot_be_cut_is_refused_before_any_training(tmp_path):
    entry = {"notation": "GPT", "checkpoint": str(tiny.tiny_gpt(tmp_path)), "frozen_layers": 1}
    with pytest.raises(AffrontError, match="plain stack"):
        set_up(toy.recipe(entry), toy.corpus(), Store())


def test_a_trunk_cannot_lie_in_the_store(member, store):
    with pytest.raises(AffrontError, match="affront adapt"):
        set_up(toy.recipe(member | {"notation": "BERT+Twd"}), toy.corpus(), store)
