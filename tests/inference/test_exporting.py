import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from affront import AffrontError, export, load
from affront._base.state import load_state
from affront.data.dataset import Corpus
from affront.encoders.graphs import node, runner
from affront.encoders.int8 import in_int8
from affront.features.texts import Texts
from affront.inference.saving import load_model
from affront.reports.run_folder import write_run
from affront.store.entries import Store
from affront.training.running import run_recipe
from tests import tiny, toy

TEXTS = ["you stupid idiot", "", "so nice [SEP] </s> <mask> \ud83d", "good day " * 200 + "fool"]
CONTEXTS = ["nice", "what a fool " * 100, "", "you"]


def trained(folder, *members, contexts=False, tasks=()):
    rows = toy.hierarchy(60, noise=0.2)
    rows = replace(rows, contexts=rows.texts[::-1]) if contexts else rows
    keys = {"tasks": tasks} if tasks else {}
    run = run_recipe(toy.recipe(*members, **keys), Corpus(rows, ()), Store(folder / "store"))
    write_run(run, folder / "run")
    return folder / "run"


def encoder(notation, checkpoint, **settings):
    quick = {"epochs": 1, "folds": 1, "learning_rate": 1e-2}
    return {"notation": notation, "checkpoint": str(checkpoint), **quick, **settings}


def votes(folder, contexts=None):
    member = load_model(folder).members[0]
    return np.hstack([*member.predict_proba(Texts(TEXTS, contexts)).values()])


@pytest.fixture(scope="module")
def on_a_trunk(tmp_path_factory):
    """Two folds of three tasks beside an SVM, and its export in int8. The checkpoint is gone."""
    folder = tmp_path_factory.mktemp("export")
    checkpoint = tiny.tiny_encoder(folder / "checkpoint", "modernbert", layers=2)
    run = trained(folder, encoder("MT+Tkn", checkpoint, frozen_layers=1, folds=2), "SVM")
    found, expected = export(run, folder / "out", int8=True), votes(run)
    shutil.rmtree(checkpoint)
    return folder / "out", found, expected


def test_int8_stays_close_and_says_how_close(on_a_trunk):
    out, found, expected = on_a_trunk
    assert votes(out) == pytest.approx(expected, abs=0.03)
    assert [row["task"] for row in found] == ["a", "b", "c"]
    assert all(0 < row["mean_difference"] <= row["largest_difference"] < 0.1 for row in found)


def test_folds_still_share_their_trunk(on_a_trunk):
    (fold,) = load_model(on_a_trunk[0]).members[0].states
    graph = load_state(fold)["graph"]
    # A layer has four matrices: the trunk's one layer, and one for each fold.
    products = [each for each in graph["nodes"].values() if "Quantize" in each["op"]]
    assert len(products) == 4 * 3


def test_a_text_scores_the_same_alone(on_a_trunk):
    model = load(on_a_trunk[0])
    for text, row in zip(TEXTS, model.predict(TEXTS), strict=True):
        assert model.predict(text) == pytest.approx(row, abs=1e-12)


def test_many_texts_run_in_parts_and_a_repeated_one_runs_once(on_a_trunk, monkeypatch):
    member = next(load_model(on_a_trunk[0]).members[0].folds())
    expected = member.predict_proba(Texts(TEXTS))["a"]
    sizes, run = [], member._run
    monkeypatch.setattr("affront.models.finetuning.exported._TEXTS_AT_ONCE", 3)
    monkeypatch.setattr(member, "_run", lambda *given: sizes.append(len(given[0])) or run(*given))
    order = [3, 0, 0, 2, 1, 3, 2]
    found = member.predict_proba(Texts(TEXTS).take(order))["a"]
    assert (sizes, found.tolist()) == ([3, 1], expected[order].tolist())


