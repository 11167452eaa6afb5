"""The functions that ask a model about texts."""

from collections.abc import Mapping, Sequence
from typing import Any, overload

from affront.api.arguments import PathLike, TableLike
from affront.api.model import Model, as_model
from affront.inference.flagging import flagged_classes
from affront.tables.frames import as_file, is_table


@overload
def predict(
    texts: str, model: Model | PathLike | None = None, **options: Any
) -> dict[str, Any]: ...
@overload
def predict(
    texts: object, model: Model | PathLike | None = None, **options: Any
) -> list[dict[str, Any]]: ...
def predict(
    texts: str | Sequence[str] | TableLike, model: Model | PathLike | None = None, **options: Any
) -> Any:
    """Label texts. This is `affront.load(model).predict(texts)`.

    Parameters
    ----------
    texts : str, list of str, or table
        One text, several, or a table of them. A string is always a text, so give a file as a
        `pathlib.Path`.
    model : Model, str or Path, optional
        A run, its folder, a fitted `AffrontClassifier`, or `fast` for the quicker bundled model.
        Without it, the default model answers.
    **options
        Those of `Model.predict`, such as `precision` or `text`.

    Returns
    -------
    dict, or list of dict
        For one text, or for each in order. A task's label is under its name, such as `a`, and is
        None where the task's parent rules it out. A class's probability is under the task's and
        the class's names, such as `a_OFF`. If a table has ids, `id` comes first.
        A key such as `forced_b` has a task's label whatever its parent says.

    Examples
    --------
    >>> import affront
    >>> answer = affront.predict("Good morning")
    >>> answer["a"], answer["b"], answer["a_OFF"] < 0.5
    ('NOT', None, True)
    """
    return as_model(model).predict(texts, **options)


def explain(
    text: str,
    model: Model | PathLike | None = None,
    *,
    class_name: str | None = None,
    context: str | None = None,
) -> dict[str, list[dict[str, Any]]]:
    """Show why a text gets its labels.

    Parameters
    ----------
    text : str
        One text.
    model : Model, str or Path, optional
        As in `predict`.
    class_name : str, optional
        The class to explain, as `CLASS` or `TASK.CLASS`. By default, the first task's flagged one.
    context : str, optional
        The second text, for a model that reads one.

    Returns
    -------
    dict of tables, each a list of dicts
        `answers` has a row for each `task` and `system`, with its `label`, and its `probabilities`
        in words.

        `words` has the strongest first. `shift` is the log-odds of `class` for the whole text, less
        those without the word `text`. `spans` has the start and end of each of its occurrences.

        `hits` has the blacklist's matches: the `text` as written, the `entry` that it matched, and
        that entry's `tier` and `category`.

    Examples
    --------
    >>> import affront
    >>> strongest = affront.explain("Nice try, you 1d10t")["words"][0]
    >>> strongest["text"], strongest["class"], strongest["spans"]
    ('1d10t', 'OFF', [[14, 19]])
    """
    from affront.studies import explanation

    opened = as_model(model)
    tables = explanation.explain(text, opened.trained, class_name, context).tables()
    opened.warn_of_language([text])
    return tables


def audit(
    model: Model | PathLike | None = None,
    *,
    class_name: str | None = None,
    sentences: PathLike | Mapping[str, Any] | None = None,
    hatecheck: TableLike | bool = True,
    dialects: Sequence[PathLike | Sequence[str]] | None = None,
) -> dict[str, list[dict[str, Any]]]:
    """Show where a model fails: on hate, on identities, on dialect, and under disguises.

    Parameters
    ----------
    model : Model, str or Path, optional
        As in `predict`.
    class_name : str, optional
        The class that counts as flagged. By default, any of the first task but the harmless one.
    sentences : str, Path or dict, optional
        Your own identities and insults, as a TOML file or its keys.
    hatecheck : table or bool
        A suite in HateCheck's layout. True downloads HateCheck, and False leaves it out.
    dialects : pair of files, or pair of lists of str, optional
        The same texts in two dialects, one on each line. By default, those in the folder
        `dialect_pairs` under `AFFRONT_DATA`, if it is there.

    Returns
    -------
    dict of tables, each a list of dicts
        In each, `flagged` is a share of `rows` sentences, and `low` and `high` its 95% interval.

        `summary` has a row for each `test`, with the flagged `class` and the `wanted` share.

        `identities` has a row for each `identity`, in harmless sentences.

        `disguises` has a row for each `disguise` of the insults. `cost` is the recall lost,
        between `cost_low` and `cost_high`.

        `functions` and `groups` have HateCheck's cases of each `kind`, by `function` and by target
        `group`.

        `dialects` has a row for each `dialect`. `gap` is its flagged share less the other's,
        between `gap_low` and `gap_high`.

    Examples
    --------
    >>> import affront
    >>> summary = affront.audit(hatecheck=False)["summary"]
    >>> [(row["test"], row["wanted"]) for row in summary[1:]]
    [('Insults, plain', 'high'), ('Insults, disguised', 'high')]
    """
    from affront.corpora.dialect_pairs import load_dialect_pairs
    from affront.corpora.hatecheck import load_hatecheck
    from affront.studies.auditing import audit_tables, load_sentences

    probes, trained = load_sentences(sentences), as_model(model).trained
    flag, cases = flagged_classes(trained.tasks, class_name), []
    pairs = load_dialect_pairs(dialects)
    if is_table(hatecheck) or hatecheck:
        cases = load_hatecheck(None if hatecheck is True else as_file(hatecheck, "hatecheck"))
    return audit_tables(trained, flag, probes, cases, pairs)
