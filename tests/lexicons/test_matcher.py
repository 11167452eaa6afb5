import json
from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from affront.lexicons.entries import Entry, Hit
from affront.lexicons.lexicon import Lexicon

INSULTS = [
    *("clown", "twit", "loser", "ass", "hell", "dummy", "dumb", "rat", "pig", "snob", "sod"),
    *("clown car", "waste of space", "half-wit", "shut up", "good for nothing", "дурак", "🤡"),
]
LEXICON = Lexicon(
    tiers=("rude",),
    entries=(
        *(Entry(term, "rude", "insult") for term in INSULTS),
        Entry("just die", "rude", "threat"),
    ),
    allowed=("guinea pig", "ratted"),
    spellings=(("klown", "clown"), ("su", "shut up"), ("dum my", "dummy"), ("pls", "please")),
)


def found(text):
    return [(text[hit.start : hit.end], hit.term) for hit in LEXICON.find(text)]


@pytest.mark.parametrize(
    ("typed", "term"),
    [
        *((typed, "clown") for typed in ["Clowns", "clowned", "clowning", "clownin", "clownz"]),
        *((typed, "clown") for typed in ["cl0wn", "C10WN", "c|own", "cllloooownnn", "clownn"]),
        *((typed, "clown") for typed in ["çlöwn", "clo\u0308wn", "сlоwn", "clσwη", "c\u2060lown"]),
        *((typed, "clown") for typed in ["𝐜𝐥𝐨𝐰𝐧", "ⓒⓛⓞⓦⓝ", "🅲🅻🅾🆆🅽", "ᴄʟᴏᴡɴ"]),
        *((typed, "clown") for typed in ["c**wn", "c****", "cl#wn", "cl***ng", "cl0*n", "cl@wn"]),
        *((typed, "clown") for typed in ["c-l-o-w-n", "c_l_o_w_n", "C L 0 W N", "c. l. o. w. n"]),
        *((typed, "clown") for typed in ["cl.own", "klown", "klowns", "kl0wwwn"]),
        *((typed, "ass") for typed in ["asses", "a$$", "@ss", "a55", "asssss"]),
        *((typed, "clown") for typed in ["cllown", "cloown", "xclown", "clownx", "clo wn"]),
        ("lo sers", "loser"),
        ("tw!t", "twit"),
        ("dummies", "dummy"),
        ("dum my", "dummy"),
        ("dumbest", "dumb"),
        ("dumber", "dumb"),
        ("Дурак", "дурак"),
        ("🤡", "🤡"),
        ("halfwits", "half-wit"),
        ("half wit", "half-wit"),
        ("wastes  of\nsp4ce", "waste of space"),
        ("waste-of-space", "waste of space"),
        ("su", "shut up"),
        ("just die", "just die"),
    ],
)
def test_sees_through_a_disguise(typed, term):
    assert found(f"Ｓo &amp; ({typed})!") == [(typed, term)]


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        ("the clown's hat", ["clown"]),
        ("*clown*", ["clown"]),
        ("clown*", ["clown"]),
        ("clown123", ["clown"]),
        ("twit/cl0wn...loser", ["twit", "cl0wn", "loser"]),
        ("u r a t w i t", ["t w i t"]),
        ("#sorelosers #BBCTwit #big_rat", ["losers", "Twit", "rat"]),
        ("#WhatAWasteOfSpace", ["WasteOfSpace"]),
        ("#pleaseshutupnow", ["shutup"]),
        ("thatclownagain", ["clown"]),
        ("shutuploser7", ["shutup", "loser"]),
        ("Twittwittwit", ["Twit", "twit", "twit"]),
        ("KISS MY A55", ["A55"]),
        ("a clown car", ["clown car"]),
        ("a clown. Car next", ["clown"]),
        ("clown in a car", ["clown"]),
        ("guinea pigs and a pig", ["pig"]),
    ],
)
def test_spans_point_into_the_original(text, spans):
    assert [typed for typed, _ in found(text)] == spans


@pytest.mark.parametrize(
    "text",
    [
        "twitter classic assess",
        "looser rated rates soda",
        "he'll pass as she'll",
        "455 4.5.5 4 5 5 $455 45s",
        "#classic #grasshopper #clownfish #twitterbird #Hellenic #piratelife",
        "c l a s s i c",
        "#guineapig",
        "@clown @the_clown https://example.org/clown",
        "as* *as* r&b a-s",
        "she just died",
        "he ratted",
        "рат",
        "Take the A55 to seat A55.",
        "Ms Twitlow and Mr Sclown",
        "closer snobol hello",
        "a lo Ser Davos",
    ],
)
def test_leaves_harmless_text_alone(text):
    assert found(text) == []


def test_two_everyday_words_are_not_one_split_word():
    assert Lexicon(("rude",), (Entry("deadbeat", "rude", ""),)).find("dead beat") == []


def test_another_language_is_not_searched_by_english_word_counts():
    german = replace(LEXICON, language="de")
    assert [len(german.find(text)) for text in ["cl0wn", "clo wn", "xclown"]] == [1, 0, 0]


def test_a_hit_carries_its_entry():
    assert LEXICON.find("oh just die") == [Hit(3, 11, "just die", "rude", "threat")]


@pytest.mark.parametrize(
    ("word", "canonical"),
    [
        ("cl0wns", "clowns"),
        ("klowning", "clowning"),
        ("clownin", "clowning"),
        ("cl*wnz", "clowns"),
        ("t.w.i.t", "twit"),
        ("su", "shut up"),
        ("pls", "please"),
        *((word, word) for word in ["clowns", "looser", "goooood", "café", "455", "e-mail", ""]),
    ],
)
def test_respell(word, canonical):
    assert LEXICON.respell(word) == canonical


PIECES = ["clown", "car", "su", "tw1t", "a", "t", "İ", "ﬁ", "🤡", "\u200b", *" .#*@'-"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=30).map("".join))
def test_hits_are_ordered_and_never_overlap(text):
    hits = LEXICON.find(text)
    assert all(0 <= hit.start < hit.end <= len(text) for hit in hits)
    assert all(first.end <= second.start for first, second in pairwise(hits))


def test_the_published_cases(shared):
    lexicon = Lexicon(("mine",), (Entry("clown", "mine", ""), Entry("twit", "mine", "")))
    lines = (shared / "cases" / "lexicon_hits.jsonl").read_text(encoding="utf-8").splitlines()
    cases = {case["text"]: case["hits"] for case in map(json.loads, lines)}
    assert {text: len(lexicon.find(text)) for text in cases} == cases
