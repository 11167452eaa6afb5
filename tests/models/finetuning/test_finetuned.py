import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("transformers")

from affront._base.errors import AffrontError
from affront._base.state import load_state, save_state
from affront.data.dataset import ABSENT, Task
from affront.data.resampling import Sample
from affront.features.texts import Texts
from affront.lexicons.lexicon import load_lexicon
from affront.models.base import Training
from affront.models.finetuning.finetuned import BERT, GPT
from affront.models.neural import loop
from affront.models.neural.classifier import Classifier
from tests.tiny import tiny_bert, tiny_gpt, tiny_roberta

TASK = Task("a", ("NOT", "OFF"))
OPENINGS = ["you are", "you are so", "what the", "so the day is", "what", "the day is so so"]
TEXTS = [f"{opening} {word}" for opening in OPENINGS for word in ("nice", "idiot", "good", "fool")]
LABELS = np.arange(len(TEXTS)) % 2
AWKWARD = ["", " ", "[SEP] <pad> </s>", "\ud83d", "you " * 900 + "idiot", *TEXTS[:3]]


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    return str(tiny_bert(tmp_path_factory.mktemp("bert")))


def member(kind, checkpoint, **settings):
    quick = {"epochs": 15, "learning_rate": 5e-3, "batch_size": 8, "normaliser": "none"}
    filled = kind.settings_type(checkpoint=str(checkpoint), **quick | settings)
    return kind(filled, (TASK,), load_lexicon())


def training(scratch, sample=None):
    sample = sample or Sample(np.arange(len(TEXTS)), LABELS, np.ones(len(TEXTS)))
    return Training(
        texts=Texts(TEXTS),
        labels={"a": LABELS},
        samples={"a": sample},
        dev_texts=Texts([*TEXTS, "no label"]),
        dev_labels={"a": np.append(LABELS, ABSENT)},
        seed=3,
        scratch=scratch / "scratch",
        description="toy",
    )


def predict(fitted, texts):
    return fitted.predict_proba(Texts(texts))["a"]


@pytest.fixture(scope="module", params=[(BERT, tiny_bert), (BERT, tiny_roberta), (GPT, tiny_gpt)])
def fitted(request, tmp_path_factory):
    """Its checkpoint is gone by the time a test sees it."""
    kind, build = request.param
    folder = tmp_path_factory.mktemp("fit")
    model = member(kind, build(folder / "checkpoint"))
    model.fit(training(folder))
    shutil.rmtree(folder)
    return model


def test_learns_a_separable_task(fitted):
    assert predict(fitted, TEXTS).argmax(axis=1).tolist() == LABELS.tolist()
    assert fitted.notes()["development macro-F1"] == 1


def test_the_saved_state_alone_gives_exactly_the_same_output(fitted, tmp_path):
    state = fitted.get_state()
    assert {array.dtype.name for array in state["network"]["weights"].values()} == {"float16"}
    save_state(state, tmp_path)
    assert fitted.settings.checkpoint not in (tmp_path / "state.json").read_text()
    loaded = type(fitted)(fitted.settings, fitted.tasks, fitted.lexicon)
    loaded.set_state(load_state(tmp_path))
    assert np.array_equal(predict(loaded, AWKWARD), predict(fitted, AWKWARD))
    assert loaded.notes() == fitted.notes()


def test_a_text_scores_the_same_alone_or_in_a_batch(fitted):
    alone = np.vstack([predict(fitted, [text]) for text in AWKWARD])
    assert predict(fitted, AWKWARD) == pytest.approx(alone, abs=1e-5)
    assert predict(fitted, []).shape == (0, 2)


@pytest.mark.parametrize(
    ("labels", "weights"),
    [([0, 1], [1, 3]), ([0, 1, 1, 1], [1, 1, 1, 1])],
    ids=["weight", "copies"],
)
def test_weights_and_repeated_rows_count(bert, tmp_path, labels, weights):
    sample = Sample(np.zeros(len(labels), dtype=int), np.array(labels), np.array(weights, float))
    model = member(BERT, bert, epochs=40)
    model.fit(
        replace(training(tmp_path, sample), dev_texts=Texts([]), dev_labels={"a": LABELS[:0]})
    )
    assert predict(model, TEXTS[:1])[0, 1] == pytest.approx(0.75, abs=0.07)


def test_a_killed_fit_resumes_to_the_same_model(bert, tmp_path, monkeypatch):
    unbroken = member(BERT, bert, epochs=3)
    unbroken.fit(training(tmp_path))

    forward, calls = Classifier.forward, []

    def dying(network, rows):
        calls.append(network.training)
        if len(calls) == 6:
            raise KeyboardInterrupt
        return forward(network, rows)

    monkeypatch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    monkeypatch.setattr(Classifier, "forward", dying)
    resumed = member(BERT, bert, epochs=3)
    with pytest.raises(KeyboardInterrupt):
        resumed.fit(training(tmp_path))
    resumed.fit(training(tmp_path))
    assert sum(calls) == 9 + 1
    assert np.array_equal(predict(resumed, TEXTS), predict(unbroken, TEXTS))


def test_the_adapted_folder_takes_the_checkpoints_place(bert, tmp_path):
    model = member(BERT, tmp_path / "absent", adapted=bert, epochs=1, loss_stopping=True)
    assert model.resources() == member(BERT, bert).resources()
    model.fit(training(tmp_path))
    assert model.notes()["checks in the loss range"] == 0


def test_a_checkpoint_with_weights_missing_is_refused(bert, tmp_path):
    config = shutil.copytree(bert, tmp_path / "deeper") / "config.json"
    config.write_text(config.read_text().replace('layers": 2', 'layers": 3'))
    with pytest.raises(AffrontError, match="lacks 16 weights"):
        member(BERT, config.parent).fit(training(tmp_path))


def test_it_reports_the_precision_that_it_trains_in(bert, monkeypatch):
    monkeypatch.setenv("AFFRONT_DEVICE", "cpu")
    monkeypatch.setattr("affront.models.finetuning.base.has_bf16", lambda device: True)
    assert member(BERT, bert).arithmetic() == ("cpu", "bfloat16")
    assert member(BERT, bert, bf16=False).arithmetic() == ("cpu", "float32")


def test_importing_the_members_does_not_import_torch():
    code = "import sys, affront.models.finetuning.finetuned; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
