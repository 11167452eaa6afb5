import itertools
import shutil

import pytest

transformers = pytest.importorskip("transformers")

from affront._base.errors import AffrontError  # noqa: E402
from affront._base.files import cache_folder  # noqa: E402
from affront.encoders.hub import checkpoint_digest  # noqa: E402
from affront.models.finetuning.adapt import adapt  # noqa: E402
from affront.models.neural import loop  # noqa: E402
from affront.models.neural.classifier import Classifier  # noqa: E402
from affront.models.neural.pretraining import Pretraining  # noqa: E402
from tests.tiny import WORDS, tiny_bert, tiny_gpt, tiny_roberta  # noqa: E402


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    return str(tiny_bert(tmp_path_factory.mktemp("bert")))


@pytest.fixture
def tweets():
    """144 distinct texts, each twice."""
    return 2 * [f"you are so {a}. what {b} day" for a, b in itertools.product(WORDS, WORDS)]


@pytest.mark.parametrize(("build", "pairs"), [(tiny_bert, True), (tiny_roberta, False)])
def test_lowers_the_held_out_loss_and_writes_a_normal_checkpoint(tmp_path, tweets, build, pairs):
    out = tmp_path / "new" / "adapted"
    figures = adapt(tweets, str(build(tmp_path / "base")), out, epochs=3, learning_rate=0.01)
    assert (figures["training texts"], figures["held-out texts"]) == (137, 7)
    assert figures["masked-LM loss after"] < figures["masked-LM loss before"] - 1
    assert ("next-sentence loss after" in figures) == pairs
    _, report = transformers.AutoModelForPreTraining.from_pretrained(out, output_loading_info=True)
    assert not report["missing_keys"]
    assert Classifier.from_checkpoint(str(out), [2]).reads_first


def test_a_bert_saved_without_the_next_sentence_head_gets_masked_lm_alone(tmp_path, tweets, bert):
    base = shutil.copytree(bert, tmp_path / "base")
    transformers.AutoModelForMaskedLM.from_pretrained(bert).save_pretrained(base)
    figures = adapt(tweets, str(base), tmp_path / "out", max_texts=40)
    assert figures["training texts"] == 38
    assert "next-sentence loss after" not in figures


def test_resumes_after_a_kill(tmp_path, tweets, bert, monkeypatch):
    expected = adapt(tweets, bert, tmp_path / "unbroken")
    loss, steps = Pretraining.loss, itertools.count(1)

    def dying(pretraining, batch):
        if next(steps) == 4:
            raise KeyboardInterrupt
        return loss(pretraining, batch)

    monkeypatch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    monkeypatch.setattr(Pretraining, "loss", dying)
    out = tmp_path / "resumed"
    with pytest.raises(KeyboardInterrupt):
        adapt(tweets, bert, out)
    assert not out.exists()
    assert adapt(tweets, bert, out) == expected
    assert next(steps) == 7
    assert checkpoint_digest(str(out)) == checkpoint_digest(str(tmp_path / "unbroken"))
    assert not any((cache_folder() / "adapt").iterdir())


def test_replaces_only_what_it_wrote(tmp_path, tweets, bert):
    out = tmp_path / "out"
    out.mkdir()
    adapt(tweets, bert, out, max_texts=20)
    first = checkpoint_digest(str(out))
    adapt(tweets, bert, out, max_texts=20, seed=1)
    assert checkpoint_digest(str(out)) != first

    (out / "notes.txt").write_text("mine")
    for taken in (out, out / "notes.txt", shutil.copytree(bert, tmp_path / "other")):
        with pytest.raises(AffrontError, match=r"no earlier adaptation wrote|notes\.txt is a file"):
            adapt(tweets, bert, taken)
    assert (out / "notes.txt").read_text() == "mine"


def test_a_model_without_the_masked_lm_head_is_refused(tmp_path, tweets, bert):
    headless = shutil.copytree(bert, tmp_path / "headless")
    transformers.AutoModel.from_pretrained(bert).save_pretrained(headless)
    for checkpoint in (headless, tiny_gpt(tmp_path / "gpt")):
        with pytest.raises(AffrontError, match="no masked-language-model head"):
            adapt(tweets, str(checkpoint), tmp_path / "out")


def test_mistakes_are_named_before_training(tmp_path, tweets, bert):
    with pytest.raises(AffrontError, match="epochs cannot be 0"):
        adapt(tweets, bert, tmp_path / "out", epochs=0)
    (tmp_path / "file").touch()
    with pytest.raises(AffrontError, match="file is a file"):
        adapt(tweets, bert, tmp_path / "file" / "out")
    with pytest.raises(AffrontError, match="Only 2 distinct texts"):
        adapt(["one", "two", "one"], bert, tmp_path / "out")
