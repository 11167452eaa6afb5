"""Checkpoints by name, through Hugging Face's real client and a local stand-in for its server."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import constants, hf_hub_download
from transformers import AutoModel

from affront._base.errors import AffrontError
from affront.embeddings.choice import (
    SentenceOptions,
    TokenOptions,
    as_trained,
    sentence_embedding,
    token_embedding,
)
from affront.embeddings.huggingface import SentenceEncoder
from affront.encoders import hub
from affront.encoders.snapshots import snapshot
from affront.features.texts import Texts
from affront.reports.run_folder import write_run
from affront.training.running import run_recipe
from tests import toy
from tests.fake_hub import NAME, files_of

POOLING = "1_Pooling/config.json"
CONVERTER = "SFconvertbot"


@pytest.fixture
def files(bert):
    """A checkpoint that pools by its first token."""
    return files_of(bert) | {POOLING: json.dumps({"pooling_mode": "cls"}).encode()}


def without(files, absent):
    return {name: content for name, content in files.items() if name != absent}


def cache_only(files):
    """What another program leaves in the shared cache. Returns the snapshot's folder."""
    for file in files:
        hf_hub_download(NAME, file)
    return str(Path(hf_hub_download(NAME, "config.json")).parent)


def go_offline(monkeypatch):
    snapshot.cache_clear()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)


def vector(encoder):
    return encoder.transform(Texts(["you idiot"]))[0]


def test_a_name_is_fetched_once_without_code_or_pickles(remote, files, bert):
    extras = ["pytorch_model.bin", "modeling.py", "onnx/config.json", "onnx/spm.model"]
    commit = remote.commit(files | dict.fromkeys(extras, b"unwanted"))
    assert files_of(hub.checkpoint_folder(NAME)) == files

    remote.commit(files | {"config.json": b"{}"})
    remote.requests.clear()
    snapshot.cache_clear()
    assert (hub.checkpoint_revision(NAME), hub.checkpoint_revision(bert)) == (commit, None)
    assert remote.requests == []


def test_a_revision_can_be_named(remote, files):
    old = remote.commit(without(files, POOLING))
    tagged, newest = remote.commit(files, "refs/pr/7"), remote.commit(files)
    for revision, commit in [(old, old), ("refs/pr/7", tagged), ("main", newest)]:
        assert hub.checkpoint_revision(f"{NAME}@{revision}") == commit
    assert hub.checkpoint_digest(f"{NAME}@{old}") != hub.checkpoint_digest(NAME)


def test_pickled_weights_are_taken_only_as_the_hubs_own_conversion(remote, files, monkeypatch):
    pickled = without(files, "model.safetensors") | {"pytorch_model.bin": b"a pickle"}
    remote.commit(pickled)
    remote.pull_request(files | {"model.safetensors": b"of an older commit"}, CONVERTER)
    remote.commit(pickled)
    remote.pull_request(files | {"model.safetensors": b"of a stranger"}, "stranger")
    with pytest.raises(AffrontError, match="no safetensors weights"):
        hub.checkpoint_folder(NAME)

    converted = remote.pull_request(pickled | files, CONVERTER)
    snapshot.cache_clear()
    assert files_of(hub.checkpoint_folder(NAME)) == files
    go_offline(monkeypatch)
    assert hub.checkpoint_revision(NAME) == converted
    assert not [path for path in remote.requests if path.endswith(".bin")]


@pytest.mark.parametrize(
    ("name", "failure", "cause"),
    [
        ("tests/absent", None, "no model has that name"),
        (f"{NAME}@absent", None, "no such branch, tag or commit"),
        (NAME, (403, "GatedRepo"), "accept its terms"),
        (NAME, (403, ""), "answered 403 Forbidden"),
        (NAME, (503, ""), "answered 503"),
    ],
)
def test_a_failed_download_says_why(remote, files, name, failure, cause):
    remote.commit(files)
    remote.failure = failure
    with pytest.raises(AffrontError, match=rf"{cause}.*\n.* into a folder"):
        hub.checkpoint_folder(name)


