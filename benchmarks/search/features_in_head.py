"""What `+F` would add in the heads of `MT` on MiniLM, on OLID's first fold.

    python benchmarks/search/features_in_head.py

`MT` takes no `+F`, so this script trains a variant that does, with the same seed and batches.
No test set is read.
"""

import torch

from affront.corpora.datasets import load_corpus
from affront.data.dataset import Corpus
from affront.features.shared import FeatureOptions, SharedFeatures
from affront.metrics.paired import paired_difference
from affront.models.finetuning.multitask import MultiTask
from affront.models.registry import KINDS
from affront.recipes.recipe import Recipe
from affront.store.entries import Store
from affront.training.running import run_recipe

# At the encoder's rate a new weight could move by 0.03 in all. This makes the features' rate 0.001.
FEATURE_SCALE = 10
ENCODER = {
    "notation": "MT",
    "checkpoint": "sentence-transformers/all-MiniLM-L6-v2",
    "learning_rate": 1e-4,
    "regime": "sqrt",
    "folds": 1,
}


class Row(list):
    """A text's token ids, carrying its features."""

    def __init__(self, ids, features):
        super().__init__(ids)
        self.features = features


def add_feature_logits(network, arguments, logits):
    features = torch.stack([row.features for row in arguments[0]]).to(network.body.device)
    return [own + head(features) for own, head in zip(logits, network.feature_heads, strict=True)]


class MultiTaskWithFeatures(MultiTask):
    # Keeps its fits apart from plain MT's in the store.
    version = -1
    reads_lexicon = True

    def fit(self, training):
        task = self.tasks[0]
        self.features = SharedFeatures(FeatureOptions().feature_groups, task, self.lexicon)
        self.features.fit(training.texts, training.labels[task.name])
        super().fit(training)

    def _trainable(self, seed):
        network, width = super()._trainable(seed), len(self.features.names)
        heads = [torch.nn.Linear(width, count, bias=False) for count in self._n_classes]
        for head in heads:
            torch.nn.init.zeros_(head.weight)
        network.feature_heads = torch.nn.ModuleList(heads).to(network.body.device)
        network.register_forward_hook(add_feature_logits)
        return network

    def _encode(self, texts):
        features = torch.from_numpy(FEATURE_SCALE * self.features.transform(texts))
        return list(map(Row, super()._encode(texts), features))


def out_of_fold(train):
    """Each task's answers by the encoder alone, and with best's classical members beside it."""
    classical = [
        {"notation": "SVM+F", "regime": "weighted", "C": 0.05, "folds": 1},
        {"notation": "RF+F", "regime": "weighted", "trees": 100, "folds": 1},
    ]
    recipes = {
        "alone": {"members": [ENCODER]},
        "with SVM+F and RF+F": {"members": [ENCODER, *classical], "combiner": "greedy"},
    }
    return {
        f"{found.task.name}, {name}": found
        for name, recipe in recipes.items()
        for found in run_recipe(Recipe.model_validate(recipe), Corpus(train), Store()).predictions
    }


if __name__ == "__main__":
    train = load_corpus("olid").train
    plain = out_of_fold(train)
    KINDS["MT"] = f"{__name__}:{MultiTaskWithFeatures.__name__}"
    for name, joined in out_of_fold(train).items():
        labels = joined.ensemble.labels, plain[name].ensemble.labels
        gain = paired_difference(joined.gold, *labels, len(joined.task.classes))
        print(
            f"{name}: {gain.second:.3f} without +F, {gain.first:.3f} with; "
            f"{gain.first - gain.second:+.3f} ({gain.low:.3f} to {gain.high:.3f})"
        )
