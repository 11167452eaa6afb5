"""The functions that look at tables of labels, and need no model."""

from collections.abc import Sequence

from affront._base.errors import AffrontError, option
from affront.api.arguments import (
    Declared,
    Names,
    TableLike,
    Where,
    as_list,
    reading_keys,
    usual_options,
)
from affront.data.declaration import Declaration, stated
from affront.labels.options import read_options
from affront.studies import checking
from affront.studies.annotation import annotation_tables
from affront.studies.tables import Records
from affront.tables.frames import as_file, as_sources


def check(
    *tables: TableLike,
    text: Names = None,
    id: str | None = None,
    labels: Names = None,
    data: Declared = None,
    missing: Names = None,
    where: Where = None,
    encoding: str | None = None,
    columns: Names = None,
) -> dict[str, Records]:
    """Say how tables are read, and what is wrong with their rows.

    Parameters
    ----------
    *tables : table or str
        Tables, folders or corpora's names, with the training data first. A declaration's TOML file
        may come before them, or stand alone for the files that it names.
    text, id, labels, data, missing, where, encoding, columns : optional
        How to read them, as in `run`.

    Returns
    -------
    dict of tables, each a list of dicts
        Each row names its `file`. Tables in memory are called `table_1`, `table_2` and so on.

        `files` says how each was `read as`, how many `rows` it has, and which columns gave its
        `id`, `text` and `labels`.

        `classes` has, for each `task` and `class`, its `rows` and their `share`.

        `keywords` has the words that most give away a label: of the `rows` that hold `word`, this
        `share` has that `class`.

        `flaws` has a row for each `flaw`, with its `detail`. Where it lies in one row, `line` and
        `text` say which; the rows of a table in memory count from 1. A file that cannot be read is
        a flaw, not an error.

        `declaration` has, for the first file, the `toml` that would declare what it seems to hold.

    Examples
    --------
    >>> import affront
    >>> posts = {"text": ["Thanks", "You clown", "you clown!"], "label": ["no", "yes", "no"]}
    >>> [(row["line"], row["flaw"]) for row in affront.check(posts)["flaws"]]
    [(3, 'duplicate with another label for label')]
    """
    keys = reading_keys(locals())
    sources = [
        source
        for place, each in enumerate(tables, 1)
        for source in as_sources(each, f"table_{place}")
    ]
    if data is None and sources and str(sources[0]).lower().endswith(".toml"):
        data = str(sources.pop(0))
    if data is None:
        if not sources:
            raise AffrontError("Name a table to check.")
        return checking.check(sources, read_options(**keys))
    from affront.recipes.data_flags import with_flags_on_data

    files = {"train": sources[0], "test": sources[1:]} if sources else {}
    declaration = with_flags_on_data(Declaration(), data, None, None, **files, **keys)
    if not (declaration.data.train or declaration.data.test or declaration.corpus):
        raise AffrontError(f"{data} names no data. Name the files after it, or under [data].")
    return checking.check_declared(declaration)


def score(
    gold: TableLike,
    predictions: TableLike,
    *,
    task: str | None = None,
    id: str | None = None,
    labels: Names = None,
    prediction_column: str | None = None,
    data: Declared = None,
    group: str | None = None,
    missing: Names = None,
    where: Where = None,
    encoding: str | None = None,
    columns: Names = None,
) -> Records:
    """Score predictions against gold labels. They are joined by id, pandas' index, or position.

    Parameters
    ----------
    gold : table, or list of labels
        The true labels.
    predictions : table, or list of labels
        A submission, probabilities, or what `predict` returned. An answer that is empty or no class
        counts as a miss, but a task with a parent is read from `predict`'s column `forced_TASK`.
    task : str, optional
        Score this task only. It is needed where the gold labels could be those of several.
    id, labels, data, group, missing, where, encoding, columns : optional
        How to read `gold`, as in `run`.
    prediction_column : str, optional
        The column that holds the predictions.

    Returns
    -------
    list of dict
        A row for each `task` that both have, in the form of `Run.scores`. `system` and `data` name
        the two tables, and `split` is `test`. `macro_f1` over the `rows` lies between `low` and
        `high`, its 95% interval. `confusion` has counts by gold and predicted class, in the order
        of `classes`. `absent_classes` have no gold row, and `predicts_one_class` marks predictions
        that are all alike.

    Examples
    --------
    >>> import affront
    >>> posts = {"id": [7, 8], "text": ["Good morning", "you idiot"], "label": ["NOT", "OFF"]}
    >>> (row,) = affront.score(posts, affront.predict(posts))
    >>> row["task"], row["macro_f1"], row["confusion"]
    ('a', 1.0, [[1, 0], [0, 1]])
    """
    # It brings scikit-learn and all members along, which `annotate` does not need.
    from affront.recipes.data_flags import declared_options
    from affront.studies.scoring import score_files

    options = declared_options(data, **reading_keys(locals()))
    files = as_file(gold, "gold"), as_file(predictions, "predictions")
    return [result.to_json() for result in score_files(*files, task, options, prediction_column)]


def annotate(
    file: TableLike,
    *,
    raters: Sequence[str] = (),
    votes: Sequence[str] = (),
    text: Names = None,
    id: str | None = None,
    data: Declared = None,
    missing: Names = None,
    where: Where = None,
    encoding: str | None = None,
    columns: Names = None,
) -> dict[str, Records]:
    """From several raters' labels to the majority's, with the ties and Fleiss' kappa.

    Parameters
    ----------
    file : table
        The ratings. Rows with one id are pooled, so a row per rating needs one column in `raters`.
    raters : list of str
        Columns that each hold one rater's labels.
    votes : list of str
        In their place, columns that each count the votes for the class they are named after.
    text, id, data, missing, where, encoding, columns : optional
        How to read the table, as in `run`.

    Returns
    -------
    dict of tables, each a list of dicts
        `labels` has each item's `id`, `text` and `label`, with the `votes_for` it among its
        `ratings`. A tie gets no label, and `tied` names its classes. `ties` has only those rows.

        `shares` has the soft labels: for each `id` and `class`, its `share` of the ratings.

        `agreement` has one row: the numbers of `items`, `ratings` and `ties`, the share that is
        `unanimous`, and `kappa` with its 95% interval from `low` to `high`.

        `classes` has the `items` of each `class`, and its `kappa` against the rest.

    Examples
    --------
    >>> import affront
    >>> ratings = {"first": ["OFF", "NOT", "OFF"], "second": ["OFF", "NOT", "NOT"]}
    >>> tables = affront.annotate(ratings, raters=["first", "second"])
    >>> [row["label"] for row in tables["labels"]]
    ['OFF', 'NOT', None]
    """
    raters, votes = as_list(raters), as_list(votes)
    if bool(raters) == bool(votes):
        raise AffrontError(
            f"Name each rater's column with {option('--rater')}, or each class's with "
            f"{option('--votes')}."
        )
    given = stated(read_options(**reading_keys(locals()), labels=[*dict.fromkeys(raters + votes)]))
    options = usual_options(data).but(**given, task={}, context=None, group=None, split=None)
    return annotation_tables(as_file(file, "ratings"), options, counted=bool(votes))
