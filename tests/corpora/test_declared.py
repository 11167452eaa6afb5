import re
import tomllib

import numpy as np
import pytest

from affront._base.errors import AffrontError
from affront.corpora.declared import declared_extra, load_declared
from affront.corpora.locating import locate
from affront.data.declaration import Declaration
from affront.labels.known import CATALOGUE, keys_of
from affront.recipes.data_flags import load_declaration
from tests import shapes
from tests.corpora.test_datasets import DAVIDSON, labels

pytestmark = pytest.mark.usefixtures("flags")


def load(table, task, **data):
    return load_declared(load_declaration({"data": {"train": table, **data}, "task": task}))


def of(cells, **keys):
    """The training rows of one task, from its cells by column."""
    texts = [f"post {n}" for n in range(len(next(iter(cells.values()))))]
    return load({"text": texts, **cells}, {"t": keys}).train


def test_a_split_column_and_three_levels():
    corpus = load(shapes.levels(30), shapes.LEVELS["task"], **shapes.LEVELS["data"])
    rude, kind, detail = corpus.train.tasks
    assert (rude.harmless, kind.classes) == ("not rude", ("1. threat", "2. insult"))
    assert kind.parent == detail.parent == ("rude", "rude")
    assert detail.refines == ("kind", ("1. threat", "1. threat", "2. insult", "2. insult"))
    assert corpus.tests[0].ids == [f"post-{row}" for row in range(4, 30, 5)]
    assert np.array(corpus.train.ids)[corpus.train.dev].tolist() == [
        f"post-{row}" for row in range(3, 30, 5)
    ]


def test_tasks_may_be_declared_in_any_order():
    backwards = dict(reversed(shapes.LEVELS["task"].items()))
    tasks = load(shapes.levels(30), backwards, **shapes.LEVELS["data"]).train.tasks
    assert [task.name for task in tasks] == ["rude", "kind", "detail"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"kind": {"colum": "x"}}, "Did you mean 'column'"),
        ({"kind": {"column": "label_kin"}}, "no column 'label_kin'"),
        ({"kind": {"column": "label_kind", "parent": "rude"}}, "parent cannot be 'rude'"),
        ({"kind": {"column": "label_kind", "parent": {"rud": "rude"}}}, "Did you mean 'rude'"),
        ({"kind": {"column": "label_kind", "parent": {"rude": "yes"}}}, "class in parent 'yes'"),
        ({"kind": {"column": "label_kind", "parent": {"rude": "not rude"}}}, "applies only where"),
        ({"kind": {"column": "label_kind", "refines": "detail"}}, "depends on itself"),
        ({"more": {"column": "label_kind", "refines": "detail"}}, "must lie within one class"),
        ({"rude": {"column": "label_rude", "harmless": "fine"}}, "class in harmless 'fine'"),
        ({"rude": {"column": "label_rude", "map": {"not rud": "x", "rude": "y"}}}, "'not rude'"),
        ({"more": {"column": "part", "columns": ["x"]}}, "cannot go with column"),
        ({"more": {"columns": ["label_rude", "label_kind"]}}, "Write 0 or 1"),
        ({"more": {"column": "label_rude", "soft": "label_kind"}}, "Write a share"),
        ({"more": {"column": "label_rude", "soft": 0.5}}, "soft takes a column"),
    ],
)
def test_a_wrong_task_is_refused_with_a_valid_example(change, message):
    with pytest.raises(AffrontError, match=message) as error:
        load(shapes.levels(30), shapes.LEVELS["task"] | change, **shapes.LEVELS["data"])
    example = tomllib.loads(str(error.value).partition("A valid example:")[2])
    assert example
    for key, tables in example.items():
        # An example of one task may name another that it does not show.
        kind = Declaration.model_fields[key].annotation
        for keys in [tables] if key == "data" else tables.values():
            (kind if key == "data" else kind.__args__[1]).model_validate(keys)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"missing": []}, r"kind is none.*\n?.*--missing"),
        ({"split": "label_rude"}, "Write train, dev or test"),
        ({"group": "author"}, "no column 'author'"),
        ({"contxt": "parent"}, "Did you mean 'context'"),
    ],
)
def test_wrong_data_keys(data, message):
    tasks = {name: shapes.LEVELS["task"][name] for name in ("rude", "kind")}
    with pytest.raises(AffrontError, match=message):
        load(shapes.levels(30), tasks, **shapes.LEVELS["data"] | data)


