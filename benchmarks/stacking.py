"""The `quick` recipe against scikit-learn's StackingClassifier over imbalanced-learn pipelines.

    python benchmarks/stacking.py OLID_FOLDER

Both run in a fresh process, with the same members, settings, folds and cores. affront starts from
an empty store and does a whole run: intervals, tests, report and submissions. The peer only fits,
once per task. It normalises, and computes the features that learn nothing, once for all tasks.

The target is twice the peer's speed.
"""

import argparse
import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from imblearn.pipeline import Pipeline, make_pipeline
from measure import measure
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier, StackingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import PredefinedSplit
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import LinearSVC

from affront.corpora.datasets import load_corpus
from affront.data.dataset import ABSENT
from affront.features.blacklist import BlacklistCounts
from affront.features.graphemics import Graphemics
from affront.features.ngrams import TOKEN
from affront.features.normalised import Normaliser
from affront.features.perplexity import PerplexityGap
from affront.features.texts import Texts
from affront.lexicons.lexicon import Lexicon
from affront.recipes.plan import MemberPlan, make_plan
from affront.recipes.recipe import load_recipe
from affront.training.splits import shared_folds

# The peer's input has these columns.
NORMALISED, RAW, FIXED_FEATURES = 0, 1, slice(2, None)


class Perplexity(TransformerMixin, BaseEstimator):
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon

    def fit(self, texts: np.ndarray, labels: np.ndarray) -> "Perplexity":
        self.gap_ = PerplexityGap(self.lexicon)
        self.gap_.fit(Texts(texts), labels)
        return self

    def transform(self, texts: np.ndarray) -> np.ndarray:
        return self.gap_.transform(Texts(texts))


def pipeline(member: MemberPlan, lexicon: Lexicon) -> Pipeline:
    settings = member.settings
    assert set(member.regimes.values()) == {"weighted"}, "other regimes need a sampler here"
    tfidf = {"min_df": settings.min_texts, "sublinear_tf": True, "dtype": np.float32}
    words = TfidfVectorizer(
        ngram_range=(1, settings.word_ngrams), token_pattern=TOKEN.pattern, **tfidf
    )
    blocks = [(words, NORMALISED)]
    if settings.char_ngrams:
        letters = TfidfVectorizer(
            analyzer="char_wb", ngram_range=(2, settings.char_ngrams), **tfidf
        )
        blocks.append((letters, NORMALISED))
    if settings.features:
        scaled = [StandardScaler(), FunctionTransformer(lambda x: x * settings.feature_weight)]
        blocks.append((make_pipeline(*scaled), FIXED_FEATURES))
        blocks.append((make_pipeline(Perplexity(lexicon), *scaled), RAW))
    if member.notation.kind == "SVM":
        model = LinearSVC(C=settings.C, tol=1e-3, class_weight="balanced")
    else:
        model = RandomForestClassifier(
            settings.trees, min_samples_leaf=settings.min_leaf, class_weight="balanced"
        )
    return make_pipeline(make_column_transformer(*blocks, sparse_threshold=1), model)


def fit_peer(olid: Path) -> None:
    train = load_corpus(olid).train
    plan, texts = make_plan(load_recipe("quick"), train.tasks), Texts(train.texts)
    lexicon = plan.recipe.lexicon.load()
    strings = np.array([Normaliser("nlpr", lexicon)(texts), train.texts], dtype=object).T
    table = np.hstack(
        [strings, BlacklistCounts(lexicon).transform(texts), Graphemics().transform(texts)]
    )
    folds = shared_folds(train, plan.recipe).of_rows
    for labels in train.labels.values():
        rows = labels != ABSENT
        StackingClassifier(
            [(member.name, pipeline(member, lexicon)) for member in plan.members],
            LinearSVC(class_weight="balanced"),
            cv=PredefinedSplit(folds[rows]),
            n_jobs=-1,
        ).fit(table[rows], labels[rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("olid", type=Path, help="OLID's folder")
    parser.add_argument("--peer", action="store_true", help="only fit the peer")
    given = parser.parse_args()
    if given.peer:
        return fit_peer(given.olid)
    with TemporaryDirectory() as folder:
        run = [sys.executable, "-m", "affront", "run", "quick", "--train", str(given.olid)]
        run += ["--store", f"{folder}/store"]
        ours = measure([*run, "--out", f"{folder}/run"])
        again = measure([*run, "--out", f"{folder}/again", "--combiner", "vote"])
        scores = json.loads(Path(folder, "run/scores.json").read_bytes())
    theirs = measure([sys.executable, __file__, str(given.olid), "--peer"])
    for row in scores:
        if (row["system"], row["split"]) == ("ensemble", "oof"):
            print(f"{row['task']}: {row['macro_f1']:.3f} ({row['low']:.3f} to {row['high']:.3f})")
    print(f"StackingClassifier: {theirs}")
    print(f"affront: {ours}; {theirs.seconds / ours.seconds:.2f} times as fast")
    print(f"affront, again with another combiner: {again}")
    return None


if __name__ == "__main__":
    main()