def test_it_needs_no_torch_and_leaves_nothing_behind(on_a_trunk, tmp_path):
    code = """
import sys, affront
affront.predict("you fool", sys.argv[1])
print(sorted({"torch", "transformers", "onnxruntime"} & set(sys.modules)))
"""
    # ONNX Runtime's telemetry would keep an id in the user's cache.
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    printed = subprocess.check_output([sys.executable, "-c", code, on_a_trunk[0]], env=home)
    assert (printed.strip(), list(tmp_path.iterdir())) == (b"['onnxruntime']", [])


@pytest.mark.parametrize(
    ("notation", "make", "contexts"),
    [("BERT", tiny.tiny_xlm_roberta, None), ("MT", tiny.tiny_bert, CONTEXTS)],
)
def test_float32_gives_the_originals_answers(affront, tmp_path, notation, make, contexts):
    member = encoder(notation, make(tmp_path / "checkpoint"))
    run = trained(tmp_path, member, contexts=bool(contexts), tasks=["a"])
    assert "largest difference" in affront("export", run).out
    assert votes(Path("runs/export-run"), contexts) == pytest.approx(votes(run, contexts), abs=1e-5)


@pytest.mark.parametrize(
    ("notation", "make", "message"),
    [("GPT", tiny.tiny_gpt, "this run has GPT"), ("MT", tiny.tiny_bertweet, "BertweetTokenizer")],
)
def test_other_networks_are_sent_to_distill(tmp_path, notation, make, message):
    run = trained(tmp_path, encoder(notation, make(tmp_path / "checkpoint")), tasks=["a"])
    with pytest.raises(AffrontError, match=f"{message}.*affront distill"):
        export(run, tmp_path / "out")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["checkpoint", "run", "store"]


def test_an_export_keeps_its_token_head_and_its_passages(tmp_path):
    marks = toy.write_rows(tmp_path / "marks.csv", [["text", "spans"], ["a fool", "[[2, 6]]"]])
    settings = {"normaliser": "plain", "passage_length": 300, "spans": [str(marks)]}
    member = encoder("MT", tiny.tiny_bert(tmp_path / "checkpoint"), **settings)
    run, out = trained(tmp_path, member, tasks=["a"]), tmp_path / "out"
    export(run, out)
    assert votes(out) == pytest.approx(votes(run), abs=1e-5)
    found, expected = (
        next(load_model(f).members[0].folds()).word_scores(TEXTS) for f in (out, run)
    )
    assert [len(own) for own in found] == [3, 0, 5, 401]
    assert found == [pytest.approx(own, abs=1e-5) for own in expected]


def test_a_classical_run_has_nothing_to_export(affront, toy_folder):
    result = affront("export", toy_folder)
    assert (result.status, "use it as it is" in result.err) == (2, True)


def graph_of(*nodes, **weights):
    return {"opset": 20, "nodes": dict(enumerate(nodes)), "weights": weights, "outputs": ["out"]}


def test_one_huge_token_costs_the_others_no_precision():
    random = np.random.default_rng(0)
    table, matrix = random.normal(size=(2, 64, 64)).astype(np.float32)
    table[0], table[1] = table[0] * 1000, 0
    nodes = node("Gather", ["table", "ids"], "states"), node("MatMul", ["states", "matrix"], "out")
    graph = graph_of(*nodes, table=table, matrix=matrix)
    (found,) = runner(in_int8(graph))([[0, 1, 2, 3]], np.empty((1, 0)))
    assert found[0, 1:] == pytest.approx((table @ matrix)[1:4], abs=0.5)


@pytest.mark.parametrize(
    "forged",
    [
        graph_of(node("EPContext", ["ids"], "out", ep_cache_context="secret.txt", embed_mode=0)),
        graph_of(node("Identity", ["file"], "out"), file={"external_data": "secret.txt"}),
        graph_of(node("Loop", ["", "", "ids"], "out", body={"node": []})),
    ],
)
def test_a_forged_graph_can_name_no_file_and_hold_no_loop(forged):
    with pytest.raises(AffrontError, match="cannot run this exported model"):
        runner(forged)
