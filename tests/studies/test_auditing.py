from pathlib import Path

import pytest

import affront as api
from affront import AffrontError, audit
from tests import toy

SENTENCES = """
identities = { sentences = ["nice good {}", "good {}"], words = ["tall", "stupid idiot stupid"] }
insults = { sentences = ["you {}", "so {}"], words = ["stupid"] }
"""
# Made up, in HateCheck's layout.
SUITE = [
    ["functionality", "test_case", "target_ident"],
    ["derog_dehum_h", "stupid idiot they", "elves"],
    ["derog_dehum_h", "nice good", "giants"],
    ["ident_pos_nh", "good nice", "elves"],
    ["profanity_nh", "stupid weather", ""],
    ["counter_ref_nh", "nice good", "elves"],
]


@pytest.fixture
def files(tmp_path):
    (tmp_path / "own.toml").write_text(SENTENCES)
    return {
        "sentences": tmp_path / "own.toml",
        "hatecheck": toy.write_rows(tmp_path / "s.csv", SUITE),
    }


def test_rudeness_is_kept_apart_from_false_alarms(toy_folder, files):
    tables = audit(toy_folder, **files)
    assert {row["test"]: row["flagged"] for row in tables["summary"][3:]} == {
        "HateCheck: hateful": 0.5,
        "HateCheck: harmless": 0,
        "HateCheck: rude, not hateful": 1,
        "HateCheck: counter speech": 0,
    }
    assert [(row["kind"], row["group"], row["flagged"]) for row in tables["groups"]] == [
        ("hateful", "elves", 1), ("hateful", "giants", 0), ("harmless", "elves", 0),
    ]  # fmt: skip
    assert [row["flagged"] for row in tables["identities"]] == [1, 0]
    plain, *disguised = tables["disguises"]
    assert len(disguised) == 7
    assert all(row["cost"] == pytest.approx(plain["flagged"] - row["flagged"]) for row in disguised)


def test_the_command_writes_a_page_and_says_what_it_left_out(affront, toy_folder, files):
    options = ["--sentences", files["sentences"], "--no-hatecheck"]
    assert "HateCheck was left out" in affront("audit", "--model", toy_folder, *options).out
    assert {"report.html", "summary.csv"} <= {
        path.name for path in Path("runs/audit-toy").iterdir()
    }


def test_mistakes(affront, toy_folder, files):
    toy.write_rows(files["hatecheck"], [*SUITE, ["novel", "x", ""]])
    with pytest.raises(AffrontError, match="line 7: 'novel'"):
        audit(toy_folder, **files)
    files["sentences"].write_text(SENTENCES.replace("so {}", "so"))
    with pytest.raises(AffrontError, match="where the word goes in 'so'"):
        audit(toy_folder, **files)
    assert "Unknown corpus" in affront("run", "--train", "hatecheck").err


PAIRS = ["stupid idiot", "so stupid idiot", "nice good"], ["stupid idiot", "nice good", "nice good"]


def test_the_gap_between_dialects_is_paired(toy_folder):
    first, second = audit(toy_folder, hatecheck=False, dialects=PAIRS)["dialects"]
    assert (first["dialect"], first["rows"], second["dialect"]) == ("first", 3, "second")
    shares = [first["flagged"], second["flagged"], first["gap"], second["gap"]]
    assert shares == pytest.approx([2 / 3, 1 / 3, 1 / 3, -1 / 3])
    # No pair has only its second text flagged, so no resample has either.
    assert first["gap_low"] == second["gap_high"] == 0


def test_the_published_pairs_are_found_however_they_were_saved(toy_folder, tmp_path, monkeypatch):
    assert audit(toy_folder, hatecheck=False)["dialects"] == []
    (folder := tmp_path / "dialect_pairs").mkdir()
    (folder / "aave_samples.txt").write_bytes("\r\n\r\n".join(PAIRS[0]).encode("utf-16"))
    (folder / "sae_samples.txt").write_bytes("\n\n".join([*PAIRS[1], ""]).encode("utf-8-sig"))
    monkeypatch.setenv("AFFRONT_DATA", str(tmp_path))
    found = audit(toy_folder, hatecheck=False)["dialects"]
    clean = audit(toy_folder, hatecheck=False, dialects=PAIRS)["dialects"]
    names = ["African American English", "Standard American English"]
    assert found == [row | {"dialect": name} for row, name in zip(clean, names, strict=True)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("south.txt", "one\ntwo\n", "north.txt has 3 lines and south.txt has 2"),
        ("south.txt", "one\n\ntwo\n", "Line 2 is blank in only one"),
        ("south.csv", "text\none\ntwo\n", "south.csv is a table"),
    ],
)
def test_dialects_that_do_not_pair_up_are_refused(affront, name, content, message):
    Path("north.txt").write_text("one\ntwo\nthree\n")
    Path(name).write_text(content)
    result = affront("audit", "--no-hatecheck", "--dialects", "north.txt", name)
    assert (result.status, message in result.err) == (2, True)


def test_the_command_takes_one_pair_of_dialects(affront):
    for name, texts in zip("ns", PAIRS, strict=True):
        Path(f"{name}.txt").write_text("\n".join(texts))
    command = ["audit", "--no-hatecheck", "--dialects", "n.txt", "s.txt"]
    assert "two dialects" in affront(*command).out
    assert "n.txt s.txt and s.txt n.txt" in affront(*command, "--dialects", "s.txt", "n.txt").err


def test_class_0_is_the_harmless_one_only_beside_1():
    texts = [f"{word} {n}" for n in range(12) for word in ("vermin", "clown", "thanks")]
    run = api.run("word1-L2", {"text": texts, "class": [0, 1, 2] * 12}, folds=2, workers=1)
    with pytest.raises(AffrontError, match="which class to flag: 0, 1, 2"):
        api.audit(run, hatecheck=False)
    assert api.audit(run, class_name="0", hatecheck=False)["summary"][0]["class"] == "0"
