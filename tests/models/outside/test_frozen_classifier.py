import numpy as np
import pytest

from affront import AffrontError
from affront.encoders.trunk import Trunk
from affront.training.running import run_recipe
from tests import tiny, toy

TEXTS = ["you idiot", "what a nice day it is , you stupid fool"]


@pytest.mark.parametrize(
    "options",
    [
        {"labels": 1},
        {"labels": 6, "problem_type": "multi_label_classification"},
        {"labels": 2, "base": tiny.tiny_roberta},
        {"labels": 3, "base": tiny.tiny_gpt},
    ],
)
def test_it_reads_the_checkpoints_own_logits_and_serves_any_task(options, tmp_path, store):
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    folder = str(tiny.tiny_classifier(tmp_path / "theirs", **options))
    model = AutoModelForSequenceClassification.from_pretrained(folder)
    tokens = [AutoTokenizer.from_pretrained(folder)(text, return_tensors="pt") for text in TEXTS]
    expected = [model(input_ids=own["input_ids"]).logits[0].detach().numpy() for own in tokens]
    trunk = Trunk.of(folder, "logits")
    assert np.array(tiny.outputs(trunk, trunk.encode(TEXTS, 64)))[:, 0] == pytest.approx(
        np.array(expected), abs=1e-5
    )
    run = run_recipe(toy.recipe({"notation": "HF", "checkpoint": folder}), toy.corpus(), store)
    shapes = [each.votes.shape[1:] for each in run.predictions if each.members == ["HF (theirs)"]]
    assert shapes == [(1, 2)] * 4 + [(1, 3)] * 2


def test_a_checkpoint_without_a_head_gets_no_random_one(bert, store):
    with pytest.raises(AffrontError, match="no trained classifier"):
        run_recipe(toy.recipe({"notation": "HF", "checkpoint": bert}), toy.corpus(), store)
