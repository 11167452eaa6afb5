from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from affront.text.passages import passages


def cut(text, most):
    return [text[start:end] for start, end in passages(text, most)]


def test_it_cuts_after_a_sentence_before_it_cuts_after_a_word():
    text = "The bus came late. We all walked home in the rain and got very wet indeed."
    assert cut(text, 30) == [
        "The bus came late. ",
        "We all walked home in the ",
        "rain and got very wet indeed.",
    ]


def test_the_last_passage_is_no_scrap():
    assert min(map(len, cut("word " * 21, 100))) >= 35


@given(st.text("ab .\n", max_size=300), st.integers(20, 60))
def test_the_passages_are_the_text_and_none_is_too_long(text, most):
    spans = passages(text, most)
    assert "".join(cut(text, most)) == text
    assert all(one[1] == other[0] for one, other in pairwise(spans))
    assert max(end - start for start, end in spans) <= most
