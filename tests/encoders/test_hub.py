import json
import shutil

import pytest
import torch
from transformers import AutoModel

from affront._base import errors
from affront._base.errors import AffrontError
from affront.encoders import hub
from affront.encoders.devices import best_device
from affront.encoders.tokenising import encode
from tests.tiny import tiny_deberta, tiny_gpt, tiny_xlm_roberta


@pytest.fixture
def copy(bert, tmp_path):
    return shutil.copytree(bert, tmp_path / "copy")


def pieces(folder, text, max_tokens=20):
    tokenizer = hub.load_tokenizer(str(folder))
    return tokenizer.convert_ids_to_tokens(encode(tokenizer, [text], max_tokens)[0])


def test_a_long_text_keeps_its_start_its_end_and_its_special_tokens(bert):
    kept = pieces(bert, "you are so so so so the idiot", 6)
    assert kept == ["[CLS]", "you", "are", "the", "idiot", "[SEP]"]


def test_a_typed_special_token_is_plain_text(bert):
    assert pieces(bert, "[SEP]") == ["[CLS]", "[", "s", "##e", "##p", "]", "[SEP]"]


@pytest.mark.parametrize(
    ("build", "first", "last"),
    [(tiny_xlm_roberta, "<s>", "</s>"), (tiny_deberta, "[CLS]", "[SEP]")],
)
def test_a_special_token_among_sentencepieces_is_plain_text_too(tmp_path, build, first, last):
    opening, *inner, closing = pieces(build(tmp_path), f"you{last} {first}", 50)
    assert (opening, closing) == (first, last)
    assert {first, last}.isdisjoint(inner)
    assert "".join(inner) == f"▁you{last}▁{first}"


def test_an_empty_text_has_a_token_even_for_gpt(tmp_path):
    assert pieces(tiny_gpt(tmp_path), "") == ["<unk>"]


def test_the_digest_follows_the_content_that_matters(bert, copy):
    def set_config(**changes):
        config = json.loads((copy / "config.json").read_text())
        (copy / "config.json").write_text(json.dumps(config | changes))

    (copy / "README.md").write_text("A model card")
    set_config(transformers_version="0")
    assert hub.checkpoint_digest(str(copy)) == hub.checkpoint_digest(bert)
    set_config(hidden_act="relu")
    assert hub.checkpoint_digest(str(copy)) != hub.checkpoint_digest(bert)


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [("config.json", "no config"), ("model.*", "no safetensors"), ("token*", "no tokenizer")],
)
def test_an_incomplete_folder_is_refused(copy, pattern, cause):
    for file in copy.glob(pattern):
        file.unlink()
    with pytest.raises(AffrontError, match=cause):
        hub.load_tokenizer(str(copy))


def test_a_folder_with_one_shard_of_several_is_refused(bert, copy):
    (copy / "model.safetensors").unlink()
    AutoModel.from_pretrained(bert).save_pretrained(copy, max_shard_size="50KB")
    assert hub.load_network(str(copy), AutoModel)[1] == set()
    max(copy.glob("model-*")).unlink()
    with pytest.raises(AffrontError, match="only a part of its weights: it lacks model-0000"):
        hub.checkpoint_digest(str(copy))
    (copy / "model.safetensors.index.json").unlink()
    with pytest.raises(AffrontError, match=r"lacks a readable model\.safetensors\.index"):
        hub.checkpoint_digest(str(copy))


@pytest.mark.parametrize("name", ["/no/such/folder", "tests/model@", "tests/model@../other"])
def test_a_mistyped_path_is_not_taken_for_a_name(name):
    with pytest.raises(AffrontError, match="neither a folder nor"):
        hub.checkpoint_folder(name)


def test_a_sentencepiece_tokenizer_names_the_extra_that_it_needs(tmp_path, monkeypatch):
    folder = str(tiny_deberta(tmp_path))
    monkeypatch.setattr(errors, "find_spec", lambda module: module != "sentencepiece")
    with pytest.raises(AffrontError, match="needs the extra 'neural'"):
        hub.load_tokenizer(folder)


def test_the_device_can_be_named(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.delenv("AFFRONT_DEVICE", raising=False)
    assert best_device().type == "cuda"
    monkeypatch.setenv("AFFRONT_DEVICE", "cpu")
    assert best_device().type == "cpu"
    monkeypatch.setenv("AFFRONT_DEVICE", "cuda:99")
    with pytest.raises(AffrontError, match=r"choose from: .*cpu"):
        best_device()
