import hashlib

import pytest

from affront._base.errors import AffrontError
from affront.corpora.datasets import load_corpus, load_extra, load_tests, load_texts
from affront.corpora.locating import CATALOGUE, is_available
from affront.data.dataset import Task
from affront.labels.known import HATEVAL_TASKS, OLID_TASKS
from affront.labels.options import ReadOptions, read_options

pytestmark = pytest.mark.usefixtures("flags")

A, B, C = OLID_TASKS
OLID_HEADER = "id\ttweet\tsubtask_a\tsubtask_b\tsubtask_c\n"
OLID = {
    "olid-training-v1.0.tsv": OLID_HEADER + "1\thi\tNOT\tNULL\tNULL\n2\tclown\tOFF\tTIN\tIND\n",
    "testset-levela.tsv": "id\ttweet\n5\tfool\n6\thello\n",
    "labels-levela.csv": "6,NOT\n5,OFF\n",
    "testset-levelb.tsv": "id\ttweet\n5\tfool\n",
    "labels-levelb.csv": "5,TIN\n",
    "testset-levelc.tsv": "id\ttweet\n5\tfool\n",
    "readme-testset-levela.md": "About the test.",
}
TWEETEVAL = {
    "train_text.txt": "hi\n\nclown\n",
    "train_labels.txt": "0\n0\n1\n",
    "val_text.txt": "fool\n",
    "val_labels.txt": "1\n",
    "test_text.txt": "hello\n",
    "test_labels.txt": "0\n",
}
DAVIDSON = (
    ",count,hate_speech,offensive_language,neither,class,tweet\n"
    "0,3,3,0,0,0,fools\n1,3,0,3,0,1,damn &#128578;\n2,3,0,0,3,2,tea &amp; cake\n"
)


@pytest.fixture
def folder(tmp_path):
    def folder(files, name="corpus"):
        (tmp_path / name).mkdir(exist_ok=True)
        for file, content in files.items():
            (tmp_path / name / file).write_text(content, encoding="utf-8")
        return tmp_path / name

    return folder


@pytest.fixture
def table(folder):
    return lambda content, name="posts.csv": folder({name: content}) / name


def labels(dataset):
    return {
        task.name: [(*task.classes, "")[number] for number in dataset.labels[task.name]]
        for task in dataset.tasks
    }


def test_olid_brings_a_test_set_per_subtask(folder):
    corpus = load_corpus(folder(OLID))
    assert corpus.train.tasks == OLID_TASKS
    assert labels(corpus.train) == {"a": ["NOT", "OFF"], "b": ["", "TIN"], "c": ["", "IND"]}
    assert [(test.name, test.tasks, labels(test)) for test in corpus.tests] == [
        ("olid_a", (A,), {"a": ["OFF", "NOT"]}),
        ("olid_b", (B,), {"b": ["TIN"]}),
        ("olid_c", (C,), {"c": [""]}),
    ]


def test_one_file_of_a_corpus_brings_no_tests_but_its_gold(folder):
    olid = folder(OLID)
    assert load_corpus(olid / "olid-training-v1.0.tsv").tests == ()
    [test] = load_tests(olid / "testset-levela.tsv", OLID_TASKS)
    assert labels(test) == {"a": ["OFF", "NOT"]}


def test_gold_must_cover_the_test(folder):
    with pytest.raises(AffrontError, match="line 2: the id '5' has no label"):
        load_corpus(folder(OLID | {"labels-levela.csv": "6,NOT\n"}))


@pytest.mark.parametrize(("name", "task"), [("hate", HATEVAL_TASKS[0]), ("offensive", A)])
def test_tweeteval(folder, name, task):
    corpus = load_corpus(folder(TWEETEVAL | {"mapping.txt": f"0\tnot-{name}\n1\t{name}"}))
    assert corpus.train.tasks == (task,)
    assert corpus.train.ids == ["1", "2", "3", "4"]
    assert corpus.train.texts == ["hi", "", "clown", "fool"]
    assert corpus.train.labels[task.name].tolist() == [0, 0, 1, 1]
    assert [(test.name, test.labels[task.name].tolist()) for test in corpus.tests] == [(name, [0])]


def test_parallel_files_must_be_as_long(folder):
    with pytest.raises(AffrontError, match=r"has 2 lines and train_text\.txt has 3"):
        load_corpus(folder(TWEETEVAL | {"train_labels.txt": "0\n1\n"}, "hate"))


