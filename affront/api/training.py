"""The functions that train."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from affront._base.errors import AffrontError, option, unknown
from affront._base.folders import check_replaceable
from affront._base.progress import log
from affront.api.arguments import (
    Declared,
    Names,
    PathLike,
    TableLike,
    Where,
    as_list,
    reading_keys,
    usual_options,
)
from affront.api.runs import Run, run_name, run_source
from affront.corpora.datasets import load_texts
from affront.corpora.declared import own_rows, with_declared_tests
from affront.data.dataset import Corpus
from affront.labels.options import read_options
from affront.models.capabilities import GivesPredictions
from affront.models.registry import member_type
from affront.recipes.data_flags import with_flags_on_data
from affront.recipes.notation import parse_notation
from affront.recipes.overrides import override
from affront.recipes.recipe import Recipe, is_a_file, load_recipe
from affront.store.entries import Store
from affront.tables.frames import as_sources, as_sources_or_texts, located_file
from affront.training import distillation
from affront.training.auto import deadline_for, run_by
from affront.training.running import FinishedRun


def run(
    recipe: PathLike | Mapping[str, Any] | Sequence[Any] = "quick",
    train: TableLike = None,
    test: TableLike = None,
    *,
    text: Names = None,
    id: str | None = None,
    labels: Names = None,
    data: Declared = None,
    dev: TableLike = None,
    split: str | None = None,
    context: str | None = None,
    group: str | None = None,
    missing: Names = None,
    where: Where = None,
    parent: Mapping[str, Mapping[str, str]] | None = None,
    refines: Mapping[str, str] | None = None,
    soft: Mapping[str, Any] | None = None,
    f1_of: Names = None,
    members: str | Sequence[str | Mapping[str, Any]] | None = None,
    tasks: Names = None,
    settings: Mapping[str, Any] | None = None,
    regime: str | None = None,
    normaliser: str | None = None,
    combiner: str | None = None,
    extra: TableLike = None,
    auto_label: TableLike = None,
    unlabelled: TableLike = None,
    folds: int | None = None,
    hold_out: str | None = None,
    match_shares: bool = False,
    shares: Mapping[str, float] | None = None,
    seed: int | None = None,
    minutes: float | None = None,
    workers: int | None = None,
    store: PathLike | None = None,
    out: PathLike | None = None,
    encoding: str | None = None,
    columns: Names = None,
) -> Run:
    """Train an ensemble fold by fold, and score it and its members.

    A table is a file's path, a pandas or polars DataFrame, a dict of columns, or a list of dicts.

    Parameters
    ----------
    recipe : str, Path, dict or list
        A bundled recipe's name, a TOML file, a dict with such a file's keys, one member's
        notation, or a list of members.
    train : table or str
        The labelled rows, or a corpus's name or folder, which brings its test sets along. By
        default, the recipe's data, or else the bundled sample.
    test : table, or list of tables, optional
        Rows to predict, with or without labels.
    text, id : str, optional
        The columns of the texts and the ids, where their names are not the usual ones. A list of
        text columns is joined by line breaks, and `"a|b"` takes the first that is filled.
    labels : str or list of str, optional
        The columns of labels. Each is a task.
    data : str, Path or dict, optional
        A declaration that replaces the recipe's: a TOML file with `[data]` and `[task.NAME]`, a
        dict with those keys, or a corpus's name. The other arguments replace its keys in turn.
    dev : table, optional
        The official development rows.
    split, context, group : str, optional
        The columns that say train, dev or test; that hold a second text; and that name the author
        or thread whose rows stay together.
    missing : str or list of str, optional
        Cells that mean "no label".
    where : dict, optional
        Read only the rows that have this value, or one of these, such as `{"answer": "accept"}`.
    parent, refines, soft : dict, optional
        That key of some tasks, by task name, such as `parent={"kind": {"rude": "yes"}}`.
    f1_of : str or list of str, optional
        Decide for the F1 of this class, as `CLASS` or `TASK.CLASS`, in place of macro-F1.
    members : list, optional
        Replaces the recipe's members. Each is a notation such as `"SVM+F"`, a registered name,
        or a dict with `notation` and settings.
    tasks : str or list of str, optional
        Train only these.
    settings : dict, optional
        The members' settings, such as `{"C": 0.3}` or `{"RF+F.trees": 500}`.
    regime, normaliser, combiner : str, optional
        Replace the recipe's, for all members and tasks.
    extra : table, or list of tables, optional
        More labelled rows, which only train.
    auto_label, unlabelled : table, or list of tables, optional
        Texts to label by word lists and train on; texts for fastText and `+Twd`.
    folds, seed : int, optional
        Replace the recipe's.
    hold_out : {"rows", "keywords", "dev"}, optional
        What a fold keeps from its training rows. With `dev`, the development set is the only fold.
    match_shares : bool
        Also decide each test set so that its classes get the training shares.
    shares : dict, optional
        Shares to match instead, such as `{"OFF": 0.3}`.
    minutes : float, optional
        The time that the recipe `auto` may take, downloads aside. By default, 25.
    workers : int, optional
        Processes for the classical members and the heads. By default, one per core.
    store : str or Path, optional
        Where fits are kept, so that none is trained twice. By default, in the user's cache.
    out : str or Path, optional
        Save the run there. The folder is checked before any training.
    encoding, columns : str, optional
        The files' encoding, and the names of their columns if they have no header.

    Returns
    -------
    Run
        With `scores` and `folds`, and the methods `predict`, `submit` and `save`.

    Examples
    --------
    >>> import affront
    >>> posts = {
    ...     "comment": [f"{n} {word}" for n in range(20) for word in ("thanks", "clowns")],
    ...     "toxic": [0, 1] * 20,
    ... }
    >>> run = affront.run("SVM", train=posts, text="comment", labels=["toxic"])
    >>> [row["macro_f1"] for row in run.scores if row["system"] == "ensemble"]
    [1.0]
    >>> run.predict("what clowns")["toxic"]
    '1'
    """
    deadline = deadline_for(recipe, minutes, as_list(members))
    written = with_flags_on_data(
        load_recipe(recipe if isinstance(recipe, str | Path | Mapping) else {"members": recipe}),
        data,
        f1_of,
        {"parent": parent or {}, "refines": refines or {}, "soft": soft or {}},
        train=train,
        dev=dev,
        test=as_sources(test, "test"),
        **reading_keys(locals()),
    )
    if written.data.train is None and (is_a_file(recipe) or data is not None):
        log.warning(
            "%s names no training data, so this run falls back on the bundled sample. Name yours "
            f"with {option('--train')}, or in [data].",
            recipe if data is None else "The declaration",
        )
    chosen = override(
        written,
        settings,
        members=as_list(members),
        tasks=as_list(tasks),
        regime=regime,
        normaliser=normaliser,
        combiner=combiner,
        extra=[*written.extra, *as_sources(extra, "extra")],
        auto_label=[*written.auto_label, *as_sources_or_texts(auto_label, "auto_label")],
        unlabelled=[*written.unlabelled, *as_sources_or_texts(unlabelled, "unlabelled")],
        folds=folds,
        hold_out=hold_out,
        match_shares=match_shares or None,
        shares=shares or None,
        seed=seed,
    )
    corpus = with_declared_tests(_as_far_as_predicted(own_rows(chosen), chosen), chosen)
    if out:
        check_replaceable(Path(out).expanduser(), "run")
    finished = run_by(deadline, chosen, corpus, Store(store), workers or -1)
    name = Path(recipe).stem if isinstance(recipe, str | Path) and not members else "members"
    return _held(finished, f"{name}-{corpus.train.name}", out)


def distill(
    run: Run | PathLike,
    unlabelled: TableLike = None,
    *,
    member: str | None = None,
    student: str = "linear",
    extra: TableLike = None,
    settings: Mapping[str, Any] | None = None,
    store: PathLike | None = None,
    out: PathLike | None = None,
    text: Names = None,
    data: Declared = None,
    where: Where = None,
    missing: Names = None,
    encoding: str | None = None,
    columns: Names = None,
) -> Run:
    """Train a small, fast model on a run's soft labels.

    Parameters
    ----------
    run : Run, str or Path
        The teacher: a run, or its folder.
    unlabelled : table, list of tables, or list of str, optional
        Texts for the teacher to label.
    member : str, optional
        Learn from this member alone, which is faster.
    student : {"linear", "encoder"}
        A linear model over n-grams, or a small fine-tuned encoder, which is slower.
    extra : table, or list of tables, optional
        Rows that keep their own labels.
    settings : dict, optional
        The student's settings, such as `{"C": 1}`.
    store, out : str or Path, optional
        As in `run`.
    text, data, where, missing, encoding, columns : optional
        How to read `unlabelled`, as in `run`.

    Returns
    -------
    Run
        The student's. Its out-of-fold scores are on the teacher's first fold.

    Examples
    --------
    >>> import affront
    >>> teacher = affront.run("SVM", tasks="a")
    >>> student = affront.distill(teacher, ["such a nice day", "get lost, you fool"])
    >>> student.predict("you stupid idiot")["a"]
    'OFF'
    """
    source, name = run_source(run), run_name(run)
    if out:
        if isinstance(source, Path) and Path(out).expanduser().resolve() == source.resolve():
            raise AffrontError(
                f"{out} is the teacher, and would be lost. Give {option('--out')} another name."
            )
        check_replaceable(Path(out).expanduser(), "run")
    if isinstance(run, Run):
        run.check_unchanged()
    if student not in distillation.STUDENTS:
        raise unknown("student", student, distillation.STUDENTS)
    recipe = override(distillation.STUDENTS[student], settings, extra=as_sources(extra, "extra"))
    options, usual = read_options(**reading_keys(locals())), usual_options(data)
    files = map(located_file, as_sources_or_texts(unlabelled, "unlabelled"))
    texts = [load_texts(file, options, usual) for file in files]
    finished = distillation.distill(source, texts, Store(store), member, recipe, name)
    return _held(finished, f"student-{name}", out)


def _as_far_as_predicted(corpus: Corpus, recipe: Recipe) -> Corpus:
    """Drop the test sets that came with a corpus, if a `File` member has no answers for them."""
    kinds = ((member_type(parse_notation(m.notation)[0].kind), m) for m in recipe.members)
    lacking = any(
        issubclass(kind, GivesPredictions) and not kind.answers_tests(entry.model_extra or {})
        for kind, entry in kinds
    )
    if not (lacking and corpus.tests):
        return corpus
    log.warning(
        "Left out the test sets %s, since a File member has no test_predictions.",
        ", ".join(test.name for test in corpus.tests),
    )
    return corpus.with_tests_withheld()


def _held(finished: FinishedRun, name: str, out: PathLike | None) -> Run:
    held = Run(finished.model, str(out or name), finished, finished.scores)
    if out:
        held.save(out)
    return held
