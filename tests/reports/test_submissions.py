import zipfile

import numpy as np
import pytest

from affront._base.errors import AffrontError
from affront.data.dataset import Task
from affront.ensemble.decider import Decisions
from affront.labels.known import HATEVAL_TASKS, OLID_TASKS
from affront.reports.submissions import Submission, write_submission

pytestmark = pytest.mark.usefixtures("flags")

IDS = ["007", "8", "9"]
LABELS = {"a": [0, 1, 0], "b": [1, 0, 0], "c": [2, 1, 0], "hs": [0, 1, 1], "tr": [1, 1, 0]}
LABELS |= {"ag": [1, 0, 1], "Insult": [0, 1, 0]}
TASKS = (*OLID_TASKS, *HATEVAL_TASKS, Task("Insult", ("0", "1")))
DECISIONS = {
    task.name: Decisions(np.eye(len(task.classes))[labels] * 0.5 + 0.5 / len(task.classes), labels)
    for task in TASKS
    for labels in [np.array(LABELS[task.name])]
}


def written(out, submission, ids=IDS):
    tasks = submission.tasks(TASKS)
    submission.check(ids, tasks, "input")
    write_submission(submission, ids, tasks, DECISIONS, out)
    if out.suffix != ".zip":
        return out.read_text()
    with zipfile.ZipFile(out) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


@pytest.mark.parametrize(
    ("submission", "files"),
    [
        (Submission("offenseval", "a"), {"subtask_a.csv": "007,NOT\n8,OFF\n9,NOT\n"}),
        (Submission("offenseval", "c"), {"subtask_c.csv": "007,OTH\n8,IND\n9,GRP\n"}),
        (Submission("hateval", "hs"), {"en_a.tsv": "007\t0\n8\t1\n9\t1\n"}),
        (Submission("tweeteval", "a"), {"offensive.txt": "0\n1\n0\n"}),
        (Submission("tweeteval", "hs"), {"hate.txt": "0\n1\n1\n"}),
    ],
)
def test_archives(tmp_path, submission, files):
    assert written(tmp_path / "out.zip", submission) == files


def test_hatevals_subtask_b_has_no_target_where_there_is_no_hate(tmp_path):
    submission, out = Submission("hateval", "b", "es"), tmp_path / "out.zip"
    write_submission(submission, IDS, submission.tasks(HATEVAL_TASKS), DECISIONS, out)
    assert zipfile.ZipFile(out).read("es_b.tsv") == b"007\t0\t0\t0\n8\t1\t1\t0\n9\t1\t0\t1\n"


def test_a_description_joins_the_archive(tmp_path):
    (tmp_path / "about.md").write_text("An SVM.")
    submission = Submission("offenseval", "b", description=tmp_path / "about.md")
    assert written(tmp_path / "out.zip", submission)["description.txt"] == "An SVM."


@pytest.mark.parametrize(
    ("task", "sample", "expected"),
    [
        ("a", "id,label\n9,NOT\n8,NOT\n007,NOT\n", "id,label\n9,NOT\n8,OFF\n007,NOT\n"),
        ("a", "Id,Rude\n007,0\n8,0\n9,0\n", "Id,Rude\n007,0\n8,1\n9,0\n"),
        ("a", "id,p\n007,0.5\n8,0.5\n9,0.5\n", "id,p\n007,0.250000\n8,0.750000\n9,0.250000\n"),
        (
            "Insult",
            "id,Insult,Usage\n8,,x\n9,,y\n007,,z\n",
            "id,Insult,Usage\n8,1,x\n9,0,y\n007,0,z\n",
        ),
    ],
)
def test_kaggle_copies_the_samples_shape_and_order(tmp_path, task, sample, expected):
    (tmp_path / "sample.csv").write_text(sample)
    submission = Submission("kaggle", task, sample=tmp_path / "sample.csv")
    assert written(tmp_path / "out.csv", submission) == expected


@pytest.mark.parametrize(
    ("submission", "ids", "message"),
    [
        (Submission("offenseval", "a"), ["1", "1", "2"], "occurs 2 times"),
        (Submission("offenseval", "a"), ["1.7E+18", "8", "9"], "spreadsheet"),
        (Submission("offenseval", "d"), IDS, "Unknown task 'd'"),
        (Submission("tweeteval", "c"), IDS, "wants 0 or 1"),
        (Submission("hasoc", "a"), IDS, "--sample"),
    ],
)
def test_nothing_is_written_that_a_competition_would_refuse(tmp_path, submission, ids, message):
    with pytest.raises(AffrontError, match=message):
        written(tmp_path / "out.zip", submission, ids)
    assert not list(tmp_path.iterdir())


def test_every_column_of_the_sample_that_names_a_task_is_answered(tmp_path):
    (tmp_path / "sample.csv").write_text(
        "id,HS,subtask_a,Insult\n" + ",0.5,NOT,0\n".join([*IDS, ""])
    )
    submission = Submission("kaggle", "a", sample=tmp_path / "sample.csv")
    assert written(tmp_path / "out.csv", submission).split()[1:] == [
        "007,0.250000,NOT,0",
        "8,0.750000,OFF,1",
        "9,0.750000,NOT,0",
    ]


@pytest.mark.parametrize(
    ("column", "cell"), [("threat", "0.5"), ("threat", "0"), ("threat", ""), ("task_2", "NONE")]
)
def test_no_placeholder_is_left_in_a_submission(tmp_path, column, cell):
    (tmp_path / "sample.csv").write_text(f"id,a,{column}\n" + f",NOT,{cell}\n".join([*IDS, ""]))
    with pytest.raises(AffrontError, match=f"also asks for {column}"):
        written(tmp_path / "out.csv", Submission("kaggle", "a", sample=tmp_path / "sample.csv"))