@pytest.mark.parametrize("absent", [POOLING, "tokenizer_config.json", "model.safetensors"])
def test_a_partly_cached_name_is_completed_at_its_own_commit(remote, files, absent):
    remote.commit(files)
    cache_only(without(files, absent))
    remote.commit(files | {absent: b"newer"})
    assert files_of(hub.checkpoint_folder(NAME)) == files


def test_one_cached_shard_does_not_pass_for_all(remote, files, bert, tmp_path, monkeypatch):
    AutoModel.from_pretrained(bert).save_pretrained(tmp_path / "shards", max_shard_size="50KB")
    sharded = without(files, "model.safetensors") | files_of(tmp_path / "shards")
    remote.commit(sharded)
    cache_only(without(sharded, max(name for name in sharded if name.startswith("model-"))))
    with monkeypatch.context() as for_a_while:
        go_offline(for_a_while)
        with pytest.raises(AffrontError, match="HF_HUB_OFFLINE forbids"):
            hub.checkpoint_folder(NAME)
    assert files_of(hub.checkpoint_folder(NAME)) == sharded


def test_offline_a_cached_name_loads_but_its_pooling_is_not_guessed(
    remote, files, bert, as_typed, monkeypatch
):
    remote.commit(files)
    cache_only(without(files, POOLING))
    go_offline(monkeypatch)
    assert hub.checkpoint_digest(NAME) == hub.checkpoint_digest(bert)
    with pytest.raises(AffrontError, match="could not be asked whether it has one"):
        vector(SentenceEncoder(NAME, as_typed))


@pytest.mark.parametrize("online", [True, False])
def test_a_model_from_a_partial_cache_keeps_its_digest_and_its_pooling(
    remote, files, as_typed, monkeypatch, online
):
    remote.commit(files)
    then = SentenceEncoder(cache_only(without(files, POOLING)), as_typed)
    frozen, by_mean = then.frozen_resources(), vector(then)
    if online:
        assert not np.allclose(vector(SentenceEncoder(NAME, as_typed)), by_mean, atol=0.01)
    else:
        go_offline(monkeypatch)

    options = as_trained(SentenceOptions(sentence="S", sentence_encoder=NAME), frozen)
    assert sentence_embedding(options, as_typed).frozen_resources() == frozen
    assert np.array_equal(vector(sentence_embedding(options, as_typed)), by_mean)
    frozen = {"token_encoder": frozen["sentence_encoder"]}
    options = as_trained(TokenOptions(tokens="CTX", token_encoder=NAME), frozen)
    assert token_embedding(options, as_typed, seed=0).frozen_resources() == frozen


def test_a_run_records_its_revision_and_its_model_outlives_a_completed_cache(
    remote, files, store, tmp_path
):
    remote.commit(files)
    partial = cache_only(without(files, POOLING))
    member = {"notation": "SVM+S", "sentence_encoder": partial, "folds": 1}
    then = run_recipe(toy.recipe(member, tasks=["a"]), toy.corpus(), store)
    now = run_recipe(
        toy.recipe(member | {"sentence_encoder": NAME}, tasks=["a"]), toy.corpus(), store
    )
    write_run(now, tmp_path / "run")
    (fit,) = json.loads((tmp_path / "run/fits.json").read_text())
    assert fit["revisions"] == {NAME: Path(partial).name}

    by_name = replace(then.model.members[0], blueprint=now.model.members[0].blueprint)
    found = by_name.predict_proba(Texts(toy.corpus().tests[0].texts))["a"]
    assert found == pytest.approx(then.members[0].tests[0], abs=1e-5)
    assert found != pytest.approx(now.members[0].tests[0], abs=1e-3)


def test_other_weights_are_not_passed_off_as_the_recorded_ones(remote, files, bert):
    remote.commit(files | {"model.safetensors": b"other weights"})
    assert hub.checkpoint_as_recorded(NAME, hub.checkpoint_digest(bert)) == NAME
