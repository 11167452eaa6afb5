import ast
import logging
import re
from pathlib import Path
from typing import ClassVar

import numpy as np
import pytest

import affront
from tests import toy


class BorrowerSettings(affront.Settings):
    auxiliary: tuple[str, ...] = ()
    loud: bool = False


class Borrower(affront.Member):
    """It learns nothing but the words that its auxiliary corpus has in the second class."""

    settings_type = BorrowerSettings
    notation_parts: ClassVar = {"Loud": {"loud": True}}

    @classmethod
    def capabilities(cls, settings):
        return affront.Capabilities(auxiliary=settings.auxiliary)

    @classmethod
    def weights_to_fetch(cls, settings):
        return {"the loud words": 3_000_000} if settings.loud else {}

    def fit(self, training):
        (other,) = training.auxiliary
        self.words_ = [
            text for text, row in zip(other.texts, other.targets[0], strict=True) if row[1]
        ]

    def predict_proba(self, texts):
        found = np.array([any(word in text for word in self.words_) for text in texts])
        return {self.tasks[0].name: np.column_stack([~found, found]) * 0.8 + 0.1}


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    affront.register("borrower", Borrower, version=1)
    texts = [f"{word} {n}" for n in range(20) for word in ("thanks", "clown")]

    def run(notation, *rude):
        rows = [["text", "label"], ["kind", "calm"], *([word, "rude"] for word in rude)]
        toy.write_rows(Path("other.csv"), rows)
        member = {"notation": notation, "auxiliary": ["other.csv"]}
        return affront.run([member], {"text": texts, "label": [0, 1] * 20}, folds=2, workers=1)

    return run


def test_a_plugin_gets_auxiliary_rows_without_copies_of_scored_texts(run):
    assert run("borrower", "clown").scores[1]["macro_f1"] == 1
    trained = run("borrower", "twit", "Clown 3!").trained
    assert [fold.words_ for fold in trained.members[0].folds()] == [["twit"]] * 2


def test_a_plugin_has_parts_and_announces_its_weights(run, caplog):
    with caplog.at_level(logging.INFO, "affront"):
        run("borrower", "clown")
        assert "downloaded" not in caplog.text
        assert run("borrower+loud", "clown").scores[1]["system"] == "borrower+Loud"
    assert "will be downloaded, once: the loud words (3.0 MB)" in caplog.text


def test_no_code_outside_the_members_imports_one_or_compares_its_kind():
    package = Path(affront.__file__).parent
    members = re.compile(r"models\.(classical|scratch|finetuning\.(base|fine|multi)|outside\.f)")
    for file in package.rglob("*.py"):
        if "models" not in file.relative_to(package).parts:
            source = file.read_text(encoding="utf-8")
            imports = [
                n.module for n in ast.walk(ast.parse(source)) if isinstance(n, ast.ImportFrom)
            ]
            assert not [*filter(members.search, imports)], file
            assert not re.search(r"(blueprint|notation)\.kind (==|!=|in|not in) ", source), file
