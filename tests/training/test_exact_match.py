import json

import numpy as np
import pytest

from tests import toy


def write_hateval(path, rows, seed):
    random = np.random.default_rng(seed)
    lines = []
    for row, filler in enumerate(toy.no_signal(rows, 0.5, seed).texts):
        hs, tr, ag = random.integers(2, size=3) * (row % 2)
        hs, words = row % 2, np.array(["idiot", "you", "leave"])
        said = np.array([hs, tr, ag], dtype=bool) ^ (random.random(3) < 0.15)
        lines.append([f"{seed}{row}", " ".join([filler, *words[said]]), hs, tr, ag])
    return toy.write_rows(path, [["id", "text", "HS", "TR", "AG"], *lines]), lines


def test_run_submit_predict_and_score_agree_on_hatevals_exact_match(affront, tmp_path):
    train, _ = write_hateval(tmp_path / "train.csv", 150, seed=1)
    test, lines = write_hateval(tmp_path / "test.csv", 60, seed=2)
    options = ["--member", "SVM", "--folds", 3, "--workers", 1, "--out", "run"]
    ran = affront("run", "--train", train, "--test", test, *options)
    assert "exact match" in ran.out
    scores = json.loads((tmp_path / "run/scores.json").read_text())
    found = {(s["system"], s["split"]): s["exact_match"] for s in scores if "exact_match" in s}
    assert 0.3 < found["ensemble", "oof"]["value"] < 1

    affront(
        "submit", test, "--model", "run", "--task", "b", "--format", "hateval", "--out", "b.tsv"
    )
    written = (tmp_path / "b.tsv").read_text().splitlines()
    right = ["\t".join(map(str, [id_, *labels])) in written for id_, _, *labels in lines]
    assert found["ensemble", "test"]["value"] == pytest.approx(np.mean(right))

    affront("predict", test, "--model", "run", "--out", "predicted.csv")
    for file in ("b.tsv", "predicted.csv"):
        scored = json.loads(affront("score", test, file, "--json").out)
        assert scored[0]["exact_match"] == found["ensemble", "test"]
