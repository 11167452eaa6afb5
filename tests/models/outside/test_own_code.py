import sys

import pytest

from affront.models.outside.own_code import code_digest, trace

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


def test_the_users_classes_and_functions_are_found_and_no_others():
    names = {"__name__": "__main__"}
    exec(CODE + "def unused(): pass", names)
    found = {each.__name__ for each in trace(names["Mine"], set()).definitions}
    assert found >= {"Mine", "Own", "Step", "Limits", "clean", "<lambda>"}
    assert found.isdisjoint({"unused", "BaseEstimator"})


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="another Python has other bytecode")
def test_a_lambda_has_the_name_that_saved_models_know_it_by():
    code = eval('lambda X: [(x[...,0], x[...], ..., x in {1,"a"}, 2.5, (lambda: ...)) for x in X]')
    assert code_digest(code.__code__).startswith("1fea232e")


def test_libraries_are_named_and_a_module_beside_it_is_followed(tmp_path, monkeypatch):
    def fit():
        import own_helper
        import scipy.special

        return own_helper.limit(), scipy.special

    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "own_helper.py").write_text("LIMIT = 1\ndef limit(): return LIMIT")
    found = trace(fit, set())
    assert sys.modules["own_helper"].limit in found.definitions
    assert found.libraries == {"scipy"}
    del sys.modules["own_helper"]
