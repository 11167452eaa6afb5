from affront.corpora.loading import load_corpus
from affront.data.overlap import describe_overlap
from tests import toy


def test_shared_texts_are_counted_with_their_changed_labels():
    train = toy.dataset(["you clown", "nice day", "bye"], [1, 0, 0])
    found = describe_overlap(train, toy.dataset(["You clown!", "nice day", "new"], [0, 0, 1]))
    assert found.startswith("2 of the 3 rows")
    assert found.endswith("1 of them with another label.")
    assert describe_overlap(train, toy.dataset(["new"], [0])) is None


def test_tweetevals_hate_set_shares_rows_with_its_test(shared):
    corpus = load_corpus(shared / "data/tweeteval/hate")
    exact = sum(map(set(corpus.train.texts).__contains__, corpus.tests[0].texts))
    assert int(describe_overlap(corpus.train, corpus.tests[0]).split()[0]) >= max(exact, 233)
