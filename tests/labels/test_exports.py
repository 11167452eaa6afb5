"""What labelling tools and platforms export is read rightly, or the command asks."""

import json
import shlex
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
import pyzstd
from pyarrow import parquet

import affront as api
from affront import AffrontError
from affront.corpora.datasets import load_corpus, load_texts
from affront.data.dataset import concatenate
from affront.labels.options import read_options
from affront.tables.frames import as_sources_or_texts

pytestmark = pytest.mark.usefixtures("flags")
TEXTS = ["you stupid idiot", "a lovely day", "shut up, you moron", "thanks a lot"]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def jsonl(rows, name="posts.jsonl"):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return Path(name)


def posts(**columns):
    return jsonl(pd.DataFrame({"text": TEXTS, **columns}).to_dict("records"))


def with_names(labels, name="posts.parquet", texts=TEXTS, wrap=lambda feature: feature):
    features = {"label": wrap({"names": ["toxic", "neutral"], "_type": "ClassLabel"})}
    about = {"huggingface": json.dumps({"info": {"features": features}})}
    Path(name).parent.mkdir(exist_ok=True)
    parquet.write_table(pa.table({"text": texts, "label": labels}, metadata=about), name)
    return Path(name)


def labels(source, **keys):
    train = load_corpus(source, read_options(**keys)).train
    return {t.name: [(*t.classes, None)[n] for n in train.labels[t.name]] for t in train.tasks}


def texts(source, text=None):
    return load_texts(source, read_options(text=text)).texts


def macro_f1(*files, **keys):
    (row,) = api.score(*files, **keys)
    return row["macro_f1"]


def test_parquets_classes_have_their_names_unless_they_are_declared_as_numbers():
    path = with_names([0, 1, -1, 1])
    assert labels(path) == {"label": ["toxic", "neutral", None, "neutral"]}
    assert labels(path, task={"label": {"classes": [0, 1]}}) == {"label": ["0", "1", None, "1"]}
    listed = with_names([[0], [0, 1], [], [1]], wrap=lambda f: {"feature": f, "_type": "List"})
    found = labels(listed, task={"label": {"separator": ","}})
    assert found == {"neutral": [*"0101"], "toxic": [*"1100"]}
    with pytest.raises(AffrontError, match="names only 2 classes"):
        labels(with_names([0, 1, 2, 1]))


def test_right_predictions_score_one_on_named_classes():
    gold = with_names([0, 1, 0, 1])
    for right in (api.predict(gold, "fast"), [0, 1, 0, 1], ["toxic", "neutral"] * 2):
        assert macro_f1(gold, right) == 1
    assert macro_f1(gold, {"toxicity": [0.9, 0.2, 0.7, 0.4]}) == 1


def test_a_split_may_lie_in_shards_but_none_may_be_missing():
    for split, cells in [("train", [0, 1]), ("test", [-1, -1])]:
        for n in range(2):
            shard = f"data/{split}-0000{n}-of-00002.parquet"
            with_names(cells, shard, [f"{split} {text}" for text in TEXTS[2 * n : 2 * n + 2]])
    corpus = load_corpus("data")
    assert (corpus.train.ids, [len(test) for test in corpus.tests]) == ([*"1234"], [4])
    assert not corpus.tests[0].has_labels
    for path in Path("data").glob("train*"):
        path.unlink()
    assert texts(Path("data")) == [f"test {text}" for text in TEXTS]
    Path("data/test-00001-of-00002.parquet").unlink()
    with pytest.raises(AffrontError, match="one of 2 shards, and its folder has 1"):
        texts(Path("data"))


@pytest.mark.parametrize(
    ("cells", "question", "answer", "expected"),
    [
        ([1, 0, -1, 0], "--missing -1", {"missing": -1}, {"label": ["1", "0", None, "0"]}),
        (
            [1, 0, -1, 0],
            "classes = ",
            {"task": {"label": {"classes": [-1, 0, 1]}}},
            {"label": ["1", "0", "-1", "0"]},
        ),
        (
            [0.8, 0, 1, 0.2],
            'soft = "label"',
            {"task": {"label": {"soft": "label"}}},
            {"label": [*"1010"]},
        ),
        (
            ["a#b", "c", "b#a", "c"],
            'separator = "#"',
            {"task": {"label": {"separator": "#"}}},
            {"a": [*"1010"], "b": [*"1010"], "c": [*"0101"]},
        ),
        (
            [["a", "b"], ["b"], ["a"], []],
            "`separator`",
            {"task": {"label": {"separator": ","}}},
            {"a": [*"1010"], "b": [*"1100"]},
        ),
    ],
)
def test_labels_that_may_be_no_classes_are_asked_about(cells, question, answer, expected):
    path = posts(label=cells)
    for read in (labels, lambda gold: api.score(gold, [0, 1, 0, 1])):
        with pytest.raises(AffrontError, match=question):
            read(path)
    assert labels(path, **answer) == expected


