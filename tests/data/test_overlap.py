from affront.corpora.datasets import load_corpus
from affront.data.overlap import repeats, shared_rows
from tests import toy


def test_shared_texts_are_found_with_their_changed_labels():
    train = toy.dataset(["you clown", "nice day", "bye"], [1, 0, 0])
    test = toy.dataset(["You clown!", "nice day", "new"], [0, 0, 1])
    assert shared_rows(train, test) == ([0, 1], [0])
    assert repeats(train, test).tolist() == [True, True, False]


def test_tweetevals_hate_set_shares_rows_with_its_test(shared):
    corpus = load_corpus(shared / "data/tweeteval/hate")
    exact = sum(map(set(corpus.train.texts).__contains__, corpus.tests[0].texts))
    assert len(shared_rows(corpus.train, corpus.tests[0])[0]) >= max(exact, 233)