def test_hateval_subtasks_apply_to_hateful_rows_only(table):
    train = load_corpus(table("id,text,HS,TR,AG\n1,hi,0,0,0\n2,fool,1,1,0\n")).train
    assert train.tasks == HATEVAL_TASKS
    assert labels(train) == {"hs": ["0", "1"], "tr": ["", "1"], "ag": ["", "0"]}


def test_the_sample_has_one_test_for_all_tasks():
    corpus = load_corpus("sample")
    assert corpus.train.tasks == OLID_TASKS
    assert [(test.name, test.tasks) for test in corpus.tests] == [("sample", OLID_TASKS)]


def test_own_labels_become_tasks_whatever_their_spelling(table):
    path = table("text,mood,spam\na,rude,1.0\nb, Rude ,0\nc,calm,NULL\nd,rude,1\n")
    train = load_corpus(path, ReadOptions(labels=("mood", "spam"))).train
    assert train.tasks == (Task("mood", ("calm", "rude")), Task("spam", ("0", "1")))
    assert labels(train) == {"mood": ["rude", "rude", "calm", "rude"], "spam": ["1", "0", "", "1"]}


def test_empty_lower_levels_are_no_tasks(table):
    path = table(OLID_HEADER + "1\thi\tNOT\tNULL\tNULL\n2\tclown\tOFF\t\t\n")
    assert load_corpus(path).train.tasks == (A,)


def test_a_subtask_without_its_parent_stands_alone(folder):
    corpus = load_corpus(folder(OLID), ReadOptions(labels=("b",)))
    assert corpus.train.tasks == (Task("b", B.classes),)
    assert [test.name for test in corpus.tests] == ["olid_b"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (OLID_HEADER + "1\ta\tOFF\tUNT\t\n2\tb\tNOT\tTIN\t\n", "line 3: b is TIN.*a is OFF"),
        (OLID_HEADER + "1\ta\tOFF\tUNT\tIND\n", "line 2: c is IND"),
        ("text,HS,TR\na,1,0\nb,0,1\n", "line 3: tr is 1"),
        ("text,subtask_a\na,NOT\nb,OF\n", "line 3: .*'OF'. Did you mean 'OFF'"),
        ("id\ttext\tlabel\n1\ta\tx\n2\ty\n3\tb\ty\n", "line 3 has 2 of 3 cells"),
        ("id,text,mood\n1,a,calm\n", "--label-column"),
        ("text,label\na,x\nb,X\n", "fewer than two classes"),
        ("text,label\n", "no rows"),
    ],
)
def test_bad_training_labels(table, content, message):
    with pytest.raises(AffrontError, match=message):
        load_corpus(table(content))


def test_a_rare_broken_line_is_left_out_of_training_with_a_warning(table, caplog):
    path = table("id\ttext\tlabel\n" + "1\ta\tx\n2\tb\ty\n" * 500 + "3  c  x\n")
    assert len(load_corpus(path).train) == 1000
    assert "line 1002 has 1 of 3 cells" in caplog.text
    with pytest.raises(AffrontError, match="line 1002"):
        load_tests(path, (Task("label", ("x", "y")),))


@pytest.mark.parametrize(
    ("content", "name", "expected"),
    [
        ("id,text\n1,hi\n", "new.csv", {"a": [""], "b": [""], "c": [""]}),
        ("id,text,label\n1,hi,\n", "new.csv", {"a": [""], "b": [""], "c": [""]}),
        ("id\ttweet\n1\thi\n", "test_b_tweets.tsv", {"b": [""]}),
        ("text,label\nhi,unt\n", "new.csv", {"b": ["UNT"]}),
        ("text,a,b\nhi,OFF,TIN\n", "new.csv", {"a": ["OFF"], "b": ["TIN"]}),
    ],
)
def test_a_test_file_tests_what_it_can(table, content, name, expected):
    [test] = load_tests(table(content, name), OLID_TASKS)
    assert labels(test) == expected


def test_a_blind_test_need_not_have_the_training_files_columns(table):
    options = ReadOptions(text="reply", labels=("mood",))
    [test] = load_tests(table("hi\n", "new posts.txt"), (Task("mood", ("x", "y")),), options)
    assert (test.name, labels(test)) == ("new_posts", {"mood": [""]})


def test_a_test_must_fit_the_training_tasks(table):
    with pytest.raises(AffrontError, match=r"line 3: .*'spam'"):
        load_tests(table("text,label\na,NOT\nb,spam\n"), OLID_TASKS)
    with pytest.raises(AffrontError, match="tests none of the tasks"):
        load_tests(table("text,HS\na,1\n"), OLID_TASKS)