def test_a_row_that_breaks_a_refinement_is_named():
    table = shapes.levels(150)
    table[0]["label_kind"] = "2. insult"
    with pytest.raises(AffrontError, match=r"row 1: detail is 1\.1 harm, which needs kind to be"):
        load(table, shapes.LEVELS["task"], **shapes.LEVELS["data"])


def test_a_filler_is_no_class_where_the_task_does_not_apply():
    table = {"text": [*"abc"], "one": ["ok", "bad", "bad"], "two": ["other", "x", "y"]}
    tasks = {"one": {}, "two": {"parent": {"one": "bad"}, "filler": "OTHER"}}
    assert labels(load(table, tasks).train)["two"] == ["", "x", "y"]


def test_a_map_renames_merges_and_drops():
    rows = of(
        {"t": ["Hate", "rude", "ok", "spam", "NA"]}, map={"hate": 1, "rude": 1, "ok": 0, "spam": ""}
    )
    assert labels(rows) == {"t": ["1", "1", "0", "", ""]}


@pytest.mark.parametrize(
    ("cells", "keys"),
    [
        ({"x": [1, "TRUE", 0], "y": ["no", "1.0", 0]}, {"columns": ["x", "y"]}),
        ({"t": ["x", "Y, x", ""]}, {"separator": ",", "classes": ["x", "y"]}),
        ({"t": ["x", "y|x", "fine"]}, {"separator": "|", "harmless": "fine"}),
        ({"t": ["['x']", "['y', 'x']", "[]"]}, {"separator": ","}),
        ({"t": [["x"], ["y", "x"], []]}, {"separator": ","}),
    ],
)
def test_several_labels_however_they_are_written(cells, keys):
    rows = of(cells, **keys)
    assert labels(rows) == {"x": ["1", "1", "0"], "y": ["0", "1", "0"]}
    assert {(task.label_of, task.f1_of) for task in rows.tasks} == {("t", "1")}


def test_a_test_has_the_training_rows_labels():
    def tested(*cells):
        train, test = ({"text": [*"ab"], "t": own} for own in (["x", "x,y"], cells))
        return labels(load(train, {"t": {"separator": ","}}, test=[test]).tests[0])

    assert tested("y", "") == {"x": ["0", "0"], "y": ["1", "0"]}
    assert tested("", "") == {"x": ["", ""], "y": ["", ""]}
    with pytest.raises(AffrontError, match="row 2: Unknown label for task t: 'z'"):
        tested("x", "z")


@pytest.mark.parametrize(
    ("cells", "keys"),
    [
        ({"t": [0.25, "100%", "0,5"]}, {"soft": "t"}),
        ({"p": [{"0": 0.75}, {"0": 0}, {"0": 0.5}]}, {"soft": "p.0"}),
        ({"p": [{"0": 3, "1": 1}, {"1": 2}, "{'0': 0.5, '1': 0.5}"]}, {"soft": "p"}),
        ({"no": [3, "", 1], "yes": [1, 4, 1]}, {"soft": {"0": "no", "1": "yes"}}),
        ({"v": ["0,0, 1,0", "1", "[0, 1]"]}, {"votes": "v"}),
        (
            {"v": ["a;a;b;a", "c;b", "a;c"]},
            {"votes": "v", "separator": ";", "map": {"a": 0, "b": 1, "c": 1}},
        ),
        ({"v": ["0,0", 1, 0], "w": ["0,1", "", 1]}, {"votes": ["v", "w"]}),
    ],
)
def test_raters_however_they_are_written(cells, keys):
    rows = of(cells, **keys)
    assert rows.soft["t"].tolist() == [[0.75, 0.25], [0, 1], [0.5, 0.5]]
    assert labels(rows) == {"t": ["0", "1", ""]}


def test_one_share_needs_a_class():
    cells = {"t": ["calm", "angry"], "p": [0.1, 0.8]}
    with pytest.raises(AffrontError, match="cannot tell which class's share"):
        of(cells, column="t", soft="p")
    assert of(cells, column="t", soft="p", harmless="calm").soft["t"][:, 0].tolist() == [0.1, 0.8]


def test_labels_under_the_tasks_name_stand_beside_its_raters():
    rows = of({"t": [0, 1], "p": [0.6, 0.7]}, soft="p")
    assert labels(rows) == {"t": ["0", "1"]}


