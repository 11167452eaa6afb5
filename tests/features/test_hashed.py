import numpy as np

from affront.features.hashed import hash_features
from affront.lexicons.entries import Entry


def features(text, others=(), entries=None):
    hashed = hash_features([*others, text], entries or {})
    words = hashed.words.columns[hashed.words.rows == len(others)]
    of_words = hashed.of_words.columns[np.isin(hashed.of_words.rows, words)]
    return {*of_words.tolist(), *hashed.pairs.columns[hashed.pairs.rows == len(others)].tolist()}


def test_a_word_has_itself_and_its_character_ngrams():
    assert len(features(["twit"])) == 1 + 4 + 3 + 2
    assert len(features(["twit"]) & features(["twig"])) == len([" tw", "twi", " twi"])


def test_pairs_are_ordered_and_stay_within_a_text():
    assert len(features(["you", "twit"]) - features(["twit", "you"])) == 1
    assert features(["twit"], [["you"], []]) == features(["twit"])


def test_listed_words_share_their_tier_and_category():
    entries = {word: Entry(word, "mild", "insult") for word in ("twit", "oaf")}
    assert len(features(["twit"], entries=entries) & features(["oaf"], entries=entries)) == 2
