"""The plugin of the run beside it."""

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import affront


def lower(text):
    return text.lower()


class Length(affront.Member):
    def fit(self, training):
        targets = training.weighted_targets(self.tasks[0])
        self.means_ = [len(text) for text in training.texts] @ targets / targets.sum(0)

    def predict_proba(self, texts):
        odds = np.array([1 / (1 + abs(len(text) - self.means_)) for text in texts])
        return {self.tasks[0].name: odds / odds.sum(1, keepdims=True)}


words = CountVectorizer(preprocessor=lower, tokenizer=str.split, token_pattern=None)
affront.register("bayes", make_pipeline(words, MultinomialNB()))
affront.register("length", Length)
