from dataclasses import replace

import numpy as np
import pytest

import affront
from affront.data.dataset import Corpus
from affront.embeddings.elmo import Elmo
from affront.embeddings.huggingface import ClassifierOutputs, SentenceEncoder, TokenEncoder
from affront.embeddings.use import UniversalSentenceEncoder
from affront.features import frozen
from affront.features.texts import Texts
from affront.store.entries import Store
from affront.training import passes
from affront.training.running import run_recipe
from tests import tiny, toy
from tests.training.test_passes import through as kept_pool


def watch(monkeypatch):
    """The inputs that any pass runs on from now on."""
    seen, in_lots = [], frozen.in_lots
    for module in (frozen, passes):
        monkeypatch.setattr(
            module, "in_lots", lambda own, inputs: seen.extend(inputs) or in_lots(own, inputs)
        )
    return seen


def through(store, encoder, texts):
    return encoder.transform(kept_pool(store, encoder.need, texts))


@pytest.mark.parametrize(
    ("kind", "build", "options"),
    [
        (SentenceEncoder, tiny.tiny_bert, []),
        (TokenEncoder, tiny.tiny_bert, [16]),
        (ClassifierOutputs, tiny.tiny_classifier, [16]),
        (Elmo, tiny.tiny_elmo, [16]),
        (UniversalSentenceEncoder, tiny.tiny_use, []),
    ],
)
def test_only_new_texts_are_encoded(kind, build, options, store, tmp_path, as_typed, monkeypatch):
    if kind is UniversalSentenceEncoder:
        pytest.importorskip("tensorflow_hub")
    encoder = kind(str(build(tmp_path / "weights")), as_typed, *options)
    seen = watch(monkeypatch)
    first = through(store, encoder, ["you fool", "", "what a nice day"])
    seen.clear()
    second = through(store, encoder, ["what a nice day", "so stupid", "you fool"])
    assert len(seen) == 1
    assert type(second) is type(first)
    for one, other in [(second[0], first[2]), (second[2], first[0])]:
        assert one.dtype == other.dtype
        assert np.array_equal(one, other)


def test_other_weights_or_another_length_share_nothing(store, bert, tmp_path, as_typed):
    text = ["you are the so stupid fool"]
    assert len(through(store, TokenEncoder(bert, as_typed, 16), text)[0]) == 8
    assert len(through(store, TokenEncoder(bert, as_typed, 4), text)[0]) == 4
    other = TokenEncoder(str(tiny.tiny_roberta(tmp_path / "other")), as_typed, 4)
    assert np.array_equal(through(store, other, text)[0], other.transform(Texts(text))[0])


def test_a_second_run_encodes_nothing_and_predicting_keeps_nothing(bert, monkeypatch):
    store, rows = Store(), toy.hierarchy()
    member = {"notation": "SVM+S", "sentence_encoder": bert}
    run = run_recipe(toy.recipe(member), Corpus(rows), store)
    seen = watch(monkeypatch)
    fewer = Corpus(replace(rows.take(np.arange(60)), name="fewer"))
    assert run_recipe(toy.recipe(member | {"notation": "RF+S"}, seed=1), fewer, store).trained
    assert seen == []
    before = {file: file.stat().st_mtime_ns for file in store.folder.parent.rglob("*")}
    affront.Model(run.model, "toy").predict(["a private note"])
    assert {file: file.stat().st_mtime_ns for file in store.folder.parent.rglob("*")} == before