def test_a_development_file_replaces_the_sources_own(tmp_path):
    for name, text in [("train", "a"), ("dev", "b"), ("other", "c")]:
        (tmp_path / f"{name}.csv").write_text(f"text,label\n{text}1,x\n{text}2,y\n")
    for dev, expected in [(None, "b"), (tmp_path / "dev.csv", "b"), (tmp_path / "other.csv", "c")]:
        rows = load(tmp_path, {}, dev=dev).train
        assert rows.texts == ["a1", "a2", f"{expected}1", f"{expected}2"]
        assert rows.dev.tolist() == [False, False, True, True]


def test_a_known_corpus_tests_through_its_meanings(tmp_path):
    (tmp_path / "labeled_data.csv").write_text(DAVIDSON)
    for source in (tmp_path, tmp_path / "labeled_data.csv"):
        # Its labels settle only one class of `b`.
        assert labels(load("sample", {}, test=source).tests[1]) == {"a": ["OFF", "OFF", "NOT"]}


def test_a_corpus_of_the_users_has_its_own_columns_and_map():
    other = {"body": ["hi", "clown"], "x": ["hi", "clown"], "bad": ["calm", "angry"]}
    mapped = {"column": "bad", "map": {"calm": "NOT", "angry": "OFF"}}
    keys = {
        "corpus": {"mine": {"train": other, "test": [other], "text": "x", "task": {"a": mapped}}}
    }
    corpus = load_declared(load_declaration(keys | {"data": {"test": "mine"}}))
    assert (corpus.tests[1].name, labels(corpus.tests[1])) == ("mine", {"a": ["NOT", "OFF"]})
    assert labels(declared_extra("mine", corpus))["a"] == ["NOT", "OFF"]


def test_extra_rows_are_read_by_the_declared_tasks():
    corpus = load(shapes.levels(30), shapes.LEVELS["task"], **shapes.LEVELS["data"])
    extra = load_declaration(
        {"data": {"train": {"text": ["hi"], "label_rude": ["rude"]}}}
    ).data.train
    assert labels(declared_extra(extra, corpus)) == {"rude": ["rude"], "kind": [""], "detail": [""]}


def test_every_known_corpus_is_a_valid_declaration():
    assert all(keys_of(name) is not None for name in CATALOGUE)
    assert keys_of("edos").task["vector"].refines == "category"


def test_no_other_module_names_the_known_corporas_tasks(request):
    package = request.config.rootpath / "affront"
    naming = re.compile(r"(OLID|HATEVAL)_TASKS|subtask_[abc]|\"(hs|tr|ag|TIN|UNT|GRP|IND|OTH)\"")
    named = {
        file.relative_to(package).as_posix()
        for file in package.rglob("*.py")
        if file.parent.name != "corpora" and naming.search(file.read_text(encoding="utf-8"))
    }
    formats = {"reports/submissions.py", "reports/submission_sets.py"}
    assert named == {"labels/known.py", "labels/habits.py", *formats}


@pytest.mark.parametrize(
    ("name", "sizes", "classes"),
    [("edos", [16000, 4000], [2, 4, 11]), ("germeval2018", [5009, 3532], [2, 4])],
)
def test_published_corpora_by_name(shared, monkeypatch, name, sizes, classes):
    monkeypatch.setenv("AFFRONT_DATA", str(shared / "data"))
    corpus = load(name, {})
    assert [len(rows) for rows in (corpus.train, *corpus.tests)] == sizes
    assert [len(task.classes) for task in corpus.tests[0].tasks] == classes
    assert len(load(name, {}, test=name).tests[1]) == sizes[1]


@pytest.mark.parametrize(
    ("cells", "keys"),
    [
        ({"t": [0, 1], "p": [0.9, 0.1]}, {"soft": "p"}),
        ({"t": ["no", "yes"], "v": ["0,0", "1,1"]}, {"votes": "v"}),
    ],
)
def test_raters_who_contradict_the_labels_are_refused(cells, keys):
    with pytest.raises(AffrontError, match="most raters disagree with the label in 2 of 2 rows"):
        of(cells, **keys)


def test_an_empty_name_does_not_mean_the_sample():
    with pytest.raises(AffrontError, match="--train is empty"):
        load("", {})


def test_a_corpuss_name_wins_over_a_folder_that_is_called_so(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("affront.corpora.locating.corpus_files", lambda _: {})
    (tmp_path / "edos").mkdir()
    (tmp_path / "edos/train.csv").write_text("text,label\nhello,no\nclown,yes\n")
    assert (locate("edos").files, list(locate("./edos").files)) == ({}, ["train.csv"])
