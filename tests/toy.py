"""Small made-up corpora, and short ways to run recipes on them."""

import csv
import string

import numpy as np

from affront.data.dataset import ABSENT, Corpus, Dataset, Task
from affront.labels.known import OLID_TASKS
from affront.recipes.recipe import Recipe

TASK = OLID_TASKS[0]
_FILLERS = ["you", "are", "the", "is", "so", "what", "day"]
# Each leaf of OLID's hierarchy, with the words that give it away.
_LEAVES = [
    ("nice good", (0, ABSENT, ABSENT)),
    ("good nice", (0, ABSENT, ABSENT)),
    ("stupid weather", (1, 1, ABSENT)),
    ("stupid idiot they", (1, 0, 0)),
    ("stupid idiot he", (1, 0, 1)),
    ("stupid idiot company", (1, 0, 2)),
]


def dataset(texts, labels, task=TASK, name="toy"):
    ids = [str(row + 1) for row in range(len(texts))]
    return Dataset(name, ids, list(texts), (task,), {task.name: np.asarray(labels)})


def hierarchy(rows=90, seed=0, noise=0.0, name="toy"):
    """OLID's three tasks, separable but for the share `noise` of rows."""
    random = np.random.default_rng(seed)
    texts, labels = [], []
    for row in range(rows):
        words, leaf = _LEAVES[row % len(_LEAVES)]
        if random.random() < noise:
            words = _LEAVES[random.integers(len(_LEAVES))][0]
        texts.append(f"{' '.join(random.choice(_FILLERS, 5))} {words}")
        labels.append(leaf)
    columns = {
        task.name: column for task, column in zip(OLID_TASKS, np.array(labels).T, strict=True)
    }
    return Dataset(
        name, [str(1000 * seed + row) for row in range(rows)], texts, OLID_TASKS, columns
    )


def corpus(rows=90, noise=0.0):
    return Corpus(hierarchy(rows, noise=noise), (hierarchy(30, seed=1, noise=noise, name="held"),))


def no_signal(rows, positives, seed=0):
    random = np.random.default_rng(seed)
    letters = list(string.ascii_lowercase[:8])
    texts = [" ".join("".join(random.choice(letters, 4)) for _ in range(6)) for _ in range(rows)]
    labels = random.permutation(np.arange(rows) < positives * rows).astype(int)
    return dataset(texts, labels, Task("label", ("no", "yes")))


def rare_class(rows=240, seed=0):
    """One row in eight is offensive, and shows it so weakly that it is seldom the likeliest."""
    random = np.random.default_rng(seed)
    labels = (np.arange(rows) % 8 == 0).astype(int)
    rude = random.random(rows) < np.where(labels, 0.8, 0.13)
    fillers = no_signal(rows, 0.5, seed).texts
    texts = [f"{text} idiot" if said else text for text, said in zip(fillers, rude, strict=True)]
    return dataset(texts, labels, name=f"rare{seed}")


def recipe(*members, **keys):
    return Recipe.model_validate({"members": members or ["SVM"], "folds": 3, **keys})


def write_rows(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def write_table(path, rows):
    """A dataset as a CSV file, with OLID's column names for OLID's tasks."""
    names = [f"subtask_{task.name}" if task in OLID_TASKS else task.name for task in rows.tasks]
    labels = [
        ["" if label == ABSENT else task.classes[label] for label in rows.labels[task.name]]
        for task in rows.tasks
    ]
    return write_rows(
        path, [["id", "text", *names], *zip(rows.ids, rows.texts, *labels, strict=True)]
    )
