import csv

import pytest

from affront import AffrontError, annotate

pytestmark = pytest.mark.usefixtures("flags")

WIDE = "id,text,r1,r2,r3\n1,fine,NOT,not,NOT\n2,clown,OFF,OFF,NOT\n3,hm,OFF,,NOT\n"
LONG = "id,text,label\n1,fine,NOT\n2,clown,OFF\n1,fine,NOT\n1,fine,NOT\n2,clown,OFF\n"
LONG += "2,clown,NOT\n3,hm,OFF\n3,hm,NOT\n"
COUNTS = "id;text;NOT;OFF\n1;fine;3.0;\n2;clown;1;2\n3;hm;1;1\n"


@pytest.fixture
def rated(tmp_path):
    def call(text, **options):
        (tmp_path / "ratings.csv").write_text(text)
        return annotate(tmp_path / "ratings.csv", **options)

    return call


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (WIDE, {"raters": ["r1", "r2", "r3"]}),
        (LONG, {"raters": ["label"]}),
        (COUNTS, {"votes": ["NOT", "OFF"]}),
    ],
    ids=["wide", "long", "counts"],
)
def test_every_layout_gives_the_majority_the_ties_and_kappa(rated, text, options):
    tables = rated(text, **options)
    assert [row["label"] for row in tables["labels"]] == ["NOT", "OFF", None]
    assert tables["ties"] == [
        {"id": "3", "tied": "NOT / OFF", "votes_for": 1, "ratings": 2, "text": "hm"}
    ]
    by_chance = (11 / 18) ** 2 + (7 / 18) ** 2
    assert tables["agreement"][0]["kappa"] == pytest.approx((4 / 9 - by_chance) / (1 - by_chance))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (WIDE, {}, "--rater"),
        (WIDE, {"raters": ["r1", "r9"]}, r"no column 'r9' \(--rater\)"),
        (WIDE, {"raters": ["r1"]}, "two ratings"),
        ("id,text,r1,r2\n", {"raters": ["r1", "r2"]}, "no rows"),
        (WIDE, {"votes": ["r1", "r2"]}, "line 2: r1 holds 'NOT'"),
        (LONG + "3,other,NOT\n", {"raters": ["label"]}, "line 10 has another text"),
    ],
)
def test_mistakes(rated, text, options, message):
    with pytest.raises(AffrontError, match=message):
        rated(text, **options)


def test_davidsons_votes_give_davidsons_labels(shared):
    file, classes = (
        shared / "data/davidson/labeled_data.csv",
        ["hate_speech", "offensive_language", "neither"],
    )
    with file.open(newline="", encoding="utf-8") as rows:
        published = [classes[int(row["class"])] for row in csv.DictReader(rows)]
    assert [row["label"] for row in annotate(file, votes=classes)["labels"]] == published
