import dataclasses
import random

import fasttext
import numpy as np
import pytest

from affront._base.errors import AffrontError
from affront.embeddings.custom import CustomSource, epochs_for
from affront.features.texts import Texts

LINES = ["you are a stupid fool", "what a stupid day", "you are nice", "what a nice fool"]


@pytest.fixture
def source(as_typed):
    return CustomSource(as_typed, unlabelled=(), width=16, epochs=None, min_count=2, seed=0)


def cosine(first, second):
    return first @ second / np.linalg.norm(first) / np.linalg.norm(second)


def test_the_seed_alone_decides_the_vectors(source):
    lines = [f"{first} {second}" for first in LINES for second in LINES] * 2
    first = source.train(Texts(lines)).of(["stupid"])
    assert np.array_equal(source.train(Texts(reversed(lines))).of(["stupid"]), first)
    other = dataclasses.replace(source, seed=1).train(Texts(lines)).of(["stupid"])
    assert not np.array_equal(other, first)


def test_words_with_the_same_neighbours_come_close(source):
    draw = random.Random(0)
    topics = [["".join(draw.sample("abcdefghijklmnop", 5)) for _ in range(100)] for _ in range(2)]
    lines = [" ".join(draw.sample(topics[number % 2], 12)) for number in range(400)]
    trained = source.train(Texts(lines))
    one, other = (trained.of(topic) for topic in topics)
    centre = (one.mean(axis=0) + other.mean(axis=0)) / 2
    assert all(cosine(vector - centre, one[0] - centre) > 0 for vector in one)
    assert all(cosine(vector - centre, one[0] - centre) < 0 for vector in other)


def test_an_unseen_word_is_built_from_its_ngrams(source):
    trained = source.train(Texts(LINES))
    variant, stupid, nice, foreign = trained.of(["stupidd", "stupid", "nice", "жук"])
    assert "stupidd" not in trained
    assert cosine(variant, stupid) > max(cosine(variant, nice), 0.7)
    assert not foreign.any()


def test_a_fold_trains_once_and_only_on_its_own_rows(source, monkeypatch):
    runs = []
    train = fasttext.train_unsupervised
    monkeypatch.setattr(
        fasttext, "train_unsupervised", lambda *a, **k: runs.append(a) or train(*a, **k)
    )
    pool = Texts([*LINES, "secret secret secret"])
    trained = source.train(pool.take(slice(4)))
    assert dataclasses.replace(source).train(pool.take(np.array([3, 2, 1, 0, 0]))) is trained
    assert len(runs) == 1
    assert "secret" not in trained
    assert "secret" in source.train(pool)


def test_unlabelled_copies_of_held_out_texts_are_dropped(source, tmp_path):
    file = tmp_path / "tweets.txt"
    file.write_text("@someone SECRET, text!\nfresh words fresh\nyou are nice\n")
    source = dataclasses.replace(source, unlabelled=(str(file),))
    training = Texts([*LINES, "secret text"]).take(slice(4))
    assert source.lines(training) == sorted([*LINES, "fresh words fresh"])
    assert "fresh" in source.train(training)


def test_unlabelled_files_count_by_content(source, tmp_path):
    def resources(name, text):
        (tmp_path / name).write_text(text)
        return dataclasses.replace(source, unlabelled=(str(tmp_path / name),)).resources()

    assert resources("a.txt", "one") == resources("b.txt", "one") != resources("c.txt", "two")
    with pytest.raises(AffrontError, match="no file"):
        dataclasses.replace(source, unlabelled=(str(tmp_path / "absent.txt"),)).resources()


@pytest.mark.parametrize("lines", [["each word once"], [""], []])
def test_a_corpus_without_a_repeated_word_is_refused(source, lines):
    with pytest.raises(AffrontError, match="no word occurs 2 times"):
        source.train(Texts(lines))


def test_larger_corpora_get_fewer_epochs():
    assert [epochs_for(words) for words in (0, 8_000, 250_000, 3_000_000)] == [10, 10, 4, 2]
