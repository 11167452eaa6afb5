"""Members from outside, from registering them to loading their models."""

import json
import os
import subprocess
import sys
import threading
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import affront as api
from affront import AffrontError
from affront.models.registry import load_plugin
from affront.training.running import run_recipe
from tests import toy

PLUGIN = """
from functools import cache, cached_property

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import affront

WORD = "stupid"

@cache
def clean(text):
    return text.lower()

class Own(affront.Settings):
    penalty: float = 0.1

class Rule(affront.Member):
    settings_type = Own

    @cached_property
    def doubt(self):
        return self.settings.penalty

    def fit(self, training):
        self.rows_ = np.int64(len(training.texts))

    def predict_proba(self, texts):
        shares = np.array([abs((WORD in clean(text)) - self.doubt) for text in texts])
        return {self.tasks[0].name: np.c_[1 - shares, shares]}

def preprocess(text):
    return clean(text)

affront.register("rule", Rule, version=1)
affront.register("bayes", make_pipeline(CountVectorizer(preprocessor=preprocess), MultinomialNB()))
"""
BOTH = ["--member", "rule", "--member", "bayes"]
RUN = ["run", "--train", "toy.csv", "--task", "a", "--folds", "2", "--out", "run", *BOTH]


@pytest.fixture
def files(affront):
    Path("mine.py").write_text(PLUGIN)
    toy.write_table(Path("toy.csv"), toy.hierarchy(60, noise=0.2))


def scores():
    return {row["system"]: row for row in json.loads(Path("run/scores.json").read_text())}


def test_workers_get_the_code_as_it_is_now_and_no_stale_fit_is_read(affront, files):
    command = [*RUN, "--plugin", "mine.py", "--workers", "2", "--set", "penalty=0.2"]
    assert "4 to train" in affront(*command).err
    before = scores()
    assert "2 stored, 2 to train" in affront(*command).err
    Path("mine.py").write_text(PLUGIN.replace('"stupid"', '"weathr"'))
    assert affront(*command).status == 0
    assert before["rule"]["macro_f1"] > 0.7 > scores()["rule"]["macro_f1"]
    assert "penalty = 0.2" in Path("run/recipe.toml").read_text()


def test_a_study_on_ray_needs_no_plugin_file_on_its_workers(affront, files):
    pytest.importorskip("ray")
    Path("spec.toml").write_text(
        'train = "toy.csv"\ntasks = ["a"]\nfolds = 2\nmembers = ["rule", "bayes"]'
    )
    for name, options in [("here", []), ("ray", ["--ray", "local"])]:
        options += ["--workers", "1", "--store", f"store-{name}", "--out", name]
        assert affront("study", "spec.toml", "--plugin", "mine.py", *options).status == 0
    assert Path("ray/regimes.csv").read_bytes() == Path("here/regimes.csv").read_bytes()


def test_a_saved_model_asks_for_its_plugin_and_notices_changes(affront, files, monkeypatch):
    affront(*RUN, "--plugin", "mine.py", "--workers", "1")
    predict = ["predict", "toy.csv", "--model", "run"]
    without = affront(*predict)
    assert (without.status, without.out) == (2, "")
    assert "'rule', which came from the file mine.py" in without.err
    assert affront("ablate", "run").status == 0

    Path("mine.py").rename("moved.py")
    moved = affront(*predict, "--plugin", "moved.py")
    assert (moved.status, moved.err) == (0, "")
    Path("moved.py").write_text(PLUGIN.replace('"stupid"', '"idiot"'))
    assert "of the member rule has changed" in affront(*predict, "--plugin", "moved.py").err
    version = metadata.version
    monkeypatch.setattr(metadata, "version", lambda n: "99" if n == "scikit-learn" else version(n))
    warned = affront(*predict, "--plugin", "moved.py").err
    assert f"scikit-learn {version('scikit-learn')} (now 99)" in warned


