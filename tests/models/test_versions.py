"""A stored fit is reused while its member's version stands, so its output must stand too.

After raising a version, record the new output: `RECORD_OUTPUTS=1 pytest` on this file.
"""

import json
import os
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import get_args

import numpy as np
import pytest

from affront.data.dataset import Corpus
from affront.data.resampling import Regime
from affront.features.texts import Texts
from affront.lexicons.matcher import MATCHER_VERSION
from affront.recipes.notation import parse_notation
from affront.training.jobs import run_job
from affront.training.keys import member_inputs
from affront.training.running import set_up
from tests import toy
from tests.models.test_members import MEMBERS, WEIGHTS

RECORDED = Path(__file__).with_name("outputs.json")
# Something for every step of the normalisers and the features to work on.
TEXTS = [
    "@ann YOU'RE such an 1d10t!!! 😂 #SoStupid",
    "what a niiiice day &amp; night https://example.org/x :)",
    "they can't be 2 fools, can they?",
    "the company is good",
]
# A few steps in float32, over which processors cannot drift apart.
BRIEF = {"epochs": 1, "batch_size": 16, "learning_rate": 2e-3}
SETTINGS = {kind: BRIEF | {"epochs": 5, "bf16": False} for kind in ("GPT", "BERT", "MT")}
SETTINGS |= {kind: BRIEF | {"fasttext_width": 8, "fasttext_epochs": 2} for kind in ("T", "LSTM")}
# A last digit can move a rounding to int8, and so the output.
SETTINGS |= {"Head": BRIEF | {"layers": [1, 2], "bf16": False, "frozen_int8": False}}
SETTINGS |= {"RF": {"trees": 10}}
# TensorFlow takes long to start, and a forest turns an encoder's last digit into another split.
STEADY = [member for member in MEMBERS if member != "SVM+U"]
STEADY[STEADY.index("RF+S")] = "SVM+S"
CASES = list(zip(STEADY, cycle(get_args(Regime))))


@pytest.mark.parametrize(("member", "regime"), CASES)
def test_output_changes_only_with_the_version(
    member, regime, weights, store, tmp_path, monkeypatch
):
    monkeypatch.setenv("AFFRONT_DEVICE", "cpu")
    (notation,) = parse_notation(member)
    entry = {
        k: weights(build) for k, part, build in WEIGHTS if part in (notation.kind, *notation.parts)
    }
    # The built-in lists are in the key by their content, and may be edited freely.
    (tmp_path / "words.txt").write_text("idiot\nfool\nstupid\n")
    lexicon = {"builtin": False, "lists": [str(tmp_path / "words.txt")]}
    entry |= {"notation": member, **SETTINGS.get(notation.kind, {})}
    rows = toy.hierarchy(180, noise=0.3)
    rows = replace(rows, texts=[f"{text} {TEXTS[n % 4]}" for n, text in enumerate(rows.texts)])
    recipe = toy.recipe(entry, tasks=["a"], regime=regime, lexicon=lexicon)
    job = set_up(recipe, Corpus(rows), store).fits[0].jobs[0]
    outcome = run_job(replace(job, targets={"probe": Texts(TEXTS)}), None, tmp_path / "scratch")
    output = outcome.predictions["probe"]["a"][:, 1]

    code, recorded = member_inputs(job.blueprint)["code"], json.loads(RECORDED.read_text())
    if job.blueprint.build().reads_lexicon:
        code.append(MATCHER_VERSION)
    name = f"{member}, {regime}"
    if os.environ.get("RECORD_OUTPUTS") and recorded.get(name, {}).get("code") != code:
        recorded[name] = {"code": code, "output": np.round(output.astype(float), 6).tolist()}
        lines = (f"{json.dumps(key)}: {json.dumps(own)}" for key, own in recorded.items())
        RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    assert recorded.get(name, {}).get("code") == code, "Record the new version's output; see above."
    assert output == pytest.approx(recorded[name]["output"], abs=5e-4), (
        "The output has changed, so stored fits are stale. Raise the member's `version`, "
        "MATCHER_VERSION, or SHARED_CODE_VERSION in training/keys.py."
    )
