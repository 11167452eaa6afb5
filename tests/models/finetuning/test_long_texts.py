import numpy as np
import pytest

from affront.data.dataset import Task
from affront.features.texts import Texts
from affront.models.finetuning.long_texts import by_passages

RUDE, HATE = Task("rude", ("no", "yes")), Task("hate", ("no", "yes"))
AT = Task("at", ("me", "you"), parent=("rude", "yes"))
TOPIC = Task("topic", ("home", "work"))
FILLER = "We had tea in the garden. " * 4


def by_keyword(texts):
    words = {"rude": "fool", "hate": "vermin", "at": "You", "topic": "tea"}
    found = {
        task: np.array([0.9 if word in text else 0.1 for text in texts])
        for task, word in words.items()
    }
    return {task: np.column_stack([1 - own, own]) for task, own in found.items()}


def answers(text, *tasks):
    found = by_passages(by_keyword, Texts(["Hello", text]), 30, tasks)
    return [found[task.name][1, 1] for task in tasks]


def test_each_task_finds_its_own_worst_passage():
    assert answers(f"{FILLER}A fool. {FILLER}Such vermin. {FILLER}", RUDE, HATE) == [0.9, 0.9]
    assert answers(FILLER * 20, RUDE, HATE) == [0.1, 0.1]


def test_a_task_answers_for_the_passage_that_its_parent_chose():
    assert answers(f"You came. {FILLER}I am a fool. {FILLER}", RUDE, AT) == [0.9, 0.1]
    assert answers(f"{FILLER}You are a fool. {FILLER}", RUDE, AT) == [0.9, 0.9]


def test_passages_are_averaged_where_no_class_is_harmless():
    assert answers("We had tea in the garden. Then the rain came down.", TOPIC) == pytest.approx(
        [0.5]
    )


def test_every_passage_has_its_texts_context():
    def by_context(texts):
        return by_keyword(texts.contexts)

    found = by_passages(by_context, Texts([FILLER, FILLER], ["a fool", "hi"]), 30, [RUDE])
    assert found["rude"][:, 1].tolist() == [0.9, 0.1]