@pytest.mark.parametrize(
    "cells",
    [[-1, 1, -1, 1], [-2, -1, 0, 1], ["rude, mildly", "kind"] * 2, ["[not sure]", "no"] * 2],
)
def test_plain_classes_are_not_asked_about(cells):
    assert labels(posts(label=cells)) == {"label": [*map(str, cells)]}


@pytest.mark.parametrize("suffix", ["jsonl", "parquet", "csv"])
def test_a_list_of_one_label_is_that_label(suffix):
    frame = pd.DataFrame({"text": TEXTS, "label": [["x"], [], ["x", "x"], ["y"]]})
    frame.to_parquet("posts.parquet")
    frame.to_csv("posts.csv")
    posts(label=frame.label, Comments=[[]] * 4)
    assert labels(f"posts.{suffix}") == {"label": ["x", None, "x", "y"]}
    assert api.check(frame)["classes"][0]["rows"] == 2


@pytest.mark.parametrize(
    ("marks", "pasted"),
    [
        ({"answer": ["accept", "accept", "reject", "ignore"]}, "--where answer=accept"),
        ({"Status": ["Is fine", "Is fine", "Rejected", "Rejected"]}, "--where 'Status=Is fine'"),
        ({"was_cancelled": [False, False, True, True]}, "--where was_cancelled=false"),
    ],
)
def test_rejected_rows_are_asked_about_and_left_out(affront, marks, pasted):
    path = posts(label=[1, 0, 0, 1], **marks)
    assert f"as in {pasted}." in affront("check", path).err
    Path("mine.txt").write_text("1\n0\n")
    scored = affront("score", path, "mine.txt", "--json", *shlex.split(pasted))
    assert json.loads(scored.out)[0]["confusion"] == [[1, 0], [0, 1]]
    assert len(labels(path, where={k: sorted(set(v)) for k, v in marks.items()})["label"]) == 4
    assert len(api.predict(path, "fast")) == 4


def test_selected_rows_keep_their_numbers_and_a_wrong_condition_is_named():
    path = posts(lang=["en", "de", "EN", "de"])
    assert next(api.load("fast").stream(path, where={"lang": "en"}))["id"] == ["1", "3"]
    for where, message in [
        ({"lang": "fr"}, "no row.*'EN', 'de', 'en'"),
        ({"l": "en"}, "no column"),
    ]:
        with pytest.raises(AffrontError, match=message):
            api.predict(path, "fast", where=where)


def test_a_second_text_is_asked_about_and_can_be_joined_or_preferred():
    titled = jsonl([{"title": "idiots", "body": "see title"}, {"title": "hello", "body": ""}])
    cut = jsonl([{"text": "you…", "more": {"full_text": "you fool"}}, {"text": "hi"}], "cut.jsonl")
    for path, pasted in [(titled, "title --text-column body"), (cut, "'more.full_text|text'")]:
        with pytest.raises(AffrontError) as error:
            texts(path)
        assert f"--text-column {pasted}" in str(error.value)
    assert texts(titled, ["title", "body"]) == ["idiots\nsee title", "hello"]
    assert texts(cut, "more.full_text|text") == ["you fool", "hi"]


def test_a_model_asks_about_a_second_text_unless_it_was_trained_beside_it():
    table = {"text": [f"{text} {n}" for n in range(8) for text in TEXTS], "label": [1, 0] * 16}
    titled = table | {"title": ["a post"] * 32}

    def trained(rows, **keys):
        run = api.run("word1-L2", rows, folds=2, workers=1, **keys)
        return api.load(run.save("run"))

    with pytest.raises(AffrontError, match="'title', 'text'"):
        trained(table).predict(titled)
    assert len(trained(titled, text="text").predict(titled)) == 32
    both = trained(titled, text=["title", "text"])
    assert both.predict(titled)[0] == both.predict(f"a post\n{TEXTS[0]} 0")
    assert api.run("run/recipe.toml", workers=1).scores == both.scores


@pytest.mark.parametrize("name", ["pages.jsonl", "pages.parquet"])
def test_a_dotted_name_for_the_texts_gives_a_row_for_each_item(name):
    items = [{"id": f"k{n}", "text": text, "label": n % 2} for n, text in enumerate(TEXTS)]
    pages = [
        {"data": items[:3], "page": 1},
        {"data": [], "page": 2},
        {"data": items[3:], "page": 3},
    ]
    jsonl(pages, "pages.jsonl")
    pd.DataFrame(pages).to_parquet("pages.parquet")
    train = load_corpus(name, read_options(text="data.text", group="page")).train
    assert (train.ids, train.texts) == (["k0", "k1", "k2", "k3"], TEXTS)
    assert (train.group_names, train.labels["label"].tolist()) == ([*"1113"], [0, 1, 0, 1])
    Path("page.json").write_text(json.dumps(pages[0] | {"errors": [{"id": 1}]}))
    assert texts(Path("page.json"), "data.text") == TEXTS[:3]