def test_a_name_is_found_under_affront_data(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("AFFRONT_DATA", str(tmp_path))
    assert not is_available("waseem")
    with pytest.raises(AffrontError, match=f"Put .* in {tmp_path / 'waseem'}"):
        load_corpus("waseem")
    folder({"tweets.csv": "id,text,label\n1,hi,none\n2,fool,sexism\n"}, "waseem")
    assert is_available("waseem")
    assert labels(load_corpus("waseem").train) == {"label": ["none", "sexism"]}


def test_a_name_is_downloaded_file_by_file(folder, monkeypatch):
    olid, asked = folder(OLID | {"labels-levelc.csv": "5,IND\n"}), []

    def fetch(url, name, sha256):
        asked.append(url)
        return olid / name.removeprefix("olid/")

    monkeypatch.setattr("affront.corpora.locating.fetch", fetch)
    assert not is_available("olid")
    assert [test.name for test in load_corpus("olid").tests] == ["olid_a", "olid_b", "olid_c"]
    assert f"{CATALOGUE['olid']['url']}/labels-levelc.csv" in asked


def test_sources_that_cannot_train(folder):
    with pytest.raises(AffrontError, match="Did you mean 'olid'"):
        load_corpus("olit")
    with pytest.raises(AffrontError, match=r"train_en\.tsv, train_es\.tsv"):
        load_corpus(folder({"train_en.tsv": "", "train_es.tsv": ""}))
    with pytest.raises(AffrontError, match="pass it to --test"):
        load_corpus(folder({"test_a_tweets.tsv": ""}, "blind"))


def test_davidson(table):
    path = table(DAVIDSON)
    assert labels(load_corpus(path).train) == {"class": ["hate", "offensive", "neither"]}
    extra = load_extra(path, OLID_TASKS)
    assert extra.texts == ["fools", "damn 🙂", "tea & cake"]
    assert labels(extra) == {"a": ["OFF", "OFF", "NOT"], "b": ["TIN", "", ""], "c": ["", "", ""]}
    assert labels(load_extra(path, HATEVAL_TASKS))["hs"] == ["1", "", "0"]
    assert labels(load_extra(path, (Task("label", A.classes),))) == {"label": ["OFF", "OFF", "NOT"]}
    with pytest.raises(AffrontError, match="no labels for any"):
        load_extra(path, (Task("spam", ("0", "1")),))


def test_waseem(table):
    path = table("id,text,label\n1,a,none\n2,b,racism\n")
    assert labels(load_extra(path, (A,))) == {"a": ["", "OFF"]}
    assert labels(load_extra(path, HATEVAL_TASKS))["hs"] == ["0", "1"]


def test_impermium(folder):
    files = {
        "train.csv": 'Insult,Date,Comment\n1,,"""you\\xa0clown\\n\\u2026"""\n',
        "test_with_solutions.csv": 'Insult,Date,Comment\n0,,"""it\\\\\'s caf\\\\xc3\\\\xa9"""\n',
    }
    extra = load_extra(folder(files), OLID_TASKS)
    assert extra.texts == ["you\xa0clown\n…", "it's café"]
    assert labels(extra) == {"a": ["OFF", ""], "b": ["TIN", ""], "c": ["IND", ""]}
    assert load_texts(folder(files) / "train.csv").texts == extra.texts[:1]
    with pytest.raises(AffrontError, match="no labels for any"):
        load_extra(folder(files), HATEVAL_TASKS)


def test_solid(folder):
    header = "id\ttext\taverage\tstd\n"
    solid = folder(
        {
            "task_a_distant.tsv": header + "1\thi\t0.1\t0\n2\tdamn\t0.9\t0\n3\tclown\t0.8\t0\n",
            "task_b_distant.tsv": header + "2\tdamn\t0.7\t0\n3\tclown\t0.2\t0\n",
            "task_c_distant_ann.tsv": "id\ttext\taverage_ind\taverage_grp\taverage_oth\n"
            "3\tclown\t0.6\t0.3\t0.1\n",
        }
    )
    expected = {"a": ["NOT", "OFF", "OFF"], "b": ["", "UNT", "TIN"], "c": ["", "", "IND"]}
    assert labels(load_extra(solid, OLID_TASKS)) == labels(load_corpus(solid).train) == expected
    only_b = load_extra(solid / "task_b_distant.tsv", (A, B))
    assert labels(only_b) == {"a": ["OFF", "OFF"], "b": ["UNT", "TIN"]}


def test_wikipedia_talk(folder):
    def files(question, votes, point):
        texts = ["NEWLINE_TOKENhiTAB_TOKEN", "damn", "clown"]
        comments = (f"{id_}{point}\t{text}\tTrue\tuser\n" for id_, text in enumerate(texts))
        rows = (f"{id_}{point}\t1\t{vote}\n" for id_, own in enumerate(votes) for vote in own)
        return {
            f"{question}_annotated_comments.tsv": "rev_id\tcomment\tlogged_in\tns\n"
            + "".join(comments),
            f"{question}_annotations.tsv": f"rev_id\tworker_id\t{question}\n" + "".join(rows),
        }

    both = files("attack", ["000", "01", "110"], "") | files("toxicity", ["001", "11", "1"], ".0")
    extra = load_extra(folder(both), (A, B))
    rows = set(zip(extra.texts, *labels(extra).values(), strict=True))
    assert len(extra) == 3
    assert rows == {("\nhi\t", "NOT", ""), ("damn", "OFF", ""), ("clown", "OFF", "TIN")}


def test_any_labelled_table_is_extra_data(table):
    extra = load_extra(table("text,label\nhi,not\nclown,OFF\n"), (A, B))
    assert labels(extra) == {"a": ["NOT", "OFF"], "b": ["", ""]}


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("olid", [13240, 860, 240, 213]),
        ("tweeteval/hate", [10000, 2970]),
        ("tweeteval/offensive", [13240, 860]),
        ("davidson", [24783]),
        ("waseem", [16202]),
        ("impermium", [3947, 2235, 2647]),
        ("solid_sample", [56692]),
        ("offenseval2020_da", [2960, 329]),
        ("hateval_trial/trial_es.tsv", [100]),
    ],
)
def test_public_corpora(shared, name, sizes):
    corpus = load_corpus(shared / "data" / name)
    assert [len(dataset) for dataset in (corpus.train, *corpus.tests)] == sizes
    assert all(min(own) >= 0 for test in corpus.tests for own in test.labels.values())


