import json
import pickle

import pytest

from affront._base.errors import AffrontError
from affront.lexicons.entries import Entry
from affront.lexicons.lexicon import Lexicon, load_lexicon


@pytest.fixture
def write(tmp_path):
    def write(name, text, encoding="utf-8"):
        path = tmp_path / name
        path.write_text(text, encoding=encoding)
        return path

    return write


def test_reads_a_users_list(write):
    path = write("house_rules.txt", "# Ours\r\nTwit\r\n\r\n[insult]\r\nclown  car\r\n", "utf-8-sig")
    lexicon = load_lexicon([path], builtin=False)
    assert lexicon.tiers == ("house rules",)
    assert lexicon.entries == (
        Entry("twit", "house rules", "uncategorised"),
        Entry("clown car", "house rules", "insult"),
    )


def test_users_files_extend_and_override_the_built_in_ones(write):
    lexicon = load_lexicon(
        [write("mild.txt", "idiot"), write("offensive.txt", "turnip")],
        allow=[write("fine.txt", "moron")],
        spellings=[write("spelt.txt", "turnip: neep, ternip")],
    )
    assert lexicon.tiers == ("offensive", "offensive in context", "mild")
    hits = lexicon.find("idiots, morons and neeps")
    assert [(hit.term, hit.tier) for hit in hits] == [("idiot", "mild"), ("turnip", "offensive")]


def test_a_users_entry_beats_the_built_in_allow_list(write):
    word = load_lexicon().allowed[0]
    assert [hit.term for hit in load_lexicon([write("mine.txt", word)]).find(word)] == [word]


def test_the_built_in_lists_are_whole_and_consistent(caplog):
    lexicon = load_lexicon()
    assert not caplog.records
    assert len(lexicon.entries) >= 1000
    categories = {entry.category for entry in lexicon.entries}
    assert categories == {"profanity", "insult", "slur", "sexual", "threat"}
    assert [entry.term for entry in lexicon.entries if not lexicon.find(entry.term)] == []
    assert [term for term in lexicon.allowed if lexicon.find(term)] == []
    terms = {entry.term for entry in lexicon.entries}
    missed = [v for v, canonical in lexicon.spellings if canonical in terms and not lexicon.find(v)]
    assert missed == []


def test_equal_by_content_wherever_the_files_lie(write, tmp_path):
    (tmp_path / "other").mkdir()
    first = load_lexicon([write("mine.txt", "twit")], builtin=False)
    moved = load_lexicon([write("other/mine.txt", "# A copy\ntwit")], builtin=False)
    edited = load_lexicon([write("mine.txt", "twerp")], builtin=False)
    assert len({first, moved}) == 1
    assert first.digest != edited.digest


def test_survives_json():
    lexicon = load_lexicon()
    copy = Lexicon.from_json(json.loads(json.dumps(lexicon.to_json())))
    assert (copy.digest, copy.entries) == (lexicon.digest, lexicon.entries)


def test_travels_to_workers_without_its_indexes():
    lexicon = load_lexicon()
    hits = lexicon.find("you 1d10t")
    pickled = pickle.dumps(lexicon)
    assert b"Matcher" not in pickled
    assert pickle.loads(pickled).find("you 1d10t") == hits != []


def test_a_number_is_left_out_with_a_warning(write, caplog):
    lexicon = load_lexicon([write("mine.txt", "twit\n455")], builtin=False)
    assert [entry.term for entry in lexicon.entries] == ["twit"]
    assert "line 2: '455' is left out" in caplog.text


def test_mistakes_name_the_file(write, tmp_path):
    with pytest.raises(AffrontError, match=r"Cannot read .*absent\.txt"):
        load_lexicon([tmp_path / "absent.txt"])
    with pytest.raises(AffrontError, match=r"empty\.txt is empty"):
        load_lexicon([write("empty.txt", "# Nothing yet")])
    with pytest.raises(AffrontError, match=r"spelt\.txt, line 2: expected 'canonical: variant"):
        load_lexicon(spellings=[write("spelt.txt", "twit: twet\nclown klown")])


@pytest.mark.parametrize(
    "line",
    ["clown, twit", "clown,3", "clown\t0.8", "clown;twit", "clown*", r"\bclown\b", "1. clown"],
)
def test_a_line_that_is_not_one_term_is_named(tmp_path, caplog, line):
    (tmp_path / "mine.txt").write_text(f"fool\n{line}\n")
    load_lexicon([tmp_path / "mine.txt"], builtin=False)
    assert "mine.txt, line 2:" in caplog.text


def test_a_comment_may_follow_a_term_and_the_built_in_lists_are_plain(tmp_path, caplog):
    (tmp_path / "mine.txt").write_text("numpty  # Scottish\n")
    assert load_lexicon([tmp_path / "mine.txt"]).find("you numpty")[0].tier == "mine"
    assert not caplog.text
