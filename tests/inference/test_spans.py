import csv
import io
import json
import re
from dataclasses import replace

import pytest

from affront import AffrontError, load
from affront.api.model import Model
from affront.data.dataset import Corpus, Task
from affront.reports.run_folder import write_run
from affront.store.entries import Store
from affront.training.running import run_recipe, set_up
from tests import tiny, toy


def marked(model, text, **options):
    return [text[start:end] for start, end in model.predict(text, spans=True, **options)["spans"]]


def marks(folder, texts):
    spans = ([word.span() for word in re.finditer("idiot", text)] for text in texts)
    rows = zip(texts, map(json.dumps, spans), strict=True)
    return [str(toy.write_rows(folder / "marks.csv", [["text", "spans"], *rows]))]


@pytest.fixture(scope="module")
def member(tmp_path_factory):
    checkpoint = str(tiny.tiny_bert(tmp_path_factory.mktemp("bert")))
    quick = {"batch_size": 8, "learning_rate": 5e-3, "folds": 1, "epochs": 6}
    return {"notation": "MT", "checkpoint": checkpoint, "normaliser": "plain", **quick}


@pytest.fixture(scope="module")
def with_token_head(member, tmp_path_factory):
    """Its head has learnt to mark one word only, whatever else makes a text offensive."""
    folder, corpus = tmp_path_factory.mktemp("spans"), toy.corpus(120)
    texts = [*corpus.train.texts, "what an idiot"]
    entry = member | {"spans": marks(folder, texts), "passage_length": 44}
    run = run_recipe(toy.recipe(entry, tasks=["a"]), corpus, Store(folder / "store"))
    write_run(run, folder / "run")
    return load(folder / "run")


@pytest.mark.parametrize("typed", ["idiot", "1d10t", "i.d.i.o.t", "id iot", "𝐢𝐝𝐢𝐨𝐭"])
def test_a_token_head_marks_the_word_as_it_was_typed(with_token_head, typed):
    assert marked(with_token_head, f"what day you are so stupid {typed} they") == [typed]


def test_it_marks_a_word_deep_in_a_long_text(with_token_head):
    filler = "what day you are so nice good\n" * 50
    answer = with_token_head.predict(
        f"{filler}what day you are so stupid idiot they\n{filler}", spans=True
    )
    assert (answer["a"], answer["spans"]) == ("OFF", [[1527, 1532]])


def test_without_a_token_head_the_words_that_move_the_score_are_marked(toy_folder):
    model = load(toy_folder)
    assert marked(model, "what a day, idiot!") == ["idiot"]
    assert marked(model, "what a nice day") == []


def test_a_file_gets_them_as_json_in_a_last_column(affront, toy_folder, tmp_path):
    file = toy.write_rows(
        tmp_path / "posts.csv", [["text", "spans"], ["idiot", "x"], ["nice", "y"]]
    )
    arguments = ("predict", file, "--model", toy_folder, "--spans", "--keep")
    header, *rows = csv.reader(io.StringIO(affront(*arguments).out))
    assert (header[2], header[-1]) == ("input_spans", "spans")
    assert [row[-1] for row in rows] == ["[[0, 5]]", "[]"]
    lines = affront(*arguments, "--jsonl").out.splitlines()
    assert [json.loads(line)["spans"] for line in lines] == [[[0, 5]], []]


def test_a_model_must_know_which_class_is_harmless(toy_folder):
    trained = replace(load(toy_folder)._model, tasks=(Task("a", ("cats", "dogs")),))
    with pytest.raises(AffrontError, match="which class is the harmless one"):
        Model(trained, "pets").predict("hello", spans=True)


def test_no_fit_learns_the_spans_of_a_text_that_scores_it(member, store, tmp_path):
    corpus = toy.corpus(60)
    texts = [*corpus.train.texts, corpus.tests[0].texts[0].upper(), "a new idiot"]
    recipe = toy.recipe(member | {"spans": marks(tmp_path, texts), "folds": 2})
    for job in set_up(recipe, corpus, store).fits[0].jobs:
        assert set(job.auxiliary[0].texts) - set(job.train.texts) == {"a new idiot"}


def test_other_spans_are_another_fit(member, store, tmp_path):
    def key(cell):
        file = toy.write_rows(tmp_path / "marks.csv", [["text", "spans"], ["a big fool", cell]])
        return (
            set_up(toy.recipe(member | {"spans": [str(file)]}), toy.corpus(), store)
            .fits[0]
            .jobs[0]
            .key
        )

    assert key("[[2, 5]]") == key("[2, 3, 4]") != key("[[6, 10]]")


def test_spans_need_words_that_can_be_traced(member, store, tmp_path):
    entry, corpus = member | {"spans": marks(tmp_path, ["an idiot"])}, toy.corpus(30)
    with pytest.raises(AffrontError, match="normaliser plain or none"):
        set_up(toy.recipe(entry | {"normaliser": "nlpr"}), corpus, store)
    with pytest.raises(AffrontError, match="no second text"):
        set_up(toy.recipe(entry), Corpus(replace(corpus.train, contexts=corpus.train.texts)), store)
    entry["checkpoint"] = str(tiny.tiny_bertweet(tmp_path / "bertweet"))
    with pytest.raises(AffrontError, match="BertweetTokenizer"):
        run_recipe(toy.recipe(entry), corpus, store)
