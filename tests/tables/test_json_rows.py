import json

import pandas as pd
import pytest

from affront._base.errors import AffrontError
from affront.corpora.datasets import load_corpus, load_texts
from affront.labels.gold import read_gold
from affront.labels.options import ReadOptions, read_options
from affront.tables import decoding

pytestmark = pytest.mark.usefixtures("flags")

ROWS = [{"id": 7, "text": "a café", "label": "x"}, {"id": 8, "text": "see you", "label": "y"}]
FRAME = pd.DataFrame(ROWS)
FORMS = ["records", "columns", "index", "split", "table"]
NESTED = [{"id": 7, "post": {"body": {"raw": "hi"}, "by": "Clown"}}]


@pytest.fixture
def write(tmp_path):
    def write(content, name="posts.json"):
        text = content if isinstance(content, str) else json.dumps(content, indent=1)
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "content",
    [
        ROWS,
        {"tweets": ROWS, "meta": {"count": 2}},
        FRAME.to_dict("list"),
        FRAME.to_json(orient="records", lines=True),
        *(FRAME.to_json(orient=form) for form in FORMS),
        *(FRAME.set_index("id").to_json(orient=form) for form in FORMS[1:]),
    ],
)
def test_every_form_gives_the_same_rows(write, content):
    train = load_corpus(path := write(content)).train
    assert (train.ids, train.texts) == (["7", "8"], ["a café", "see you"])
    assert (read_gold(path).ids, read_gold(path).columns) == (train.ids, {"label": ["x", "y"]})


@pytest.mark.parametrize("name", ["posts.jsonl", "posts.txt"])
def test_an_array_is_known_under_another_name(write, name):
    assert load_texts(write(json.dumps(ROWS), name)).ids == ["7", "8"]


def test_bare_values(write):
    assert load_texts(write(["a", "b"])).texts == ["a", "b"]
    assert load_texts(write({"k1": "a"})).ids == ["k1"]
    assert read_gold(write({"7": "x"})).columns == {"label": ["x"]}
    named = ReadOptions(columns=("id", "text", "label"))
    assert load_texts(write(FRAME.to_json(orient="values")), named).ids == ["7", "8"]


def test_one_post_is_one_row_whatever_lists_it_has(write):
    assert load_texts(write({"text": "hi", "replies": [{"text": "no"}]})).texts == ["hi"]


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "a.parquet"])
def test_a_nested_field_has_a_dotted_name_and_an_object_is_no_text(write, tmp_path, name):
    if name == "a.parquet":
        pd.DataFrame(NESTED).to_parquet(tmp_path / name)
    else:
        write(json.dumps(NESTED if name == "a.json" else NESTED[0]), name)
    assert load_texts(tmp_path / name, ReadOptions(text="post.body.raw")).texts == ["hi"]
    for column in (None, "post", "post.body"):
        with pytest.raises(AffrontError, match=r"holds objects.*'post\.body\.raw'"):
            load_texts(tmp_path / name, read_options(text=column))


def test_a_document_on_one_line_may_be_longer_than_a_line(write, monkeypatch):
    monkeypatch.setattr(decoding, "MAX_LINE_LENGTH", 50)
    assert len(load_texts(write(json.dumps(ROWS)))) == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[\n{"text": "a"},\n{"text": }\n]', "line 3 is not JSON"),
        ('{"1": {"text": "a"}, "1": {"text": "b"}}', "the key '1' 2 times"),
        ({"train": ROWS, "test": ROWS}, "several tables: train, test"),
        ({"k": {"v": "a"}}, "columns or ids"),
        ({"id": [1], "text": ["a", "b"]}, "differ in length"),
        ([[7, "a"]], "--columns"),
        ({"by": "Ann", "said": "hi"}, "--text-column"),
        ([{"text": "a"}, {"text": ["b", {"bold": "c"}]}], "objects or lists"),
        ("7", "holds no rows"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_ambiguous_or_broken_is_refused(write, content, message):
    with pytest.raises(AffrontError, match=message):
        load_texts(write(content))