def test_a_package_installed_elsewhere_is_found_by_its_entry_point(files, tmp_path):
    source, site = tmp_path / "source", tmp_path / "site-packages"
    source.mkdir()
    (source / "their_members.py").write_text(PLUGIN)
    (source / "their_mistake.py").write_text("import nothing_of_that_name")
    (source / "pyproject.toml").write_text(
        '[project]\nname = "theirs"\nversion = "1.2"\n[project.entry-points."affront.plugins"]\n'
        'broken = "their_mistake"\nall = "their_members"\nalias = "their_members:Rule"\n'
        '[tool.setuptools]\npy-modules = ["their_members", "their_mistake"]'
    )
    install = ["pip", "install", "--no-index", "--no-build-isolation", "--target", site, source]
    subprocess.run([sys.executable, "-m", *install], check=True, capture_output=True)

    def command(*arguments):
        path = os.pathsep.join([str(site), *sys.path])
        options = {"env": os.environ | {"PYTHONPATH": path}, "capture_output": True, "text": True}
        return subprocess.run([sys.executable, "-m", "affront", *arguments], **options, check=True)

    first = command(*RUN, "--member", "alias", "--workers", "1")
    assert "Left out the plugin broken of the package theirs" in first.stderr
    assert scores()["alias"]["macro_f1"] == scores()["rule"]["macro_f1"]
    assert ",OFF," in command("predict", "toy.csv", "--model", "run").stdout
    (site / "their_members.py").write_text(PLUGIN.replace("version=1", "version=2"))
    assert "0 stored, 4 to train" in command(*RUN, "--workers", "1").stderr
    with pytest.raises(AffrontError, match="came from the package theirs"):
        api.load("run")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (None, "There is no file mine.py"),
        ("x = 1", "registers no member"),
        ("x = (", "SyntaxError"),
        ("\n1 / 0", "ZeroDivisionError: division by zero (mine.py, line 2)"),
        ("import affront; affront.register('svm', 1)", "affront has its own 'svm'"),
        ("import affront; affront.register('a+b', 1)", "cannot name a member"),
        ("import affront; affront.register('mine', len)", "Give a subclass of affront.Member"),
        ("import affront; affront.register('mine', affront.Member)", "has no method fit"),
        (PLUGIN.replace("penalty: float", "seed: float"), "has a setting 'seed'"),
    ],
)
def test_a_bad_plugin_is_a_clear_error(affront, code, message):
    if code:
        Path("mine.py").write_text(code)
    done = affront("run", "--plugin", "mine.py")
    assert (done.status, message in done.err) == (2, True)


class Even(api.Member):
    def fit(self, training):
        pass

    def predict_proba(self, texts):
        return {"a": np.full((len(texts), 2), 0.5)}


def run_with(member, store, workers=None):
    api.register("mine", member)
    return run_recipe(toy.recipe("mine", tasks=["a"]), toy.corpus(), store, workers)


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ({"fit": lambda *_: 1 / 0}, r"failed in fit: ZeroDivisionError.*test_plugins.py, line"),
        ({"predict_proba": lambda _, t: np.ones((len(t), 2))}, "a dict with an array for"),
        ({"predict_proba": lambda _, t: {"a": np.ones(len(t))}}, "gave the shape"),
        ({"predict_proba": lambda _, t: {"a": np.ones((len(t), 2))}}, "add up to 1"),
        ({"predict_proba": lambda _, t: {"a": np.full((len(t), 2), np.nan)}}, "add up to 1"),
        ({"get_state": lambda _: {"counts": {1: 2}}}, r"state\['counts'\] holds a dict"),
        ({"get_state": lambda _: {"layers": [np.ones(2)]}}, "cannot be saved"),
        (
            {
                "fit": lambda self, _: setattr(self, "forgotten", 0.5),
                "predict_proba": lambda self, t: {"a": np.full((len(t), 2), self.forgotten)},
            },
            "forgotten",
        ),
    ],
)
def test_a_members_mistake_is_an_error_and_never_a_score(methods, message, store):
    with pytest.raises(AffrontError, match=message):
        run_with(type("Mine", (Even,), methods), store)


def test_a_member_that_opens_a_file_gets_no_stale_fit(store, tmp_path):
    class Listed(api.Member):
        def fit(self, training):
            self.word_ = (tmp_path / "word.txt").read_text()

        def predict_proba(self, texts):
            return {"a": np.eye(2)[[int(self.word_ in text) for text in texts]]}

    found = []
    for word in ("company", "stupid"):
        (tmp_path / "word.txt").write_text(word)
        found.append(run_with(Listed, store).scores[1]["macro_f1"])
    assert found[0] < 0.6 < found[1] == 1


def test_fits_are_reused_under_a_version_of_the_members_own(store):
    members = [Even, Even, *(type("Mine", (Even,), {"version": n}) for n in (1, 1, "2"))]
    assert [run_with(member, store).trained for member in members] == [3, 3, 3, 0, 3]


def test_an_estimators_parameters_count_beside_its_version(store):
    def trained(alpha):
        api.register(
            "mine", make_pipeline(CountVectorizer(), MultinomialNB(alpha=alpha)), version=1
        )
        return run_recipe(toy.recipe("mine", tasks=["a"]), toy.corpus(), store).trained

    assert [trained(alpha) for alpha in (1, 1, 2)] == [3, 0, 3]


def test_fits_that_no_later_command_can_use_leave_the_store(files):
    command = [*RUN, "--plugin", "mine.py", "--workers", "1", "--store", "store"]
    subprocess.run([sys.executable, "-m", "affront", *command], check=True, capture_output=True)
    assert len([*Path("store/fits").iterdir()]) == 2
    load_plugin(Path("mine.py"))
    assert api.load("run").predict("stupid idiot")["a"] == "OFF"


def test_one_that_cannot_be_sent_to_workers_runs_without_them(store, caplog):
    member = type("Mine", (Even,), {"lock": threading.Lock()})
    assert run_with(member, store, workers=2).trained == 3
    assert "cannot be sent to another process" in caplog.text