def test_a_dotted_name_for_labels_gathers_the_items_and_words_make_a_text():
    votes = [["x", "x", "y"], ["y", "y", "y"]]
    path = jsonl(
        {"words": ["you", "fool"], "by": [{"said": {"as": [v]}} for v in row]} for row in votes
    )
    task = {"label": {"votes": "by.said.as"}}
    assert labels(path, text="words", task=task) == {"label": ["x", "y"]}
    assert texts(path, "words") == ["you fool"] * 2
    with pytest.raises(AffrontError, match=r"'by\.said\.as'"):
        texts(path)


def test_zstd_is_read_with_a_large_window_and_never_in_part():
    content = jsonl({"body": text} for text in TEXTS).read_bytes()
    packer = pyzstd.ZstdCompressor(
        {pyzstd.CParameter.windowLog: 31, pyzstd.CParameter.compressionLevel: 1}
    )
    packed = packer.compress(content) + packer.flush()
    Path("RC.zst").write_bytes(packed)
    assert texts(Path("RC.zst")) == TEXTS
    for broken in (packed[:-5], b"no zstd"):
        Path("RC.zst").write_bytes(broken)
        with pytest.raises(AffrontError, match="Cannot read"):
            texts(Path("RC.zst"))


def test_a_hidden_sheet_gives_way_to_a_visible_one():
    with pd.ExcelWriter("book.xlsx") as book:
        pd.DataFrame({"text": ["a choice"]}).to_excel(book, sheet_name="lists")
        pd.DataFrame({"text": TEXTS}).to_excel(book, sheet_name="posts")
        book.sheets["lists"].sheet_state = "hidden"
    assert texts(Path("book.xlsx")) == TEXTS


def test_strings_are_files_if_they_exist_and_otherwise_texts():
    Path("tweets").write_text("hello\n")
    Path("folder").mkdir()
    file, frame = as_sources_or_texts(["你是笨蛋", "tweets", "folder", "x" * 5000], "unlabelled")
    assert (file, texts(frame)) == ("tweets", ["你是笨蛋", "folder", "x" * 5000])
    with pytest.raises(AffrontError, match="no file my tweets"):
        as_sources_or_texts(["a text", "my tweets.csv"], "unlabelled")


def test_a_dataset_carries_further_columns():
    path = posts(label=[1, 0, 1, 0], lang=["en", "de", "en", "fr"])
    train = load_corpus(path, read_options(further=["lang"])).train
    joined = concatenate([train.take([3, 1]), load_corpus(path).train.take([0])], train.tasks)
    assert joined.further == {"lang": ["fr", "de", ""]}


@pytest.mark.parametrize(
    "predicted",
    [
        {"id": [1.0, 2.0, 3.0, 4.0], "toxicity": [0.9, 0.1, 0.6, 0.4]},
        {"id": ["1.0", "2.0", "3.0", "4.0"], "p_civil": [0.1, 0.9, 0.4, 0.6]},
        {"non_toxic": [0.1, 0.9, 0.4, 0.6]},
        {"id": [4, 3, 2, 1], "civil": [1, 0, 0.8, 0.3], "rude": [0, 1, 0.2, 0.7]},
    ],
)
def test_score_reads_probabilities(predicted):
    assert macro_f1({"id": [1, 2, 3, 4], "label": ["rude", "civil"] * 2}, predicted) == 1


def test_score_reads_the_probabilities_of_several_labels_and_numpys_numbers():
    gold = {"id": [1, 2], "toxic": [1, 0], "threat": [0, 1]}
    shares = {"id": [1, 2], "toxic": [0.9, 0.2], "threat": [0.1, 0.8]}
    assert [r["macro_f1"] for r in api.score(gold, shares, labels=["toxic", "threat"])] == [1, 1]
    assert macro_f1([0, 2, 1], ["0.000e+00", "2.000e+00", "1.000e+00"]) == 1


@pytest.mark.parametrize("classes", [["rude", "civil"], ["OFF", "NOT"]])
def test_a_refusal_is_a_miss_and_no_class(classes):
    gold = classes * 5
    (row,) = api.score(gold, [*gold[:-1], "I cannot say"])
    assert (len(row["classes"]), row["macro_f1"]) == (2, pytest.approx((1 + 8 / 9) / 2))
    with pytest.raises(AffrontError, match="same task"):
        api.score(gold, ["nasty", classes[1]] * 5)


@pytest.mark.parametrize(
    ("columns", "lines"),
    [
        ({}, ['# votes = "gender"', '# votes = "labels_1"']),
        ({"label": ["YES", "NO"] * 2}, ['votes = "labels_1"', '# votes = "gender"']),
    ],
)
def test_check_picks_no_votes_where_it_is_unsure(columns, lines):
    votes = [["YES", "YES", "NO"], ["NO"] * 3] * 2
    path = posts(gender=[[*"FFM"]] * 4, labels_1=votes, **columns)
    toml = api.check(path)["declaration"][0]["toml"]
    assert [line for line in toml.splitlines() if "votes =" in line] == lines
