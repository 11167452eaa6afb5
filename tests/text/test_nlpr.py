import pytest
from hypothesis import given
from hypothesis import strategies as st

from affront.text.nlpr import normalise_nlpr

SPELLINGS = {"cl*wn": "clown", "c.l.o.w.n": "clown", "t.w.i.t": "twit", "@pe": "ape", "u": "you"}


def respell(word):
    return SPELLINGS.get(word, word)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("@USER @user <USER> @Some_One: Hi", "<USER> <USER> <USER> <USER> : hi"),
        ("write to jo@example.org", "write to jo @ example . org"),
        ("see https://example.org/a?b=1 www.example.org URL <URL> now", "see now"),
        ("“https://example.org/a”clown", '" " clown'),
        ("awww.so CURLY, the url", "awww . so curly , the url"),
        ("fish &amp;amp; chips &#128514;", "fish & chips 😂"),
        ("Itâ€™s a cafÃ©", "it's a café"),
        ("don’t\u00a0go\u2028now… ｏｋ — cl\u200bown", "don't go now ... ok - clown"),
        ("What?!No!!!!!!!", "what ? ! no ! ! !"),
        ("sooooooo 1000000 at 3.50", "sooo 1000000 at 3.50"),
        ("ok👩🏾‍🔬go😂😂🇩🇰❤️", "ok 👩🏾‍🔬 go 😂 😂 🇩🇰 ❤"),
        ("#niñosprimero όχιιιιιι नमस्ते", "# niñosprimero όχιιι नमस्ते"),
        ("half an emoji \ud83d", "half an emoji"),
        ("bye [SEP] </s>", "bye [ sep ] < / s >"),
        ("", ""),
    ],
)
def test_cleans_and_splits(text, expected):
    assert normalise_nlpr(text, respell) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("U (CL*WN)!", "you ( clown ) !"),
        ("c.l.o.w.n.", "clown ."),
        ("such a t w i t", "such a twit"),
        ("plan a b c", "plan a b c"),
        ("big @pe", "big ape"),
        ("2*x e.g.", "2 * x e . g ."),
    ],
)
def test_respells_words_before_punctuation_splits_them(text, expected):
    assert normalise_nlpr(text, respell) == expected


def test_the_cache_keeps_respellers_apart():
    assert normalise_nlpr("u", respell) == "you"
    assert normalise_nlpr("u", str) == "u"


@given(st.text())
def test_splitting_on_spaces_gives_the_tokens(text):
    normalised = normalise_nlpr(text, respell)
    assert normalised == " ".join(normalised.split())
