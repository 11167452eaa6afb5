import gc
import time

import pytest

from affront.lexicons.lexicon import load_lexicon
from affront.text.guir import normalise_guir
from affront.text.nlpr import normalise_nlpr


@pytest.fixture(scope="module")
def passes():
    lexicon = load_lexicon()
    functions = [lexicon.find, normalise_guir, lambda text: normalise_nlpr(text, lexicon.respell)]
    for function in functions:
        function("Load the #wordtables first.")
    return functions


@pytest.fixture
def without_collector():
    """After other tests have loaded torch, one full collection can take most of a second."""
    gc.disable()
    yield
    gc.enable()


# Long enough that quadratic time would take several seconds.
ODD_TEXTS = {
    "hashtag of words": "#" + "gohomenow" * 300,
    "hashtag of one letter": "#" + "z" * 3000,
    "link": "https://example.org/q" + "?!" * 20_000,
    "bare link": "example.org/q" + "?!" * 5000,
    "dots": "no.way." * 5000,
    "symbols": "a" + "#" * 50_000,
    "masks": "a*" * 10_000,
    "digits": "1" * 30_000 + "abcde1x",
    "spaced letters": "a " * 10_000,
    "accents": "a" + "\u0301" * 30_000,
    "joined emoji": "👩\u200d" * 10_000,
}


@pytest.mark.parametrize("name", ODD_TEXTS)
def test_an_odd_text_takes_under_a_second(passes, without_collector, name):
    for function in passes:
        started = time.thread_time()
        function(ODD_TEXTS[name])
        assert time.thread_time() - started < 1


def test_a_hit_at_the_end_of_a_long_text_is_found():
    text = "lovely day. " * 2000 + "you idiot"
    assert [text[hit.start :] for hit in load_lexicon().find(text)] == ["idiot"]
