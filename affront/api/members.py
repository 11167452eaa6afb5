"""Adding a member from outside."""

import sys
from collections.abc import Sequence
from typing import TypeVar

from affront.api.arguments import as_list
from affront.models import registry

T = TypeVar("T")


def register(
    name: str, member: T, *, version: int | str | None = None, trusted: Sequence[str] = ()
) -> T:
    """Make a member of your own known by name, to recipes, studies and saved models.

    Call it in a notebook, in a file that `--plugin` names, or in a module that a package's entry
    point `affront.plugins` names. Registering a name again replaces its member.

    Parameters
    ----------
    name : str
        A letter, and then letters, digits, `-` or `_`. Case does not matter.
    member : scikit-learn estimator, or subclass of Member
        An estimator takes a list of strings, as a pipeline that starts with a vectorizer does.
        Each fold fits a clone of it, on labels that are the positions of the classes.
    version : int or str, optional
        Lets later commands reuse its fits. Change it whenever the member's code, or a file that it
        reads, changes. A `Member` subclass may set the attribute `version` instead. A member
        without one is trained anew by each command.
    trusted : list of str, optional
        Further types that a saved estimator may hold, by their full names, such as
        `"lightgbm.basic.Booster"`. If any are needed, the first fit lists them.

    Returns
    -------
    The member, unchanged.

    Examples
    --------
    >>> import affront
    >>> from sklearn.feature_extraction.text import CountVectorizer
    >>> from sklearn.naive_bayes import ComplementNB
    >>> from sklearn.pipeline import make_pipeline
    >>> _ = affront.register("bayes", make_pipeline(CountVectorizer(), ComplementNB()))
    >>> run = affront.run(["SVM", "bayes"], tasks="a", workers=1)
    >>> [row["first"] for row in affront.ablate(run)["alone"]]
    ['SVM', 'bayes']
    """
    caller = sys._getframe(1).f_globals.get("__name__", "__main__")
    registry.add(name, member, caller, as_list(trusted), version)
    return member
