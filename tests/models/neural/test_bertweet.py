"""BERTweet's tokenizer, which transformers cannot read back from its own `save_pretrained`."""

import json
import shutil

import numpy as np
import pytest
from transformers import AutoTokenizer

from affront._base.errors import AffrontError
from affront._base.files import digest
from affront.embeddings.choice import SentenceOptions, as_trained
from affront.encoders import hub, tokenizer_files
from affront.models.finetuning.adapt import adapt
from affront.models.neural.classifier import Classifier
from tests.tiny import WORDS, tiny_bertweet

TWEET = "@sam you idiot! https://example.com"
NORMALISED = ["<s>", "@USER", "you", "idiot", "!", "HTTPURL", "</s>"]
TWEETS = [f"{first} {second}" for first in WORDS for second in WORDS[:2]]


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    return str(tiny_bertweet(tmp_path_factory.mktemp("bertweet")))


def resaved(source, folder):
    """As `save_pretrained` leaves it, and as affront once saved it."""
    shutil.copytree(source, folder)
    AutoTokenizer.from_pretrained(source).save_pretrained(folder)
    return str(folder)


def pieces(network, text):
    return network.tokenizer.convert_ids_to_tokens(network.encode([text], 50)[0])


def test_a_saved_member_normalises_and_reads_whole_words(published):
    network = Classifier.from_checkpoint(published, [2])
    restored = Classifier.from_state(network.get_state(), [2])
    assert pieces(network, TWEET) == pieces(restored, TWEET) == NORMALISED


def test_the_normaliser_is_given_no_long_run_that_would_stall_it(published):
    network, seen = Classifier.from_checkpoint(published, [2]), []
    network.tokenizer.normalizeTweet = lambda text: seen.append(text) or text
    network.encode(["a." * 500], 50)
    assert [len(run) for run in seen[0].split()] == [300, 300, 300, 100]


def test_an_adapted_checkpoint_does_so_even_in_plain_transformers(published, tmp_path):
    adapt(TWEETS, published, tmp_path / "out")
    assert AutoTokenizer.from_pretrained(tmp_path / "out").tokenize(TWEET) == NORMALISED[1:-1]
    assert json.loads((tmp_path / "out/adaptation.json").read_text())["checkpoint_revision"] is None


def test_a_checkpoint_without_its_counts_is_mended_and_one_without_merges_refused(
    published, tmp_path
):
    once = resaved(published, tmp_path / "once")
    assert pieces(Classifier.from_checkpoint(once, [2]), TWEET) == NORMALISED
    with pytest.raises(AffrontError, match="has lost its merges"):
        Classifier.from_checkpoint(resaved(once, tmp_path / "twice"), [2])


@pytest.mark.parametrize("from_a_resaved_checkpoint", [False, True])
def test_a_member_that_was_saved_earlier_reads_what_it_was_trained_on(
    published, tmp_path, from_a_resaved_checkpoint
):
    source = resaved(published, tmp_path / "source") if from_a_resaved_checkpoint else published
    trained_with = AutoTokenizer.from_pretrained(source)
    trained_with.save_pretrained(tmp_path / "saved")
    state = Classifier.from_checkpoint(published, [2]).get_state()
    state["tokenizer"] = {f.name: np.fromfile(f, np.uint8) for f in (tmp_path / "saved").iterdir()}
    found = pieces(Classifier.from_state(state, [2]), TWEET)
    assert found == trained_with.convert_ids_to_tokens(trained_with(TWEET)["input_ids"])
    assert ("you" in found) != from_a_resaved_checkpoint


def test_a_frozen_encoder_of_an_earlier_model_stays_unnormalised(published):
    earlier = digest(hub._contents(hub.checkpoint_folder(published)))
    assert hub.checkpoint_digest(published) != earlier
    options = SentenceOptions(sentence="S", sentence_encoder=published)
    encoder = as_trained(options, {"sentence_encoder": earlier}).sentence_encoder
    assert hub.checkpoint_digest(encoder) == earlier
    assert hub.load_tokenizer(encoder).tokenize("@sam")[:2] == ["@@@", "s@@"]


def test_no_save_goes_through_if_the_ids_change(published, tmp_path, monkeypatch):
    network = Classifier.from_checkpoint(published, [2])
    network.tokenizer_files[tokenizer_files.BPE_CODES] = b"y o 9\n"
    with pytest.raises(AffrontError, match="other tokens once it is saved"):
        network.get_state()

    monkeypatch.setattr(
        "affront.models.finetuning.adapt.own_files", lambda *_: network.tokenizer_files
    )
    with pytest.raises(AffrontError, match="other tokens once it is saved"):
        adapt(TWEETS, published, tmp_path / "out")
    assert not (tmp_path / "out").exists()
