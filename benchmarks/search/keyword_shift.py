"""What `unb` and `neutral` would score if HatEval's keywords stayed, and stopped marking hate.

    python benchmarks/search/keyword_shift.py

The folds are ordinary, so each model has met the keywords. The held-out rows are then weighted so
that no keyword gives the class away. No test set is read.
"""

import numpy as np

from affront.corpora.datasets import load_corpus
from affront.data.dataset import Corpus
from affront.data.keywords import neutral_weights
from affront.metrics.resampling import RESAMPLES
from affront.metrics.scores import confusion_f1
from affront.recipes.recipe import Recipe
from affront.store.entries import Store
from affront.training.running import run_recipe


def resampled_scores(gold: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Weighted macro-F1 on all rows, then on each resample. Every call draws the same rows."""
    random, cells = np.random.default_rng(0), 2 * gold + predicted
    scores, rows = [], np.arange(len(gold))
    for _ in range(1 + RESAMPLES):
        scores.append(confusion_f1(np.bincount(cells[rows], weights[rows], 4).reshape(2, 2)))
        rows = random.integers(len(gold), size=len(gold))
    return np.array(scores)


def show(name: str, scores: np.ndarray) -> None:
    low, high = np.percentile(scores[1:], [2.5, 97.5])
    print(f"{name}: {scores[0]:.3f} ({low:.3f} to {high:.3f})")


if __name__ == "__main__":
    train = load_corpus("tweeteval-hate").train
    gold, labels = train.labels["hs"], {}
    for regime in ("unb", "neutral"):
        recipe = Recipe.model_validate({"members": ["SVM+F"], "regime": regime})
        labels[regime] = run_recipe(recipe, Corpus(train), Store()).predictions[0].ensemble.labels
    weightings = {"as they are": np.ones(len(gold)), "shifted": neutral_weights(train.texts, gold)}
    for rows, weights in weightings.items():
        scores = {regime: resampled_scores(gold, own, weights) for regime, own in labels.items()}
        scores["neutral less unb"] = scores["neutral"] - scores["unb"]
        for name, own in scores.items():
            show(f"Rows {rows}, {name}", own)
