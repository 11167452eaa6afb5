"""The plugin of the model `lambdas` beside it."""

from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline, make_union

import affront

words = make_union(
    CountVectorizer(preprocessor=lambda text: text.lower()),
    CountVectorizer(preprocessor=lambda text: text[:12]),
)
affront.register("lambdas", make_pipeline(words, MultinomialNB()))
