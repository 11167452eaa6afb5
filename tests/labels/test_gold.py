import zipfile

import pytest

from affront._base.errors import AffrontError
from affront.labels.gold import read_gold
from affront.labels.options import ReadOptions
from affront.tables.ids import require_joinable_ids

pytestmark = pytest.mark.usefixtures("flags")

IDS = ["7", "8"]


def contents(path):
    gold = read_gold(path)
    return gold.ids, gold.columns


@pytest.mark.parametrize(
    ("name", "content", "ids", "columns"),
    [
        ("a.csv", "7,NOT\r\n8, off\r\n", IDS, {"label": ["NOT", "OFF"]}),
        ("a.csv", "7,NOT\n", ["7"], {"label": ["NOT"]}),
        ("a.csv", "x,NOT\n8,NOT\n", ["x", "8"], {"label": ["NOT", "NOT"]}),
        ("a.txt", "A7,TIN\nA8,UNT\n", ["A7", "A8"], {"label": ["TIN", "UNT"]}),
        ("hate.txt", "0\n0\n1\n\n", None, {"label": ["0", "0", "1"]}),
        ("a.txt", "NOT\n\nOFF\n", None, {"label": ["NOT", "", "OFF"]}),
        ("a.txt", "label\nNOT\nOFF\n", None, {"label": ["NOT", "OFF"]}),
        ("en_a.tsv", "7\t0\n8\t1\n", IDS, {"label": ["0", "1"]}),
        ("en_b.tsv", "7\t1\t0\t1\n", ["7"], {"hs": ["1"], "tr": ["0"], "ag": ["1"]}),
        ("a.csv", "Key,Guess\n7,0.0\n8,1.0\n", IDS, {"Guess": ["0", "1"]}),
        ("a.csv", "Key,Category\n7,x\n8,y\n", IDS, {"Category": ["x", "y"]}),
        ("a.csv", "id,text,mood\n7,hi,calm\n8,no,rude\n", IDS, {"mood": ["calm", "rude"]}),
        ("a.jsonl", '{"id": 7, "HS": 1}', ["7"], {"hs": ["1"]}),
        (
            "a.tsv",
            "id\ttweet\tsubtask_a\tsubtask_b\n7\thi\tNOT\tNULL\n8\tclown\tOFF\tTIN\n",
            IDS,
            {"a": ["NOT", "OFF"], "b": ["", "TIN"]},
        ),
        (
            "predicted.csv",
            "id,a,a_NOT,a_OFF,b,b_TIN,b_UNT\n7,NOT,.9,.1,,.5,.5\n8,OFF,.2,.8,UNT,.4,.6\n",
            IDS,
            {"a": ["NOT", "OFF"], "b": ["", "UNT"]},
        ),
    ],
)
def test_shapes(tmp_path, name, content, ids, columns):
    (tmp_path / name).write_bytes(content.encode())
    assert contents(tmp_path / name) == (ids, columns)


def test_a_submission_zip(tmp_path):
    path = tmp_path / "a.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("description.txt", "A vote.")
        archive.writestr("__MACOSX/._a.csv", "")
        archive.writestr("a.csv", "7,NOT\n8,OFF\n")
    assert contents(path) == (IDS, {"label": ["NOT", "OFF"]})
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("b.csv", "7,TIN\n")
    with pytest.raises(AffrontError, match=r"a\.csv, b\.csv"):
        read_gold(path)


def test_several_candidates_need_the_option(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("id,mood,topic\n7,calm,sport\n")
    with pytest.raises(AffrontError, match="--label-column"):
        read_gold(path)
    assert read_gold(path, ReadOptions(labels=("topic",))).columns == {"topic": ["sport"]}


@pytest.mark.parametrize(
    ("ids", "message"),
    [
        (["1", "2", "1"], "'1' occurs 2 times"),
        (["1", ""], "row 2 has no id"),
        (["1.18686E+18"], "spreadsheet"),
        (["1,2E+18"], "spreadsheet"),
        ([f"12345678901234{digit}0000" for digit in "123"], "spreadsheet"),
    ],
)
def test_ids_that_cannot_pair_rows(ids, message):
    with pytest.raises(AffrontError, match=f"gold.csv: .*{message}"):
        require_joinable_ids(ids, "gold.csv")


def test_sound_ids_pass():
    assert require_joinable_ids(["007", "7", "1e10", "1700000000000000000"], "gold.csv") is None
