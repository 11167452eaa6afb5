import numpy as np
import pytest

from affront import AffrontError
from affront.data.dataset import Corpus
from affront.data.keywords import confined_words, find_keywords, keyword_folds
from affront.data.resampling import resample
from affront.training.running import run_recipe, set_up
from affront.training.splits import shared_folds
from tests import toy
from tests.tiny import tiny_roberta

TAGS = ["#wall", "#gate", "#fence", "#moat", "#ditch", "#hedge"]


def collected_by_hashtag(rows=900):
    """Only the hashtags tell the classes apart. Some rows have two."""
    random = np.random.default_rng(0)
    texts, labels = [], []
    for row, filler in enumerate(toy.no_signal(rows, 0.5).texts):
        tags = random.choice(TAGS, [0, 0, 1, 1, 2][row % 5], replace=False)
        texts.append(" ".join([filler, *tags]))
        labels.append(int(random.random() < (0.9 if len(tags) else 0.1)))
    return toy.dataset(texts, labels)


def test_finds_the_words_that_give_a_label_away_and_no_others():
    data = collected_by_hashtag()
    found = find_keywords(data.texts, data.labels["a"])
    assert {(keyword.word, keyword.label) for keyword in found} == {(tag, 1) for tag in TAGS}
    first = found[0]
    holders = data.labels["a"][[first.word in text for text in data.texts]]
    assert (first.rows, first.share) == (len(holders), pytest.approx(holders.mean()))


def test_each_keyword_is_unseen_in_the_training_rows_of_one_fold(store):
    corpus = Corpus(collected_by_hashtag())
    jobs = set_up(toy.recipe(hold_out="keywords"), corpus, store).fits[0].jobs
    seen = [" ".join([*job.train.texts, *job.dev.texts]) for job in jobs]
    assert [sum(tag not in texts for texts in seen) for tag in TAGS] == [1] * len(TAGS)


def test_keyword_folds_show_a_fall_that_ordinary_ones_hide(store):
    corpus = Corpus(collected_by_hashtag())
    member = {"notation": "SVM", "char_ngrams": 0, "normaliser": "none", "C": 1}
    usual, strict = (
        run_recipe(toy.recipe(member, hold_out=what), corpus, store).results[1].score.macro_f1
        for what in ("rows", "keywords")
    )
    assert usual > 0.8 > 0.6 > strict


def test_under_the_neutral_regime_a_keyword_says_little():
    data = collected_by_hashtag()
    sample = resample(data.labels["a"], "neutral", 0, data.texts)
    tagged = np.array(["#" in text for text in data.texts])
    with_tag, without = (
        np.average(sample.labels[rows], weights=sample.weights[rows]) for rows in (tagged, ~tagged)
    )
    assert abs(with_tag - without) < 0.4 < 0.75 < sample.labels[tagged].mean()


def test_data_without_keywords_is_refused_or_left_alone():
    data = toy.no_signal(200, 0.3)
    with pytest.raises(AffrontError, match="0 keywords"):
        keyword_folds(data, 3, seed=0)
    assert set(resample(data.labels["label"], "neutral", 0, data.texts).weights) == {1}


@pytest.mark.parametrize("door", ["extra", "first_stage"])
def test_rows_from_elsewhere_bring_no_keyword_back(store, tmp_path, door):
    rows = [(f"another {n} {tag}", ["NOT", "OFF"][n % 2]) for n in range(4) for tag in ("", *TAGS)]
    file = str(toy.write_rows(tmp_path / "more.csv", [("text", "label"), *rows]))
    recipe = toy.recipe(hold_out="keywords", extra=[file])
    if door == "first_stage":
        member = {"notation": "MT", "checkpoint": str(tiny_roberta(tmp_path / "tiny"))}
        recipe = toy.recipe(member | {"first_stage": [file]}, hold_out="keywords")
    jobs = set_up(recipe, Corpus(collected_by_hashtag()), store).fits[0].jobs
    seen = [" ".join([*job.train.texts, *(job.first_stage or job).train.texts]) for job in jobs]
    assert [sum(tag not in texts for texts in seen) for tag in TAGS] == [1] * len(TAGS)
    assert all("another 0 #" in texts for texts in seen)


def test_a_folds_keywords_can_be_told_from_its_barred_rows():
    data = collected_by_hashtag()
    folds = shared_folds(data, toy.recipe(hold_out="keywords"))
    for keywords, barred in zip(folds.keywords, folds.barred.T, strict=True):
        assert set(keywords) <= set(confined_words(data.texts, barred))
        assert set(TAGS) & set(confined_words(data.texts, barred)) == set(keywords)
