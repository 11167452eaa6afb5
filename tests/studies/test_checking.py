from pathlib import Path

import pytest

import affront as api
from affront.labels.options import NO_OPTIONS
from affront.studies.checking import check
from tests import toy

TRAIN = """My export
id;tweet;subtask_a;subtask_b
1;Café time;NOT;
2;CAFÉ time!;OFF;UNT
3; ;NOT;
4;you clown;NOT;TIN
4;you twit;OFF;
"""


def test_every_flaw_is_listed_with_its_line(tmp_path):
    (tmp_path / "train.csv").write_text(TRAIN, encoding="utf-16")
    (tmp_path / "test.tsv").write_text(
        "text\tlabel\n@ann you twit\tNOT\nyou clown\tNOT\nnew\tOFF\n"
    )
    tables = check([str(tmp_path)], NO_OPTIONS)
    assert [list(row.values())[1:] for row in tables["files"]] == [
        [5, "utf-16, semicolons, header on line 2", "id", "tweet", "a, b"],
        [3, "utf-8, tabs, header on line 1", "row numbers", "text", "a"],
    ]
    assert [row["rows"] for row in tables["classes"]] == [3, 2, 1, 1, 2, 1]
    assert {row["flaw"]: row["line"] for row in tables["flaws"]} == {
        "duplicate with another label for a": 4,
        "empty text": 5,
        "label breaks the hierarchy": 6,
        "repeated id": 7,
        "no label for b": 7,
        "in train.csv with another label": 2,
        "also in train.csv": 3,
    }


def test_check_and_run_both_name_a_word_that_states_the_label(affront):
    rows = toy.no_signal(200, 0.5)
    for row, label in enumerate(rows.labels["label"]):
        rows.texts[row] += " #removed" * label
    toy.write_table(Path("toy.csv"), rows)
    leak = "'#removed' all but states the label: 100% of its 100 rows are yes."
    assert leak in affront("check", "toy.csv", "--out", "found").out
    assert Path("found/flaws.csv").exists()
    assert leak in affront("run", "--train", "toy.csv", "--member", "SVM", "--workers", 1).err


@pytest.mark.parametrize("content", ["", "id,title,reply\n1,a,b\n"])
def test_a_file_that_cannot_be_read_does_not_stop_the_others(affront, content):
    Path("bad.csv").write_text(content)
    Path("good.txt").write_text("hello\n")
    done = affront("check", "bad.csv", "good.txt")
    assert done.status == 2
    assert "bad.csv" in done.err
    assert "a text on each line" in done.out


def test_a_declaration_is_checked_by_the_files_that_it_names(affront):
    Path("posts.csv").write_text("said,tone,who\nyou clown,rude,ann\nYou clown!,civil,bob\n")
    Path("later.csv").write_text("said,who\nhello,ann\n")
    Path("task.toml").write_text(
        '[data]\ntrain = "posts.csv"\ntest = "later.csv"\ntext = "said"\ngroup = "who"\n[task.tone]'
    )
    tables = api.check("task.toml")
    assert [(Path(row["file"]).name, row["flaw"]) for row in tables["flaws"]] == [
        ("posts.csv", "duplicate with another label for tone"),
        ("later.csv", "its group is also in posts.csv"),
    ]
    assert "No flaw" not in affront("check", "task.toml").out
    assert "give it to --data" in affront("predict", "task.toml").err
