import numpy as np
import pytest

from affront import AffrontError
from affront.data.dataset import Task
from affront.labels.known import OLID_TASKS
from affront.models.outside.file import File, FileSettings
from tests import toy

A, B, C = OLID_TASKS
ROWS = toy.dataset(["nice day", "you fool"], [0, 1])


@pytest.fixture
def read(tmp_path):
    def read(text, tasks=(A,), id_column=None, column=None):
        (tmp_path / "llm.csv").write_text(text)
        settings = FileSettings(predictions="llm.csv", id_column=id_column, column=column)
        return File(settings, tasks, None).of_new_rows(tmp_path / "llm.csv", ROWS, tasks)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "id,a,a_NOT,a_OFF\n2,OFF,0.1,0.9\n1,OFF,0.75,0.25",
        "id,OFF,NOT\n1,0.25,0.75\n2,0.9,0.1",
        "id,fold,p_not\n1,1,0.75\n2,2,0.1",
        ",id,text,probability\n0,1.0,nice day,.25\n1,2.0,you fool,9e-1",
        "ID;Score\n1;0,25\n2;0,9",
        "id,subtask_a\n1,25%\n2,90%",
        "1,0.25\n2,0.9",
        '{"id": 1, "OFF": 0.25}\n{"id": 2, "OFF": 0.9}',
        '{"1": 0.25, "2": 0.9}',
    ],
)
def test_probabilities(read, text):
    assert read(text)["a"] == pytest.approx(np.array([[0.75, 0.25], [0.1, 0.9]]))


@pytest.mark.parametrize(
    "text",
    [
        "id,label\n2, off\n1,Not",
        "id,answer,reason\n1,NOT,It is kind\n2,OFF,It is rude",
        "1,NOT\n2,OFF",
        "id,a\n1,0\n2,1",
    ],
)
def test_labels(read, text):
    assert read(text)["a"].tolist() == [[1, 0], [0, 1]]


def test_a_task_that_the_parent_rules_out_favours_no_class(read):
    found = read("id,a,b\n1,NOT,\n2,OFF,UNT", (A, B))
    assert found["b"].tolist() == [[0.5, 0.5], [0, 1]]


def test_the_columns_can_be_named(read):
    found = read("key,a,guess\n1,NOT,OFF\n2,OFF,NOT", id_column="key", column="guess")
    assert found["a"].tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize(
    ("text", "tasks", "message"),
    [
        ("id,a\n1,NOT\n3,OFF", [A], "lacks 1 of the 2 ids in toy, such as '2'"),
        ("id,a\n1,NOT\n2,", [A], "no prediction of a for the id '2'"),
        ("id,a\n1,NOT\n2,OFF\n2,NOT", [A], "the id '2' occurs 2 times"),
        ("label\nNOT\nOFF", [A], "joined by id"),
        ("id,a\n1,NOT\n2,rude", [A], "line 3: a is 'rude'"),
        ("id,a,guess\n1,NOT,OFF\n2,OFF,OFF", [A], "which column.*'a', 'guess'"),
        ("id,label,prediction\n1,NOT,rude\n2,OFF,kind", [A], "their copy beside 'prediction'"),
        ("id,label,score\n1,NOT,0.9\n2,OFF,0.8", [A], "which column"),
        ("id,NOT,OFF\n1,0.9,0.9\n2,0,1", [A], "line 2: .* add up to 1.8"),
        ("id,OFF\n1,-2.5\n2,0.3", [A], "line 2: OFF is '-2.5'"),
        ("id,GRP,IND\n1,0.5,0.5\n2,0,1", [C], "class 'OTH'"),
        ("id,a\n1,NOT\n2,OFF", [A, B], "no predictions for the task 'b'"),
        ("id,text,a\n1,other,NOT\n2,rows,OFF", [A], "other texts"),
        ("id,p\n1,0.2\n2,0.9", [Task("pet", ("cat", "dog"))], "such as pet_dog"),
        ("id,label\n1,0\n2,1", [Task(name, ("0", "1")) for name in "xy"], "which column"),
    ],
)
def test_what_would_be_a_guess_is_refused(read, text, tasks, message):
    with pytest.raises(AffrontError, match=message):
        read(text, tasks)
