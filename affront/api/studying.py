"""The functions that answer questions about members and systems."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from affront.api.arguments import Declared, Names, PathLike, TableLike, Where, reading_keys
from affront.api.model import Model
from affront.api.runs import Run, run_source
from affront.recipes.data_flags import declared_options, with_flags_on_data
from affront.store.entries import Store
from affront.studies.ablation import ablation_tables
from affront.studies.comparison import System, compare_systems, named_system
from affront.studies.grid import run_study
from affront.studies.spec import load_spec
from affront.studies.tables import Records
from affront.tables.frames import as_file, as_sources, as_sources_or_texts
from affront.training.saved_predictions import load_predictions


def study(
    spec: PathLike | Mapping[str, Any],
    *,
    train: TableLike = None,
    unlabelled: TableLike = None,
    data: Declared = None,
    dev: TableLike = None,
    test: TableLike = None,
    store: PathLike | None = None,
    workers: int | None = None,
    ray: str | None = None,
    text: Names = None,
    id: str | None = None,
    labels: Names = None,
    split: str | None = None,
    context: str | None = None,
    group: str | None = None,
    missing: Names = None,
    where: Where = None,
    columns: Names = None,
    encoding: str | None = None,
) -> dict[str, Records]:
    """Score a grid of members, regimes, settings, training sizes and data, on held-out rows.

    Parameters
    ----------
    spec : str, Path or dict
        A bundled spec's name, a TOML file, or a dict with such a file's keys. A dict may hold a
        table wherever a file names one.
    train, unlabelled : table, or list of tables, optional
        Replace the spec's.
    data, dev, test : optional
        Replace the spec's declaration, or those keys of it, as in `run`. A `test` is scored.
    store : str or Path, optional
        Where fits are kept. By default, in the user's cache.
    workers : int, optional
        Processes for the classical members. By default, one per core.
    ray : str, optional
        Run on a Ray cluster: `local`, `auto` or its address.
    text, id, labels, split, context, group, missing, where, columns, encoding : optional
        How to read the training tables, as in `run`.

    Returns
    -------
    dict of tables, each a list of dicts
        In each, `data`, `task`, `member`, `regime`, `size`, `extra`, `normaliser`, `settings` and
        `seed` are the conditions, and `low` and `high` bound a 95% interval.

        The `rule` is `offsets` where systems are decided as in a run, and `likeliest class` under
        `offsets = false`. `raw` is macro-F1 under the latter. Where decisions serve one class,
        `measure` says so, and its F1 makes every choice, verdict and spread. That is `class_f1`,
        between `class_f1_low` and `class_f1_high`, with `raw_class_f1` beside it.

        `cells` has a row for each combination: the mean `training_rows` of a fold, the scored
        `rows`, `macro_f1`, the `seconds` of training, the `absent_classes` without a gold row, and
        the `error` if it failed.

        `summary` pools the seeds. It counts the `seeds` and their `folds`. `sd` is the spread of
        the folds' scores, and `seed_sd` that of the seeds'.

        `best_settings` is there if settings vary. It has the best of those that were `tried`. Its
        `macro_f1` is cross-fitted, and `when_chosen` is the flattering score that chose it.

        `tests` is there if the spec asks for tests. It has the mean over the seeds on each
        `test`, beside the `held_out` score, by which the best system is marked as `chosen`. If the
        spec matches shares, `shares_matched` is the score with them.

        `contrasts` has paired tests of cells that differ on one `axis`. Its other columns are those
        of `compare`: `first`, `second`, `first_f1`, `second_f1`, `difference`, `p`, `p_holm`,
        `ahead` and `verdict_on`. `raw_difference` is that of the raw scores.

        `crossings` is there if learning curves cross beyond noise. Between `from_rows` and
        `to_rows`, the system `ahead` overtakes the one `behind`, with the leads `before` and
        `after`.

        `findings` is there if the data gave warnings, with a row for each `finding`.

    Examples
    --------
    >>> import affront
    >>> spec = {"members": ["SVM"], "tasks": ["a"], "regimes": ["unb", "weighted"]}
    >>> [(row["member"], row["regime"]) for row in affront.study(spec)["summary"]]
    [('SVM', 'unb'), ('SVM', 'weighted')]
    """
    file = load_spec(
        spec,
        data,
        train=as_sources(train, "train"),
        unlabelled=as_sources_or_texts(unlabelled, "unlabelled"),
    )
    keys = reading_keys(locals())
    declared = with_flags_on_data(file.spec, dev=dev, test=as_sources(test, "test"), **keys)
    return run_study(replace(file, spec=declared), Store(store), workers, ray)


def ablate(run: Run | PathLike) -> dict[str, Records]:
    """Show what each member adds to a run's ensemble. It trains no member, and reads no test set.

    Parameters
    ----------
    run : Run, str or Path
        A run, or its folder.

    Returns
    -------
    dict of tables, each a list of dicts
        Each row names its `task`, and `low` and `high` bound a 95% interval.

        `alone` sets each member against the ensemble, `leave_one_out` the ensemble without each
        member against the whole, and `combiners` each learned combiner against the plain vote.
        Their columns are those of `compare`: `first`, `second`, `rows`, `first_f1`, `second_f1`,
        `difference`, `p`, `p_holm` and `ahead`.

        `shapley` has each `member` with its `value`: its gain in macro-F1 to a soft vote, averaged
        over all orders of joining.

        `best_subsets` has the best `members` of each `size`, and `cost` the best within each
        training time in `seconds`. `macro_f1` is cross-fitted. `when_chosen` is the score on the
        rows that chose the subset, which flatters it. Where decisions serve one class, its F1
        chooses, and is `class_f1`.

        `agreement` has, for each pair of members, the shares of rows with the `same_label` and
        with `both_wrong`, and Cohen's `kappa`.

    Examples
    --------
    >>> import affront
    >>> run = affront.run(["SVM", "char3-L2"], tasks="a")
    >>> [row["first"] for row in affront.ablate(run)["leave_one_out"]]
    ['without SVM', 'without char3-L2']
    """
    return ablation_tables(load_predictions(run_source(run)))


def compare(
    *systems: Run | PathLike | tuple[Run | PathLike, str] | TableLike,
    gold: TableLike = None,
    task: str | None = None,
    split: str | None = None,
    id: str | None = None,
    labels: Names = None,
    prediction_column: str | None = None,
    data: Declared = None,
    group: str | None = None,
    missing: Names = None,
    where: Where = None,
    columns: Names = None,
    encoding: str | None = None,
) -> Records:
    """Say whether the data can tell systems apart, by a paired test of every pair on every task.

    Parameters
    ----------
    *systems : Run, str, Path, pair or table
        A run or its folder stands for its ensemble, and one run alone for all its members too.
        A member is `(run, "SVM")` or `"FOLDER:SVM"`, and is decided by its ensemble's rule;
        `"SVM, raw"` asks for its likeliest class. A table of predictions needs `gold`.
    gold : table, optional
        The true labels.
    task : str, optional
        Compare on this task only.
    split : {"oof", "test"}, optional
        Which of a run's predictions count. By default `oof`, and `test` with `gold` or with
        matched shares.
    id, labels, data, group, missing, where, columns, encoding : optional
        How to read `gold`, as in `run`.
    prediction_column : str, optional
        The column that holds a table's predictions.

    Returns
    -------
    list of dict
        A row for each `task` and each pair `first` and `second`, on the `rows` of `data` that both
        predicted. `difference` is `first_f1` less `second_f1`, with its 95% interval from `low` to
        `high`. `p` is the permutation test's, and `p_holm` is corrected over all rows. `ahead`
        names the better system, or is `cannot tell`. `absent_classes` have no gold row.

        `verdict_on` says that the verdict is about these two fits, and not about other seeds. Runs
        on different folds get none: their `p` and `p_holm` are None.

        Where decisions serve one class, the scores are its F1, and `measure` says so. Where runs
        have the raters' shares, `cross_entropy` is the first's less the second's, between
        `cross_entropy_low` and `cross_entropy_high`, with the uncorrected `cross_entropy_p`.

    Examples
    --------
    >>> import affront
    >>> run = affront.run(["SVM", "char3-L2"], tasks="a")
    >>> (row,) = affront.compare(run, (run, "SVM"))
    >>> row["first"], row["second"], row["rows"]
    ('members-sample', 'members-sample:SVM', 540)
    """
    options = declared_options(data, **reading_keys(locals()) | {"split": None})
    named = _told_apart([_system(each, place) for place, each in enumerate(systems, 1)])
    gold = None if gold is None else as_file(gold, "gold")
    return compare_systems(named, gold, task, split, options, prediction_column)


def _system(system: Any, place: int) -> System:
    if isinstance(system, str | Path):
        return named_system(str(system))
    if isinstance(system, Model):
        return System(system.name, run_source(system))
    if isinstance(system, tuple) and len(system) == 2 and isinstance(system[0], Model | str | Path):
        return replace(_system(system[0], place), member=system[1])
    return System(f"table {place}", as_file(system, f"table {place}"))


def _told_apart(systems: list[System]) -> list[System]:
    """Unsaved runs of one recipe on one table have one name, so those are numbered."""
    runs = list(dict.fromkeys((each.name, each.source) for each in systems))
    times = Counter(name for name, _ in runs)
    return [
        replace(each, name=f"{each.name} ({runs.index((each.name, each.source)) + 1})")
        if times[each.name] > 1
        else each
        for each in systems
    ]
