import sys

import numpy as np
import pytest

from affront._base.state import load_state, save_state
from affront.embeddings.choice import TokenOptions, token_embedding
from affront.embeddings.words import _truncated_svd
from affront.features.texts import Texts
from tests.tiny import tiny_vectors

# The file knows "you", "are" and "stupid". "zorp" is frequent enough for a custom vector.
TRAINING = ["you are zorp", "you stupid zorp", "you blick"]


@pytest.fixture
def fit(as_typed, tmp_path):
    def fit(**settings):
        options = TokenOptions(vectors=str(tiny_vectors(tmp_path)), fasttext_width=8, **settings)
        embedding = token_embedding(options, as_typed, seed=0)
        embedding.fit(Texts(TRAINING), np.zeros(3, int))
        return embedding

    return fit


def vectors_of(embedding, text):
    return embedding.transform(Texts([text]))[0][:, 0]


def test_the_merge_reports_unknown_words_before_and_after(fit):
    assert fit(tokens="CO").notes() == {
        "share of distinct words unknown in the pretrained vectors": 2 / 5,
        "share of running words unknown in the pretrained vectors": 3 / 8,
        "share of distinct words unknown after adding custom vectors": 1 / 5,
        "share of running words unknown after adding custom vectors": 1 / 8,
    }


def test_the_merge_places_words_that_either_half_knows(fit):
    text = "fool zorp zorpy жук"
    assert vectors_of(fit(tokens="FT"), text).any(axis=1).tolist() == [True, False, False, False]
    assert vectors_of(fit(tokens="CO"), text).any(axis=1).tolist() == [True, True, True, False]


@pytest.mark.parametrize("tokens", ["FT", "CO"])
def test_vectors_are_centred_and_have_a_mean_square_of_one(fit, tokens):
    vectors = vectors_of(fit(tokens=tokens), "you are stupid")
    np.testing.assert_allclose((vectors**2).mean(axis=1), 1, rtol=1e-5)
    assert np.abs(vectors.mean(axis=0)).mean() < 0.25


def test_a_long_text_keeps_its_start_and_its_end(fit):
    embedding = fit(max_tokens=4)
    long = vectors_of(embedding, "you are so so so so the idiot")
    np.testing.assert_array_equal(long, vectors_of(embedding, "you are the idiot"))


def test_the_projection_is_that_of_the_svd():
    matrix = np.random.default_rng(0).normal(size=(50, 6))
    expected = np.linalg.svd(matrix).Vh[:3]
    np.testing.assert_allclose(np.abs(expected @ _truncated_svd(matrix, 3)), np.eye(3), atol=1e-5)


def test_predicting_needs_neither_fasttext_nor_the_unlabelled_files(
    as_typed, tmp_path, monkeypatch
):
    file = tmp_path / "tweets.txt"
    file.write_text("fresh words\nmore fresh words\n")
    options = TokenOptions(unlabelled=(str(file),), fasttext_width=8)
    embedding, reloaded = (token_embedding(options, as_typed, seed=0) for _ in range(2))
    embedding.fit(Texts(TRAINING), np.zeros(3, int))
    assert list(embedding.resources()) == ["unlabelled"]
    save_state(embedding.get_state(), tmp_path / "state")

    file.unlink()
    monkeypatch.setitem(sys.modules, "fasttext", None)
    reloaded.set_state(load_state(tmp_path / "state"))
    reloaded.prepare(Texts(["fresh"]))
    assert reloaded.frozen_resources() == {}
    vectors = vectors_of(reloaded, "fresh freshly")
    assert vectors.any(axis=1).all()
    np.testing.assert_array_equal(vectors, vectors_of(embedding, "fresh freshly"))
