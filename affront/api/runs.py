"""A run as users hold it, and opening a saved one."""

import json
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from affront._base.errors import AffrontError
from affront._base.folders import check_replaceable, copy_output
from affront.api.arguments import PathLike
from affront.api.model import Model, as_model
from affront.inference.bundled_models import bundled_name
from affront.inference.model import TrainedModel
from affront.inference.saving import load_model

if TYPE_CHECKING:
    from affront.training.saved_predictions import RunSource


class Run(Model):
    """A `Model` with its scores and its members' predictions, from `affront.run` or `load`.

    In a notebook, it shows its score table. `ablate`, `compare` and `distill` take it.

    Attributes
    ----------
    scores : list of dict
        As in `scores.json`: a row for each `system`, `task` and `split`. A system is a member,
        `ensemble` or `majority`, and a split is `oof` (out of fold) or `test`. `data` names the
        scored rows, and `rows` counts them. `macro_f1` lies between `low` and `high`, its 95%
        interval. `confusion` has counts by gold and predicted class, in the order of `classes`.
        `absent_classes` are those without a gold row, and `predicts_one_class` marks a system that
        never chose another. A member also has `raw`, the scores of its likeliest class, and
        `held_out` is `dev` where the development set stands in for the folds.

        Further figures each have a `value`, `low` and `high`: `auc`; `exact_match` on a hierarchy's
        first task; `class_f1` of the class `f1_of`; and `cross_entropy` against the raters, with a
        member's `raw_cross_entropy`. Each label of a task has its rows, marked `label_of`. The task
        itself has rows that list its `labels`, with `micro_f1` and without `confusion`.
    folds : list of dict
        As in `folds.csv`: each training row's `id`, and the `fold` that holds it out, from 1.
        It is None for a row that only trains.
        Where keywords are held out, `barred_from` lists the folds that must not train on the row.

    Examples
    --------
    >>> import affront
    >>> run = affront.run("SVM", tasks="a")
    >>> [(row["system"], row["split"]) for row in run.scores[:3]]
    [('majority', 'oof'), ('SVM', 'oof'), ('ensemble', 'oof')]
    >>> sorted({row["fold"] for row in run.folds})
    [1, 2, 3, 4, 5]
    """

    def __init__(
        self, trained: TrainedModel, name: str, source: "RunSource", scores: list[dict[str, Any]]
    ) -> None:
        self.scores = scores
        self._source = source
        super().__init__(trained, name)

    @cached_property
    def folds(self) -> list[dict[str, Any]]:
        """Each training row's `id` and `fold`."""
        from affront.training.saved_predictions import load_corpus_and_folds

        corpus, folds = load_corpus_and_folds(self.source)
        return folds.table(corpus.train.ids)

    @property
    def source(self) -> "RunSource":
        """Its folder, or the finished run in memory. It is for affront's own functions."""
        if isinstance(self._source, Path):
            self.check_unchanged()
        return self._source

    def _repr_html_(self) -> str:
        from affront.reports.score_tables import scores_as_html

        return scores_as_html(self.scores)

    def _folders(self) -> list[Path]:
        saved = [self._source / "predictions"] if isinstance(self._source, Path) else []
        return [*super()._folders(), *saved]

    def _write(self, folder: Path) -> None:
        from affront.reports.run_folder import write_run

        self.check_unchanged()
        check_replaceable(folder, "run")
        if isinstance(self._source, Path):
            copy_output(self._source, folder, "run")
        else:
            write_run(self._source, folder)


def load(folder: PathLike | None = None) -> Model:
    """Open a saved run or model. None of its code is run.

    Parameters
    ----------
    folder : str or Path, optional
        What `affront run` or `save` wrote. A member from outside must be registered first, or its
        package installed. Without a folder, you get the default model. The string `fast` gives the
        other bundled model, and `./fast` a folder of that name.

    Returns
    -------
    Run or Model
        A `Run` for a run's folder, and a `Model` for a folder that holds only a model.

    Examples
    --------
    >>> import affront
    >>> folder = affront.run("SVM", tasks="a").save("runs/mine")
    >>> run = affront.load(folder)
    >>> run.scores[0]["system"], run.predict("you stupid idiot")["a"]
    ('majority', 'OFF')
    """
    path = Path(folder or "").expanduser()
    if bundled_name(folder) or not (path / "scores.json").is_file():
        return as_model(folder)
    trained = load_model(path)
    try:
        scores = json.loads((path / "scores.json").read_bytes())
    except ValueError:
        raise AffrontError(f"The scores in {path} are damaged. Copy the run again.") from None
    return Run(trained, str(folder), path.absolute(), scores)


def run_source(run: Any) -> "RunSource":
    """Where the predictions of a `Run` or a run's folder are."""
    if isinstance(run, str | Path):
        return Path(run).expanduser()
    if not isinstance(run, Run):
        raise AffrontError(
            f"This takes what affront.run returned, or its folder, not this {type(run).__name__}."
        )
    return run.source


def run_name(run: Run | PathLike) -> str:
    return Path(run.name).name if isinstance(run, Run) else Path(run).resolve().name
