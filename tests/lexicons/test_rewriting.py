from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from affront.lexicons.entries import Entry
from affront.lexicons.lexicon import Lexicon
from affront.lexicons.rewriting import rewrite

LEXICON = Lexicon(
    ("rude",),
    tuple(Entry(term, "rude", "insult") for term in ("clown", "shut up")),
    spellings=(("su", "shut up"), ("klown", "clown")),
)


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        *(
            (typed, "clown")
            for typed in ["cl0wn", "c l o w n", "clo wn", "klown", "xclown", "ⓒⓛⓞⓦⓝ"]
        ),
        *((typed, "dunce") for typed in ["dunc3", "d.u.n.c.e", "d u n c e", "duuuunce", "dunсe"]),
        ("du\u200bnce", "dunce"),
        ("shutupclown", "shut up clown"),
        ("what_a_clown", "what a clown"),
        ("#whatadunce #BigDay", "# what a dunce # Big Day"),
        ("@ann @USER <USER> see https://example.org/clown URL", "@user see url url"),
        ("😂😂😂😂😂 👍🏾", ":joy: :joy: :joy: :thumbsup:"),
        ("so?!?!?!?!?! donâ€™t &amp; \ud83d", "so?!?!?! don't &"),
    ],
)
def test_it_reads_what_was_meant(typed, read):
    assert rewrite(typed, LEXICON).text == read


@pytest.mark.parametrize(
    "text", ["SU Berlin", "at 10am on the A55", "Harshit's CURL", "niñosprimero όχιιιιιι 中文", ""]
)
def test_it_leaves_names_numbers_and_other_languages_alone(text):
    assert rewrite(text, LEXICON).text == text


def test_another_language_is_not_respelt_as_english():
    assert rewrite("schön dunc3 cl0wn", replace(LEXICON, language="de")).text == "schön dunc3 clown"


def test_each_word_is_traced_to_what_was_typed():
    typed = "@ann @bo  you,sir, c.l.o.w.n &amp; 😂"
    rewritten = rewrite(typed, LEXICON)
    starts = {word: rewritten.text.index(word) for word in ("sir", "clown", "joy")}
    origins = [rewritten.origin(start, start + len(word)) for word, start in starts.items()]
    assert [typed[slice(*own)] for own in origins] == ["sir", "c.l.o.w.n", "😂"]


@given(st.lists(st.sampled_from([*"clown #@_.0\n😂é\u200b", "clown", "su"])).map("".join))
def test_origins_lie_in_the_text_and_in_order(text):
    rewritten = rewrite(text, LEXICON)
    origins = [rewritten.origin(at, at + 1) for at, c in enumerate(rewritten.text) if c != " "]
    assert origins == sorted(origins)
    assert all(0 <= start < end <= len(text) for start, end in origins)
