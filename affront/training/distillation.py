"""A small, fast student of a run, trained on its soft labels. The result is an ordinary run."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from affront._base.errors import AffrontError, option
from affront._base.progress import log
from affront.corpora.declared import declared_extra
from affront.data.dataset import ABSENT, Corpus, Dataset, Task, concatenate
from affront.embeddings.choice import MINILM
from affront.inference.saving import load_model
from affront.recipes.plan import make_plan
from affront.recipes.recipe import Recipe
from affront.store.entries import Store
from affront.training.extra_rows import new_rows
from affront.training.fold_jobs import plan_fits
from affront.training.running import FinishedRun, carry_out
from affront.training.saved_predictions import RunSource, load_corpus_and_folds, load_predictions
from affront.training.splits import Splits
from affront.training.teacher import Teacher, deciders_from
from affront.training.weights_to_fetch import announce_downloads
from affront.training.workbench import Experiment

_MEMBERS: dict[str, dict[str, object]] = {
    "linear": {"notation": "Student"},
    "encoder": {"notation": "MT", "checkpoint": MINILM, "learning_rate": 1.2e-4, "max_tokens": 128},
}
STUDENTS = {
    name: Recipe.model_validate({"members": [member | {"folds": 1}], "regime": "unb"})
    for name, member in _MEMBERS.items()
}
# A training row's target is this much its own label, and the rest the teacher's.
_GOLD_SHARE = 0.5


def distill(
    run: RunSource,
    unlabelled: Sequence[Dataset],
    store: Store,
    member: str | None = None,
    student: Recipe = STUDENTS["linear"],
    name: str = "",
) -> FinishedRun:
    """Neither teacher nor student learns from the first fold's rows, which judge the student.

    `name` is the run's, for the report.
    """
    model = load_model(run) if isinstance(run, Path) else run.model
    corpus, folds = load_corpus_and_folds(run)
    # Only an official development set makes a single fold.
    if folds.of_rows.max() == 0:
        student = student.model_copy(update={"hold_out": "dev"})
    plan = make_plan(student, corpus.train.tasks)
    announce_downloads(plan.members)
    tasks, taught = plan.tasks, folds.training_rows(0)
    own_texts = corpus.train.take(taught).texts
    deciders = (
        None if member else deciders_from(load_predictions(run), set(own_texts), model.left_out)
    )
    teacher = Teacher(model, member, deciders)
    if student.extra and corpus.train.together is not None and not folds.groups:
        raise AffrontError(
            f"{name} was saved without the names of its groups, so extra rows of a held-out group "
            f"could not be told. Repeat the run, or leave out {option('--extra')}."
        )
    labelled, _ = new_rows([declared_extra(source, corpus) for source in student.extra], corpus)
    # Any label will do to be kept by `new_rows`.
    blank = [_hardened(rows, tasks, _indifferent(len(rows), tasks)) for rows in unlabelled]
    more, _ = new_rows(blank, Corpus(corpus.train, (*corpus.tests, labelled)))
    soft = teacher.label([own_texts, more.texts], store)
    train = _softened(
        corpus.train, taught, {n: shares[: len(taught)] for n, shares in soft.items()}
    )
    more = _hardened(more, tasks, {n: shares[len(taught) :] for n, shares in soft.items()})
    extra = concatenate([more, labelled], tasks)
    splits = Splits(replace(corpus, train=train), folds, extra, student.seed)
    origin = (
        f"Distilled from {member or 'the ensemble'} of the run {name}, on "
        f"{len(taught):,} training rows, {len(more):,} unlabelled texts and {len(labelled):,} "
        "extra rows. The recipe alone would train it without a teacher."
    )
    log.info("Teaching on %s texts", f"{len(taught) + len(more) + len(labelled):,}")
    fits = plan_fits(plan.members, corpus, splits, model.lexicon)
    return carry_out(Experiment(plan, corpus, model.lexicon, splits, fits, [origin]), store)


def _indifferent(rows: int, tasks: Sequence[Task]) -> dict[str, np.ndarray]:
    return {task.name: np.full((rows, len(task.classes)), 1 / len(task.classes)) for task in tasks}


def _hardened(rows: Dataset, tasks: tuple[Task, ...], soft: dict[str, np.ndarray]) -> Dataset:
    """Add the likeliest labels beside the soft ones, for the tasks that their parents let apply."""
    labels: dict[str, np.ndarray] = {}
    classes = {task.name: task.classes for task in tasks}
    for task in tasks:
        labels[task.name] = soft[task.name].argmax(1)
        if task.parent and task.parent[0] in labels:
            parent, condition = task.parent
            labels[task.name][labels[parent] != classes[parent].index(condition)] = ABSENT
    return replace(rows, tasks=tasks, labels=labels, soft=soft)


def _softened(train: Dataset, rows: np.ndarray, teachers: dict[str, np.ndarray]) -> Dataset:
    soft = {}
    for name, own in teachers.items():
        gold = np.eye(own.shape[1])[train.labels[name][rows]]
        soft[name] = np.full((len(train), own.shape[1]), np.nan)
        soft[name][rows] = _GOLD_SHARE * gold + (1 - _GOLD_SHARE) * own
    return replace(train, soft=soft)
