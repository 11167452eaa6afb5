import os
import subprocess
import sys

import pytest

from affront.models.own_code import trace

CODE = """
import re
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

import affront

WORDS = {"fool", "clown", "idiot"}
PATTERN = re.compile("a+")
TABLE = np.zeros(2000)
texts = "unused"

@cache
def clean(text, length=10):
    return PATTERN.sub("", text)[:length]

def above(limit):
    return lambda number: number > limit

@dataclass
class Limits:
    most: int = 5

class Step(TransformerMixin, BaseEstimator):
    def transform(self, X):
        return [clean(text) for text in X]

class Own(affront.Settings):
    smoothing: float = 1.0

class Mine(affront.Member):
    settings_type = Own
    check = staticmethod(above(3))

    @cached_property
    def limits(self):
        return Limits()

    def fit(self, training):
        return [word in WORDS for word in Step().transform(training.texts)], TABLE
"""


def digest_of(code, module="__main__"):
    names = {"__name__": module}
    exec(code, names)
    return trace(names["Mine"], set()).digest


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"clown"', '"clod"'),
        ('"a+"', '"b+"'),
        ("np.zeros(2000)", "np.eye(1, 2000, 1000)[0]"),
        ("length=10", "length=11"),
        ("above(3)", "above(4)"),
        ("number > limit", "number < limit"),
        ("int = 5", "int = 6"),
        ("clean(text) for", "clean(text.lower()) for"),
        ("word in WORDS", "word not in WORDS"),
    ],
)
def test_whatever_the_code_uses_is_in_its_digest(old, new):
    assert digest_of(CODE.replace(old, new)) != digest_of(CODE)


def test_comments_and_unused_values_are_not():
    assert digest_of("# Mine\n\n" + CODE.replace("unused", "other")) == digest_of(CODE)


def test_it_is_the_same_in_every_process():
    code = f"{CODE}\nfrom affront.models.own_code import trace\nprint(trace(Mine, set()).digest)"
    printed = {
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": n}
        )
        for n in "12"
    }
    assert len(printed) == 1


def test_libraries_are_named_and_a_module_beside_it_is_followed(tmp_path, monkeypatch):
    def fit():
        import own_helper
        import scipy.special

        return own_helper.limit(), scipy.special

    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "own_helper.py").write_text("LIMIT = 1\ndef limit(): return LIMIT")
    before = trace(fit, set())
    sys.modules["own_helper"].LIMIT = 2
    assert trace(fit, set()).digest != before.digest
    assert before.libraries == {"scipy"}
    del sys.modules["own_helper"]
