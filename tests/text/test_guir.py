import pytest
import wordsegment
from hypothesis import given
from hypothesis import strategies as st

from affront.text.guir import normalise_guir
from affront.text.hashtags import segment_hashtag


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("so funny😂!", "so funny face with tears of joy !"),
        ("ok👩‍🔬go", "ok woman scientist go"),
        ("#VoteForChange #gohomenow", "vote for change go home now"),
        ("#Top10_songs, we're #1", "top 10 songs , we're # 1"),
        ("#niñosprimero #ÉtéChaud όχιιιιιι", "niñosprimero été chaud όχιιιιιι"),
        ("@USER @user <USER> @someone @USER hi @USER", "@USER @USER @USER hi @USER"),
        ("URL <URL> https://example.org/a CURL", "http http http CURL"),
        ("Don't, OK?!!!!!! :-) &lt;3", "Don't , OK ? ! ! ! :-) <3"),
        ("", ""),
    ],
)
def test_rewords_a_tweet(text, expected):
    assert normalise_guir(text) == expected


def test_a_very_long_hashtag_is_segmented_to_its_end():
    assert normalise_guir("#" + "gohomenow" * 300).split() == ["go", "home", "now"] * 300


def test_the_end_of_a_long_text_survives():
    assert normalise_guir("lovely day. " * 2000 + "you clown").endswith("day . you clown")


def test_hashtags_split_as_wordsegment_splits_them():
    library = wordsegment.Segmenter()
    library.load()
    for tag in ["thisisatest", "choosespain", "nowhereman", "itsqzxvtime", "expertsexchange", "x"]:
        assert segment_hashtag(tag) == library.segment(tag)


@given(st.text())
def test_splitting_on_spaces_gives_the_tokens(text):
    normalised = normalise_guir(text)
    assert normalised == " ".join(normalised.split())


@pytest.mark.parametrize(
    ("language", "expected"),
    [("da", "godmorgen hold nu op 😂"), ("es", "godmorgen hold nu op cara llorando de risa")],
)
def test_another_language_gets_no_english_words(language, expected):
    assert normalise_guir("#godmorgen #HoldNuOp😂", language) == expected
