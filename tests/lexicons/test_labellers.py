import numpy as np
import pytest

from affront._base.errors import AffrontError
from affront.data.dataset import ABSENT, Dataset, Task
from affront.lexicons.entries import Entry
from affront.lexicons.labellers import label_automatically
from affront.lexicons.lexicon import Lexicon

A = Task("a", ("NOT", "OFF"))
B = Task("b", ("TIN", "UNT"), ("a", "OFF"))
C = Task("c", ("GRP", "IND", "OTH"), ("b", "TIN"))
HATE = Task("hate", ("no", "yes"))
LEXICON = Lexicon(("rude",), (Entry("darn", "rude", "profanity"), Entry("twit", "rude", "insult")))


def rows(*texts, tasks=(), **labels):
    ids = [str(number) for number in range(len(texts))]
    return Dataset("posts", ids, list(texts), tasks, {k: np.array(v) for k, v in labels.items()})


def names(dataset, row=0):
    labels = ((task, dataset.labels[task.name][row]) for task in dataset.tasks)
    return [None if label == ABSENT else task.classes[label] for task, label in labels]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("you are all lovely people", ["NOT", None, None]),
        ("", ["NOT", None, None]),
        ("d4rn, missed the bus", ["OFF", "UNT", None]),
        ("@USER darn youth hostel", ["OFF", "UNT", None]),
        ("darn, she’s late", ["OFF", "TIN", "IND"]),
        ("what a twit", ["OFF", "TIN", "IND"]),
        ("You people are twits", ["OFF", "TIN", "GRP"]),
        ("darn this government", ["OFF", "TIN", "OTH"]),
    ],
)
def test_labels_follow_the_hierarchy(text, expected):
    assert names(label_automatically(rows(text), (A, B, C), LEXICON)) == expected


def test_follows_the_class_order_and_leaves_other_tasks_absent():
    tasks = (HATE, Task("a", ("OFF", "NOT")))
    labelled = label_automatically(rows("twit", "hello"), tasks, LEXICON)
    assert labelled.labels["a"].tolist() == [0, 1]
    assert labelled.labels["hate"].tolist() == [ABSENT, ABSENT]


def test_a_lower_level_alone_still_respects_the_levels_above():
    labelled = label_automatically(rows("hello you", "you twit"), (C,), LEXICON)
    assert [names(labelled, row) for row in (0, 1)] == [[None], ["IND"]]


def test_existing_labels_are_kept():
    dataset = rows("you twit", "nobody likes them", "twit", tasks=(A,), a=[0, 1, ABSENT])
    labelled = label_automatically(dataset, (A, B, C), LEXICON)
    assert [names(labelled, row) for row in range(3)] == [
        ["NOT", None, None],
        ["OFF", "TIN", "GRP"],
        ["OFF", "TIN", "IND"],
    ]


@pytest.mark.parametrize("task", [HATE, Task("a", ("spam", "ham"))])
def test_needs_one_of_olids_tasks(task):
    with pytest.raises(AffrontError, match="only for OLID's tasks"):
        label_automatically(rows("twit"), (task,), LEXICON)