def test_offenseval_2020(shared):
    tests = load_tests(shared / "data" / "offenseval2020", OLID_TASKS)
    assert [(test.tasks, len(test)) for test in tests] == [((A,), 3887), ((B,), 1422), ((C,), 850)]


def test_checksums_are_those_of_the_published_files(shared):
    for entry in CATALOGUE.values():
        for file, sha256 in entry.get("sha256", {}).items():
            content = (shared / "data" / entry["folders"][0] / file).read_bytes()
            assert hashlib.sha256(content).hexdigest() == sha256


SPLIT = "text,label,split\na,x,train\nb,y,dev\nc,x,Test\nd,y,test\n"


def test_rows_that_a_split_column_marks_as_a_test_never_train(table, caplog):
    corpus = load_corpus(path := table(SPLIT))
    assert (corpus.train.texts, [test.ids for test in corpus.tests]) == (["a", "b"], [["3", "4"]])
    assert load_extra(path, corpus.train.tasks).texts == ["a", "b"]
    assert load_tests(path, corpus.train.tasks)[0].texts == ["c", "d"]
    assert len(load_corpus(table("text,label,split\nc,x,test\nd,y,test\n")).train) == 2
    assert "training on rows that 'split' all marks as test rows" in caplog.text


def test_named_columns_serve_a_blind_test_too(folder):
    files = {
        "train.tsv": "1\thi, you, there\tx\n2\tbye\ty\n",
        "test.tsv": "3\ta, b, c\n4\td\n5\te\n",
    }
    corpus = load_corpus(folder(files), ReadOptions(columns=("id", "text", "label")))
    assert (corpus.train.texts, corpus.tests[0].texts[0]) == (["hi, you, there", "bye"], "a, b, c")


def test_a_json_file_beside_other_tables_is_named_and_not_read(folder, caplog):
    files = {"posts.csv": "text,label\na,x\nb,y\n", "test_results.json": "{}"}
    assert load_corpus(folder(files)).tests == ()
    assert "did not read test_results.json" in caplog.text


@pytest.mark.parametrize(
    ("name", "options", "sizes"),
    [
        ("md_agreement", ReadOptions(), [7696, 3057]),
        (
            "germeval2018",
            read_options(labels="coarse", columns="text,coarse,fine"),
            [5009, 3532],
        ),
        (
            "edos/edos_labelled_aggregated.csv",
            read_options(labels="label_sexist"),
            [16000, 4000],
        ),
    ],
)
def test_corpora_as_published(shared, name, options, sizes):
    corpus = load_corpus(shared / "data" / name, options)
    assert [len(dataset) for dataset in (corpus.train, *corpus.tests)] == sizes
    assert len(corpus.train.tasks[0].classes) == 2
    assert not any(text.endswith("OTHER") for text in corpus.tests[0].texts[:100])
