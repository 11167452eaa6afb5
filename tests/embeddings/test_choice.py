"""What every embedding promises."""

import pickle
import subprocess
import sys

import numpy as np
import pytest

from affront._base import errors
from affront._base.errors import AffrontError
from affront._base.state import load_state, save_state
from affront.embeddings.choice import (
    SentenceOptions,
    TokenOptions,
    sentence_embedding,
    token_embedding,
)
from affront.features.texts import Texts
from tests.tiny import tiny_vectors

TRAINING = ["you are so stupid", "what a nice day", "you idiot", "so what you zorp zorp"] * 2
AWKWARD = ["", " \n", "you", "naïve 🙃 \ud83d\0", "fool " * 500, "z" * 20_000, "[SEP] </s>"]
SHAPES = {"FT": (1, 8), "pretrained": (1, 16), "CO": (1, 16), "EL": (3, 32), "CTX": (1, 32)}


@pytest.fixture(scope="module")
def build(as_typed, bert, elmo, tmp_path_factory):
    vectors = str(tiny_vectors(tmp_path_factory.mktemp("vectors")))

    def build(kind):
        if kind == "S":
            return sentence_embedding(
                SentenceOptions(sentence="S", sentence_encoder=bert), as_typed
            )
        options = TokenOptions(
            tokens="FT" if kind == "pretrained" else kind,
            vectors=None if kind == "FT" else vectors,
            token_encoder=bert,
            elmo=elmo,
            max_tokens=12,
            fasttext_width=8,
        )
        return token_embedding(options, as_typed, seed=0)

    return build


def fitted(embedding):
    embedding.fit(Texts(TRAINING), np.zeros(len(TRAINING), int))
    return embedding


@pytest.mark.parametrize("kind", SHAPES)
def test_any_text_gives_a_bounded_finite_array(build, kind):
    embedding = fitted(build(kind))
    arrays = embedding.transform(Texts(AWKWARD))
    assert [array.shape[1:] for array in arrays] == [SHAPES[kind]] * len(AWKWARD)
    assert all(1 <= len(array) <= 12 and np.isfinite(array).all() for array in arrays)
    assert len(arrays[4]) == 12
    assert embedding.transform(Texts([])) == []


@pytest.mark.parametrize("kind", [*SHAPES, "S"])
def test_a_reloaded_embedding_gives_a_text_alone_what_it_got_in_a_batch(build, kind, tmp_path):
    embedding = fitted(build(kind))
    together = embedding.transform(Texts(["what a good day it is", "you fool", *AWKWARD]))[1]
    save_state(embedding.get_state(), tmp_path)
    reloaded = build(kind)
    reloaded.set_state(load_state(tmp_path))
    [alone] = reloaded.transform(Texts(["you fool"]))
    assert np.abs(alone).max() > 0.1
    np.testing.assert_allclose(alone, together, atol=1e-5, rtol=2 * np.finfo(alone.dtype).eps)
    assert reloaded.notes() == embedding.notes()


@pytest.mark.parametrize(
    ("kind", "roles"),
    [
        ("FT", []),
        ("pretrained", ["vectors"]),
        ("CO", ["vectors"]),
        ("EL", ["elmo"]),
        ("CTX", ["token_encoder"]),
        ("S", ["sentence_encoder"]),
    ],
)
def test_only_the_weights_in_use_are_resources(build, kind, roles):
    assert list(build(kind).frozen_resources()) == list(build(kind).resources()) == roles


def test_a_worker_reads_a_warm_pool_without_the_heavy_libraries(build):
    texts = Texts(TRAINING)
    embeddings = [fitted(build(kind)) for kind in [*SHAPES, "S"]]
    for embedding in embeddings:
        embedding.prepare(texts)
    worker = """
import pickle, sys
import affront.embeddings.choice
embeddings, texts = pickle.load(sys.stdin.buffer)
print([len(embedding.transform(texts)) for embedding in embeddings])
print({"torch", "transformers", "tensorflow", "fasttext", "h5py"} & set(sys.modules))
"""
    sent = pickle.dumps((embeddings, texts.take(slice(3))))
    done = subprocess.run(
        [sys.executable, "-c", worker], input=sent, capture_output=True, check=True
    )
    assert done.stdout.decode().splitlines() == ["[3, 3, 3, 3, 3, 3]", "set()"]


def test_there_is_no_sentence_embedding_unless_one_is_asked_for(as_typed):
    assert sentence_embedding(SentenceOptions(), as_typed) is None


def test_a_missing_extra_is_named(as_typed, monkeypatch):
    monkeypatch.setattr(errors, "find_spec", lambda module: None)
    with pytest.raises(AffrontError, match=r"\+U needs the extra 'use'"):
        sentence_embedding(SentenceOptions(sentence="U"), as_typed)
    with pytest.raises(AffrontError, match=r"\+EL needs the extra 'neural'"):
        token_embedding(TokenOptions(tokens="EL"), as_typed, seed=0)
