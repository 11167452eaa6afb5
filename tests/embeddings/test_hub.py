import json
import shutil
from pathlib import Path

import huggingface_hub
import pytest
import torch
from huggingface_hub.errors import LocalEntryNotFoundError

from affront._base import hub
from affront._base.devices import best_device
from affront._base.errors import AffrontError
from tests.tiny import tiny_gpt


@pytest.fixture
def copy(bert, tmp_path):
    return shutil.copytree(bert, tmp_path / "copy")


def pieces(folder, text, max_tokens=20):
    tokenizer = hub.load_tokenizer(str(folder))
    return tokenizer.convert_ids_to_tokens(hub.encode(tokenizer, [text], max_tokens)[0])


def test_a_long_text_keeps_its_start_its_end_and_its_special_tokens(bert):
    kept = pieces(bert, "you are so so so so the idiot", 6)
    assert kept == ["[CLS]", "you", "are", "the", "idiot", "[SEP]"]


def test_a_typed_special_token_is_plain_text(bert):
    assert pieces(bert, "[SEP]") == ["[CLS]", "[", "s", "##e", "##p", "]", "[SEP]"]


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


def test_a_mistyped_path_is_not_taken_for_a_name(tmp_path):
    with pytest.raises(AffrontError, match="neither a folder nor"):
        hub.checkpoint_folder(str(tmp_path / "absent"))


def test_without_a_network_only_cached_names_load(bert, monkeypatch):
    def offline(name, allow_patterns, local_files_only=False):
        if name == "tests/cached" and local_files_only:
            return bert
        raise LocalEntryNotFoundError("no network")

    monkeypatch.setattr(huggingface_hub, "snapshot_download", offline)
    assert hub.checkpoint_folder("tests/cached") == Path(bert)
    with pytest.raises(AffrontError, match=r"copy https://huggingface\.co/tests/absent into"):
        hub.checkpoint_folder("tests/absent")


@pytest.mark.parametrize("pattern", ["config.json", "model.*", "token*"])
def test_a_partly_cached_name_is_fetched_whole(bert, copy, monkeypatch, pattern):
    for file in copy.glob(pattern):
        file.unlink()

    def download(name, allow_patterns, local_files_only=False):
        return copy if local_files_only else bert

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    assert hub.checkpoint_folder(f"tests/without-{pattern}") == Path(bert)


def test_the_device_can_be_named(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.delenv("AFFRONT_DEVICE", raising=False)
    assert best_device().type == "cuda"
    monkeypatch.setenv("AFFRONT_DEVICE", "cpu")
    assert best_device().type == "cpu"
    monkeypatch.setenv("AFFRONT_DEVICE", "cuda:99")
    with pytest.raises(AffrontError, match=r"choose from: .*cpu"):
        best_device()
