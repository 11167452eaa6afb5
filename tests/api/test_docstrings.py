"""Every public name says what it takes and what it returns, and its example runs."""

import doctest
import inspect
import re

import pytest

import affront

PUBLIC = {name: getattr(affront, name) for name in affront.__all__}
METHODS = {
    f"{owner.__name__}.{name}": getattr(owner, name)
    for owner, names in [
        (affront.Model, ["predict", "stream", "submit", "save"]),
        (affront.AffrontClassifier, ["fit", "predict", "predict_proba", "save", "load"]),
    ]
    for name in names
}
FUNCTIONS = {name: own for name, own in (PUBLIC | METHODS).items() if inspect.isroutine(own)}


@pytest.mark.parametrize("name", PUBLIC)
def test_the_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert ">>> " in PUBLIC[name].__doc__
    runner = doctest.DocTestRunner()
    for test in doctest.DocTestFinder().find(PUBLIC[name], name, globs={}):
        runner.run(test)
    assert (runner.failures, runner.tries > 0) == (0, True)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_parameter_and_the_result_are_described(name):
    parameters, result = inspect.getdoc(FUNCTIONS[name]).split("\nReturns\n")
    headings = " ".join(re.findall(r"^[*\w, ]+(?= : |\n    )", parameters, re.MULTILINE))
    described = {"self", *re.findall(r"\w+", headings)}
    assert inspect.signature(FUNCTIONS[name]).parameters.keys() <= described
    assert result.strip("-\n")


def names_in(result):
    if isinstance(result, dict):
        assert all(result.values())
        return {*result, *(name for table in result.values() for name in names_in(table))}
    return {column for row in result for column in row}


POSTS = {"text": ["", *["you idiot", "a nice day"] * 30], "label": [0, *[1, 0] * 30]}
SUITE = {"test_case": ["you fool"], "functionality": ["derog_h"], "target_ident": ["cooks"]}
SPEC = {"members": ["word1-L2", "word2-L2"], "tasks": ["a"], "contrasts": [{"axis": "member"}]}
SPEC |= {"tests": True, "settings": {"C": [0.1, 1]}, "folds": 2}
RESULTS = {
    "ablate": affront.ablate,
    "annotate": lambda _: affront.annotate({"p": [0, 1, 1], "q": [0, 1, 0]}, raters=["p", "q"]),
    "audit": lambda run: affront.audit(run, hatecheck=SUITE, dialects=[["y'all"], ["you"]]),
    "check": lambda _: affront.check(POSTS),
    "compare": affront.compare,
    "explain": lambda run: affront.explain("you idiot", run),
    "score": lambda _: affront.score(POSTS, POSTS["label"]),
    "study": lambda _: affront.study(SPEC, workers=1),
    "Run": lambda run: [*run.scores, *run.folds],
}


@pytest.mark.parametrize("name", RESULTS)
def test_each_table_and_column_is_described(name, toy_folder):
    described = set(re.findall(r"`([\w ]+)`", PUBLIC[name].__doc__))
    assert names_in(RESULTS[name](affront.load(toy_folder))) <= described
