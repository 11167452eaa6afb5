from pathlib import Path

import pytest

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
