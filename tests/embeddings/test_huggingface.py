import json
import shutil

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file, save_file
from transformers import AutoModel, AutoTokenizer

from affront._base.errors import AffrontError
from affront.embeddings.huggingface import SentenceEncoder, TokenEncoder
from affront.encoders import passes
from affront.features.texts import Texts
from tests.tiny import tiny_bert, tiny_gpt, tiny_roberta


@pytest.fixture
def copy(bert, tmp_path):
    return shutil.copytree(bert, tmp_path / "copy")


def plain_states(folder, text):
    inputs = AutoTokenizer.from_pretrained(folder)(text, return_tensors="pt")
    with torch.no_grad():
        return AutoModel.from_pretrained(folder)(**inputs).last_hidden_state[0].numpy()


def unit(vector):
    return vector / np.linalg.norm(vector)


@pytest.mark.parametrize("tiny", [tiny_bert, tiny_roberta, tiny_gpt])
def test_padded_batches_agree_with_plain_transformers(tiny, as_typed, tmp_path):
    folder = str(tiny(tmp_path))
    texts = Texts(["you idiot", "", "what a day " * 200])
    expected = plain_states(folder, "you idiot")
    sentences = SentenceEncoder(folder, as_typed).transform(texts)
    assert (sentences.shape, sentences.dtype) == ((3, 32), np.float32)
    np.testing.assert_allclose(sentences[0], unit(expected.mean(axis=0)), atol=1e-5)
    tokens = TokenEncoder(folder, as_typed, 1000).transform(texts)
    np.testing.assert_allclose(tokens[0][:, 0], expected, atol=2e-3)


@pytest.mark.parametrize(
    ("config", "pool"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda s: s[0]),
        ({"pooling_mode": "lasttoken"}, lambda s: s[-1]),
        ({"pooling_mode": ["max", "mean"]}, lambda s: np.r_[s.max(0), s.mean(0)]),
        ({"pooling_mode_weightedmean_tokens": True}, lambda s: np.arange(1, len(s) + 1) @ s),
    ],
)
def test_the_checkpoints_own_pooling_is_used(copy, as_typed, config, pool):
    (copy / "1_Pooling").mkdir()
    (copy / "1_Pooling" / "config.json").write_text(json.dumps(config))
    [vector] = SentenceEncoder(str(copy), as_typed).transform(Texts(["you idiot"]))
    np.testing.assert_allclose(vector, unit(pool(plain_states(copy, "you idiot"))), atol=1e-5)


def test_an_unknown_pooling_is_not_taken_for_the_mean(copy, as_typed):
    (copy / "1_Pooling").mkdir()
    (copy / "1_Pooling" / "config.json").write_text(json.dumps({"pooling_mode": "median"}))
    with pytest.raises(AffrontError, match="median"):
        SentenceEncoder(str(copy), as_typed).transform(Texts(["you idiot"]))


def test_each_distinct_normalised_text_is_encoded_once(bert, nlpr, monkeypatch):
    seen = []
    batch = passes.model_inputs
    monkeypatch.setattr(passes, "model_inputs", lambda *own: seen.extend(own[1]) or batch(*own))
    pool = Texts(["you fool", "nice day", "you  fool", "you fool"])
    first = SentenceEncoder(bert, nlpr).transform(pool.take(slice(2)))
    second = SentenceEncoder(bert, nlpr).transform(pool.take(slice(2, 4)))
    assert sorted(seen) == sorted(
        AutoTokenizer.from_pretrained(bert)(["you fool", "nice day"]).input_ids
    )
    np.testing.assert_array_equal(second, first[[0, 0]])


def test_missing_weights_are_not_replaced_by_random_ones(copy, as_typed):
    weights = load_file(copy / "model.safetensors")
    kept = {name: array for name, array in weights.items() if ".layer.1." not in name}
    save_file(kept, copy / "model.safetensors")
    with pytest.raises(AffrontError, match="lacks 16 weights"):
        SentenceEncoder(str(copy), as_typed).transform(Texts(["you"]))


def test_cut_weights_are_refused(copy, as_typed):
    (copy / "model.safetensors").write_bytes(b"cut")
    with pytest.raises(AffrontError, match="Cannot load the checkpoint"):
        SentenceEncoder(str(copy), as_typed).transform(Texts(["you"]))
