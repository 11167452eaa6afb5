import numpy as np
import pytest

from affront.corpora.datasets import load_corpus
from affront.features.blacklist import BlacklistCounts
from affront.features.graphemics import Graphemics
from affront.features.mined import MinedCounts
from affront.features.perplexity import PerplexityGap
from affront.features.shared import SharedFeatures
from affront.features.texts import Texts
from affront.lexicons.lexicon import load_lexicon
from tests import toy


def counts(features, text):
    values = np.expm1(features.transform(Texts([text]))[0]).round(6)
    return dict(zip(features.names, values, strict=True))


def test_the_blacklist_is_counted_by_tier_and_category():
    found = counts(BlacklistCounts(load_lexicon()), "an 1d10t among idiots")
    assert {name: count for name, count in found.items() if count} == {
        "blacklist: offensive": 2,
        "blacklist: offensive, insult": 2,
    }


def test_graphemics_leave_out_placeholders():
    found = counts(Graphemics(), "@USER @USER SO goooood!! #win :) 😂 URL")
    expected = {"mentions": 2, "links": 1, "hashtags": 1, "capitals": 2, "words in capitals": 1}
    expected |= {"exclamation marks": 2, "elongations": 1, "emoticons": 1, "emoji": 1}
    assert {name: found[name] for name in expected} == expected


def test_an_unlisted_word_that_looks_rude_has_the_larger_perplexity_gap():
    sample, gap = load_corpus("sample").train, PerplexityGap(load_lexicon())
    gap.fit(Texts(sample.texts), sample.labels["a"])
    rude, clean, both, empty = gap.transform(Texts(["dumbbutt", "meeting", "dumbbutt meeting", ""]))
    assert rude[0] > 0 > clean[0]
    assert both == pytest.approx([(rude[0] + clean[0]) / 2, rude[0], clean[0]])
    assert not empty.any()


def test_terms_are_mined_for_the_clean_class_too():
    rows, mined = toy.hierarchy(300), MinedCounts(toy.TASK)
    mined.fit(Texts(rows.texts), rows.labels["a"])
    assert counts(mined, "the nice good day") == {"mined terms: NOT": 2, "mined terms: OFF": 0}
    assert counts(mined, "so stupid") == {"mined terms: NOT": 0, "mined terms: OFF": 1}


def test_every_column_is_named_and_centred_on_the_training_rows():
    rows, groups = toy.hierarchy(), ["blacklist", "graphemics", "perplexity", "mined"]
    features = SharedFeatures(groups, toy.TASK, load_lexicon())
    features.fit(Texts(rows.texts), rows.labels["a"])
    matrix = features.transform(Texts(rows.texts))
    assert matrix.shape == (len(rows), len(set(features.names)))
    assert matrix.mean(0) == pytest.approx(0, abs=1e-5)


def test_a_pool_computes_each_distinct_text_once():
    seen = []

    def lengths(pool):
        seen.extend(pool)
        return [len(text) for text in pool]

    texts = Texts(["a", "bb", "a", "ccc"])
    assert texts.take(np.array([3, 0])).each("length", lengths) == [3, 1]
    assert texts.each("length", lengths) == [1, 2, 1, 3]
    assert seen == ["a", "bb", "ccc"]
