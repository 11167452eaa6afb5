import logging
from pathlib import Path

import pytest
from rich.filesize import decimal

from affront._base import errors
from affront._base.errors import AffrontError
from affront.embeddings import vector_files as pretrained
from affront.recipes.overrides import override
from affront.recipes.plan import make_plan
from affront.recipes.recipe import load_recipe
from affront.training.running import set_up
from affront.training.weights_to_fetch import announce_downloads
from tests import tiny, toy
from tests.fake_hub import NAME, files_of


@pytest.fixture
def said(caplog, monkeypatch):
    """What a recipe announces on OLID's tasks. No extra is needed for that alone."""
    monkeypatch.setitem(errors._EXTRA_MODULES, "use", ())

    def announce(recipe):
        caplog.clear()
        with caplog.at_level(logging.INFO, "affront"):
            announce_downloads(make_plan(recipe, toy.hierarchy().tasks).members)
        return caplog.messages

    return announce


def test_nlpr_names_what_is_not_on_disk_with_its_size(said, remote, tmp_path, monkeypatch):
    gpt = files_of(tiny.tiny_gpt(tmp_path / "gpt"))
    del gpt["generation_config.json"]
    remote.commit(gpt | {"pytorch_model.bin": bytes(10**6)})
    recipe = override(load_recipe("nlpr"), {"checkpoint": NAME})
    size = decimal(sum(map(len, gpt.values())))
    assert said(recipe) == [
        f"About 2.1 GB will be downloaded, once: {NAME} ({size}), the Universal Sentence Encoder "
        "(1.0 GB), ELMo (374.4 MB), fastText 1M (681.8 MB)."
    ]

    monkeypatch.setenv("AFFRONT_DATA", str(tmp_path))
    for name in ["fasttext/wiki-news-300d-1M.vec.zip", "use/universal-sentence-encoder-4.tar.gz"]:
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).touch()
    own_gpt = override(recipe, {"checkpoint": str(tmp_path / "gpt")})
    assert said(own_gpt) == ["About 374.4 MB will be downloaded, once: ELMo (374.4 MB)."]


def test_members_with_no_weights_to_fetch_say_nothing(said, bert):
    assert said(toy.recipe("SVM+F", "T+FT", {"notation": "MT", "checkpoint": bert})) == []


@pytest.mark.parametrize("command", ["run", "study"])
def test_it_comes_before_the_first_download(affront, spec, server, monkeypatch, command):
    pytest.importorskip("fasttext")
    monkeypatch.setattr(pretrained, "OFFICIAL_URL", f"{server.url}/absent.zip")
    arguments = {"run": ["--member", "T+CO"], "study": [spec('members = ["T+CO"]')]}
    printed = affront(command, *arguments[command]).err
    assert 0 < printed.index("fastText 1M (681.8 MB)") < printed.index("Downloading")


def test_a_missing_extra_shows_before_any_weights_are_fetched(remote, bert, store, monkeypatch):
    from huggingface_hub import constants

    monkeypatch.setitem(errors._EXTRA_MODULES, "use", ("no_such_package",))
    remote.commit(files_of(bert))
    recipe = toy.recipe({"notation": "BERT", "checkpoint": NAME}, "RF+U")
    with pytest.raises(AffrontError, match="needs the extra 'use'"):
        set_up(recipe, toy.corpus(), store)
    assert not list(Path(constants.HF_HUB_CACHE).rglob("*.safetensors"))
