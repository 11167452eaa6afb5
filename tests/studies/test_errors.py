import numpy as np
import pytest

from affront.ensemble.decider import Decisions
from affront.lexicons.lexicon import load_lexicon
from affront.studies.errors import list_errors, reliability, score_slices
from affront.training.evaluation import Predictions
from tests import toy


def predictions(texts, gold, members):
    offensive = np.array(members, dtype=float).T
    votes = np.stack([1 - offensive, offensive], axis=2)
    decisions = Decisions(votes.mean(1), votes.mean(1).argmax(1))
    rows = toy.dataset(texts, gold)
    return Predictions(toy.TASK, "oof", rows, ["x", "y"], votes, np.log(votes), decisions)


TEXTS = ["you idiot", "he says liberals are idiots", "lovely " * 31, "fine"]
OOF = predictions(TEXTS, [1, 0, 1, 0], [[0.9, 0.4, 0.1, 0.2], [0.9, 0.9, 0.2, 0.2]])


def test_errors_come_most_confident_first_and_say_if_all_members_agree():
    found = [
        (r["id"], r["predicted"], round(r["confidence"], 2), r["unanimous"])
        for r in list_errors(OOF)
    ]
    assert found == [("3", "NOT", 0.85, True), ("2", "OFF", 0.65, False)]


def test_slices():
    found = {row["slice"]: (row["rows"], row["wrong"]) for row in score_slices(OOF, load_lexicon())}
    assert found["a blacklist hit"] == (2, 0.5)
    assert found["over 30 words"] == found["several kinds of target"] == (1, 1)
    assert "11 to 30 words" not in found


def test_a_calibrated_system_lies_on_the_diagonal():
    random = np.random.default_rng(0)
    chances = random.random(20_000)
    oof = predictions([""] * 20_000, (random.random(20_000) < chances).astype(int), [chances] * 2)
    bins = reliability(oof)
    assert len(bins) == 10
    assert [row["observed"] for row in bins] == pytest.approx(
        [row["given"] for row in bins], abs=0.03
    )
