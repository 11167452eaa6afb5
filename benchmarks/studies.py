"""The speed of the bootstrap, of scoring every subset, and of a study on Ray.

    python benchmarks/studies.py OLID_FOLDER

Needs the extras `ray` and `benchmarks`.

Targets: a bootstrap twenty times as fast as SciPy's, all subsets in a hundredth of the members'
training time, and Ray at most 1.3 times as slow as joblib.
"""

import argparse
import json
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import measure
from scipy import stats
from sklearn.metrics import f1_score

from affront.corpora.datasets import load_corpus
from affront.metrics.resampling import RESAMPLES
from affront.metrics.scores import score
from affront.recipes.recipe import Recipe
from affront.store.entries import Store
from affront.studies.ablation import subset_tables
from affront.training.evaluation import Predictions
from affront.training.running import run_recipe

EIGHT = ["RF", "RF+F", "SVM", "SVM+F", "word1-L2", "word2-L2", "char3-L2", "char4-L2"]
CHEAP_STUDY = """
tasks = ["b", "c"]
members = ["SVM", "SVM+F", { notation = "RF+F", trees = 100 }]
regimes = ["balanced", "full", "unb", "weighted"]
"""


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def bootstrap(oof: Predictions) -> None:
    labels = (oof.gold, oof.ensemble.labels)
    ours = seconds(lambda: score(*labels, len(oof.task.classes)))
    f1 = partial(f1_score, average="macro")
    options = {"paired": True, "vectorized": False, "method": "percentile", "batch": 100}
    theirs = seconds(lambda: stats.bootstrap(labels, f1, n_resamples=RESAMPLES, **options))
    print(f"Bootstrap: {ours:.4f} s, SciPy {theirs:.1f} s; {theirs / ours:,.0f} times as fast")


def subsets_and_bootstrap(olid: Path, folder: Path) -> None:
    recipe = Recipe.model_validate({"members": EIGHT, "tasks": ["a"]})
    run = run_recipe(recipe, load_corpus(olid), Store(folder / "subsets"), workers=-1)
    training = {result.member.name: result.seconds for result in run.members}
    passes = {result.member.name: result.passes for result in run.members}
    ours, total = (
        seconds(lambda: subset_tables(run.predictions[0], training, passes)),
        sum(training.values()),
    )
    print(f"255 subsets: {ours:.2f} s, training {total:.0f} s; 1/{total / ours:.0f} of the time")
    bootstrap(run.predictions[0])


def ray_against_joblib(olid: Path, folder: Path) -> None:
    spec = folder / "cheap.toml"
    spec.write_text(f"train = {json.dumps(str(olid.resolve()))}{CHEAP_STUDY}")
    costs, tables = {}, {}
    for name, options in {"joblib": [], "Ray": ["--ray", "local"]}.items():
        places = ["--store", str(folder / f"store-{name}"), "--out", str(folder / name)]
        study = [sys.executable, "-m", "affront", "study", str(spec), "--workers", "2"]
        costs[name] = measure([*study, *places, *options])
        tables[name] = (folder / name / "regimes.csv").read_bytes()
    ratio = costs["Ray"].seconds / costs["joblib"].seconds
    print(f"joblib: {costs['joblib']}\nRay: {costs['Ray']}; {ratio:.2f} times as long")
    print(f"The same numbers: {tables['Ray'] == tables['joblib']}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("olid", type=Path, help="OLID's folder")
    with TemporaryDirectory() as temporary:
        subsets_and_bootstrap(parser.parse_args().olid, Path(temporary))
        ray_against_joblib(parser.parse_args().olid, Path(temporary))
