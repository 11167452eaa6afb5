import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from affront.features.ngrams import TOKEN, NgramCounts, Ngrams
from affront.features.normalised import Normaliser
from affront.features.texts import Texts
from affront.lexicons.lexicon import load_lexicon
from tests import toy


@pytest.mark.parametrize(("unit", "low", "high"), [("word", 1, 2), ("char_wb", 2, 5)])
def test_tfidf_is_scikit_learns_and_learns_from_training_rows_alone(unit, low, high):
    train, other = toy.hierarchy(40).texts, ["unseen words", "unseen words so nice", "", "idiot!"]
    pool = Texts([*train, *other])
    ngrams = Ngrams(NgramCounts(Normaliser("none", load_lexicon()), unit, low, high), min_texts=2)
    ngrams.fit(pool.take(slice(40)), np.zeros(40, dtype=int))
    pattern = TOKEN.pattern if unit == "word" else None
    theirs = TfidfVectorizer(
        analyzer=unit, ngram_range=(low, high), token_pattern=pattern, min_df=2, sublinear_tf=True
    )
    ours, expected = ngrams.transform(pool), theirs.fit(train).transform([*train, *other])
    # The columns come in another order, which leaves the products of rows alike.
    assert np.allclose((ours @ ours.T).toarray(), (expected @ expected.T).toarray(), atol=1e-5)
    assert ours.shape[1] == expected.shape[1] + 1
